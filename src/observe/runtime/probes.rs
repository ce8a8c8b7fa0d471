//! The probes' sources, and the variables that load them.

use std::{
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    fs, io,
    path::Path,
};

use bstr::ByteSlice;
use include_dir::{Dir, include_dir};

use super::invocation::Invocation;

/// Within the helpers' folder. A helper that finds it there loads the probe itself.
pub const FOLDER: &str = "probe";
/// Holds the start's token. With `_` and a variable's name after it, it holds `1` or `0` for whether that
/// variable was set, and then what was put in front of it. A probe undoes all this at once.
const TOKEN: &str = "CLICK_PROBE";

static SOURCES: [(Runtime, Dir); 2] = [
    (Runtime::Python, include_dir!("$CARGO_MANIFEST_DIR/src/observe/runtime/python")),
    (Runtime::Node, include_dir!("$CARGO_MANIFEST_DIR/src/observe/runtime/node")),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runtime {
    Python,
    Node,
}

impl Runtime {
    pub fn name(self) -> &'static str {
        match self {
            Self::Python => "python",
            Self::Node => "node",
        }
    }

    pub fn named(name: &[u8]) -> Option<Self> {
        [Self::Python, Self::Node].into_iter().find(|runtime| runtime.name().as_bytes() == name)
    }

    pub fn of_program(name: &str) -> Option<Self> {
        match name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.') {
            "python" | "pythonw" => Some(Self::Python),
            "node" | "nodejs" => Some(Self::Node),
            _ => None,
        }
    }

    /// Whether an interpreter with these arguments loads its probe before it does anything else.
    pub fn loads_probe(self, args: &[String], start: &Invocation) -> bool {
        // The probe could not be read, which would end the process.
        let is_confined = |options: &OsStr| options.as_encoded_bytes().contains_str("permission");
        self.allows_probe(args)
            && !(self == Self::Node && start.variable("NODE_OPTIONS").is_some_and(is_confined))
    }

    fn allows_probe(self, args: &[String]) -> bool {
        match self {
            Self::Python => {
                let mut args = args.iter();
                while let Some(flags) = args.next().and_then(|word| word.strip_prefix('-')) {
                    let switches = flags.split(['-', 'c', 'm', 'W', 'X']).next().unwrap_or_default();
                    match &flags[switches.len()..] {
                        _ if switches.contains(['E', 'I', 'S']) => return false,
                        "W" | "X" => _ = args.next(),
                        rest if rest.starts_with(['c', 'm']) => break,
                        _ => {}
                    }
                }
                true
            }
            Self::Node => {
                let flags = args.iter().map(|word| word.split('=').next().unwrap_or_default());
                // A value of a flag cannot be told from the script, so only `--run` must come before any.
                let is_own_run =
                    flags.clone().take_while(|word| word.starts_with('-')).any(|it| it == "--run");
                let forbids = |flag: &str| {
                    flag.starts_with('-')
                        && ["permission", "snapshot-blob", "build-snapshot", "sea-config", "-policy"]
                            .iter()
                            .any(|ending| flag.ends_with(ending))
                };
                !is_own_run && !{ flags }.any(forbids)
            }
        }
    }

    /// The variable, what goes in front of it, and what parts that from the rest.
    fn way_in(self, folder: &Path) -> (&'static str, OsString, &'static str) {
        let own = folder.join(self.name());
        match self {
            Self::Python => ("PYTHONPATH", own.into(), if cfg!(windows) { ";" } else { ":" }),
            Self::Node => {
                let script =
                    own.join("probe.cjs").to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
                ("NODE_OPTIONS", format!("--require \"{script}\"").into(), " ")
            }
        }
    }
}

pub fn unpack(folder: &Path) -> io::Result<()> {
    for (runtime, sources) in &SOURCES {
        let own = folder.join(runtime.name());
        fs::create_dir(&own)?;
        sources.files().try_for_each(|file| fs::write(own.join(file.path()), file.contents()))?;
    }
    // Without it Node.js would read one from the shared folder above.
    fs::write(folder.join("package.json"), "{}")
}

/// What to set for a start, so that these runtimes load their probes.
pub fn variables(
    folder: &Path,
    token: &[u8],
    runtimes: &BTreeSet<Runtime>,
    start: &Invocation,
) -> Vec<(String, OsString)> {
    let mut variables = Vec::new();
    for runtime in runtimes {
        let (name, mut added, separator) = runtime.way_in(folder);
        let own = start.variable(name);
        // As one entry among others, an empty path would stand for the current folder.
        added.push(if own.is_some_and(|own| !own.is_empty()) { separator } else { "" });
        let mut undoing = OsString::from(if own.is_some() { "1" } else { "0" });
        undoing.push(&added);
        added.push(own.unwrap_or_default());
        variables.extend([(name.to_owned(), added), (format!("{TOKEN}_{name}"), undoing)]);
    }
    if !variables.is_empty() || start.carries_helper() {
        variables.push((TOKEN.into(), token.to_str_lossy().into_owned().into()));
    }
    variables
}

#[cfg(test)]
mod tests {
    use super::Runtime::{Node, Python};

    #[test]
    fn some_flags_keep_a_probe_out() {
        for (runtime, line, loads) in [
            (Python, "-u -m pytest -I", true),
            (Python, "-Werror::ImportWarning -X dev script.py -S", true),
            (Python, "-X dev -I script.py", false),
            (Python, "-uSc pass", false),
            (Node, "vitest.mjs --run", true),
            (Node, "--run test", false),
            (Node, "-r setup --experimental-permission a.js", false),
        ] {
            let args: Vec<_> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(runtime.allows_probe(&args), loads, "{line}");
        }
    }
}
