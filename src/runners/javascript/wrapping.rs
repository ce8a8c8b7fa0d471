//! What npm, pnpm and Yarn print around a script, which an answer has once and not for each group.

use bstr::ByteSlice;

use crate::runners::suite::{
    Output,
    output::{Line, lines},
};

/// The helper takes this flag away, and a runner that the helper did not reach refuses it.
pub const STEP_FLAG: &str = "--click-step";
const OPENINGS: &[&str] = &["> ", "$ ", "yarn run v", "warning package.json", "npm warn ", "npm WARN "];
const CLOSINGS: &[&str] = &[
    "npm error",
    "npm ERR!",
    "ELIFECYCLE",
    "[ELIFECYCLE]",
    "error Command failed",
    "info Visit https://yarnpkg.com",
    "Done in ",
];

/// The text before and after the runner's own, on stdout and on stderr.
pub struct Wrapping([[Vec<u8>; 2]; 2]);

/// The runner's own output, and the rest.
pub fn peel(output: &Output) -> (Output, Wrapping) {
    let [(stdout, around_stdout), (stderr, around_stderr)] =
        [&output.stdout, &output.stderr].map(|it| cut(it));
    let own = Output { stdout, stderr, exit: output.exit };
    (own, Wrapping([around_stdout, around_stderr]))
}

impl Wrapping {
    pub fn surround(&self, output: &mut Output) {
        for ([before, after], own) in self.0.iter().zip([&mut output.stdout, &mut output.stderr]) {
            *own = [before.as_slice(), own, after].concat();
        }
    }
}

fn cut(bytes: &[u8]) -> (Vec<u8>, [Vec<u8>; 2]) {
    let is =
        |line: &Line, starts: &[&str]| starts.iter().any(|start| line.text.trim_start().starts_with(start));
    let all = lines(bytes);
    let leading = all.iter().take_while(|line| line.text.is_empty() || is(line, OPENINGS)).count();
    // npm and pnpm end their heading with an empty line.
    let start = all[..leading]
        .iter()
        .rposition(|line| is(line, OPENINGS))
        .map_or(0, |last| (last + 1 + usize::from(all[last].text.starts_with('>'))).min(leading));
    let end = all.len() - all[start..].iter().rev().take_while(|line| is(line, CLOSINGS)).count();
    let joined = |part: &[Line]| part.iter().flat_map(|line| line.raw).copied().collect::<Vec<u8>>();
    let as_typed =
        |part| joined(part).replace(format!(" {STEP_FLAG}"), "").replace(format!(" \"{STEP_FLAG}\""), "");
    (joined(&all[start..end]), [as_typed(&all[..start]), as_typed(&all[end..])])
}
