//! Which lines of which files a tool call asks to see.

use std::path::{Path, PathBuf};

use crate::{
    model::hook::Tool,
    shell::{self, Command, Target},
};

/// A line that reads more files than this is not worth the time of a hook.
const MAX_READS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Read {
    pub path: PathBuf,
    pub span: Span,
    /// Each line comes after its number, as from `cat -n`.
    pub numbered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    Whole,
    /// The first and last line, from 1. The last may lie past the file's end.
    Lines(usize, usize),
    Last(usize),
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct ReadCall {
    pub reads: Vec<Read>,
    /// The call does nothing else, so refusing it loses nothing else.
    pub only_reads: bool,
}

impl ReadCall {
    pub fn of(tool: &Tool, cwd: &Path) -> Option<Self> {
        let request = match tool {
            Tool::Read { path, offset, limit } => {
                let first = offset.unwrap_or(1).max(1) as usize;
                let span = match (offset, limit) {
                    (None, None) => Span::Whole,
                    (_, None) => Span::Lines(first, usize::MAX),
                    (_, Some(limit)) => Span::Lines(first, (first - 1).saturating_add(*limit as usize)),
                };
                Self { reads: vec![Read { path: cwd.join(path), span, numbered: false }], only_reads: true }
            }
            Tool::Shell { line, background: false } => Self::of_line(line, cwd)?,
            _ => return None,
        };
        (1..=MAX_READS).contains(&request.reads.len()).then_some(request)
    }

    fn of_line(line: &str, cwd: &Path) -> Option<Self> {
        if !["cat", "head", "tail", "sed"].iter().any(|program| line.contains(program)) {
            return None;
        }
        let mut request = Self { reads: Vec::new(), only_reads: true };
        for command in shell::parse(line)?.commands {
            match reads_of(&command, cwd) {
                Some(reads) => request.reads.extend(reads),
                None if command.program() == Some("cd") && command.redirections.is_empty() => {}
                None => request.only_reads = false,
            }
        }
        Some(request)
    }
}

fn reads_of(command: &Command, cwd: &Path) -> Option<Vec<Read>> {
    let only_moves_errors = command.redirections.iter().all(|redirection| {
        let discards = redirection.written().is_some_and(|file| file.literal() == Some("/dev/null"));
        redirection.descriptor == Some(2) && (discards || redirection.target == Target::Descriptor(1))
    });
    if !command.prints_to_caller()
        || !only_moves_errors
        || command.piped_in
        || !command.assignments.is_empty()
    {
        return None;
    }
    let argv = command.argv()?;
    let (program, args) = argv.split_first()?;
    let numbered = matches!((*program, args), ("cat", ["-n", _]));
    let (spans, files) = match *program {
        "cat" => (vec![Span::Whole], &args[usize::from(numbered)..]),
        "head" => {
            count(args).and_then(|(count, files)| Some((vec![Span::Lines(1, number(count)?)], files)))?
        }
        "tail" => match count(args)? {
            (count, files) if count.starts_with('+') => {
                (vec![Span::Lines(number(&count[1..])?.max(1), usize::MAX)], files)
            }
            (count, files) => (vec![Span::Last(number(count)?)], files),
        },
        // With several files, sed numbers their lines as one stream.
        "sed" => match args {
            ["-n", script, _] | ["-n", "-e", script, _] | ["-ne", script, _] => {
                (script.split_terminator(';').map(sed_span).collect::<Option<_>>()?, &args[args.len() - 1..])
            }
            _ => return None,
        },
        _ => return None,
    };
    let files = files.strip_prefix(&["--"]).unwrap_or(files);
    if files.is_empty() || files.iter().any(|file| file.starts_with('-')) {
        return None;
    }
    let folder = cwd.join(command.folder.as_ref()?);
    let reads = files.iter().flat_map(|file| {
        let path = folder.join(file);
        spans.iter().map(move |&span| Read { path: path.clone(), span, numbered })
    });
    Some(reads.collect())
}

/// The line count of `head` or `tail`, as written, and the arguments after it.
fn count<'a>(args: &'a [&'a str]) -> Option<(&'a str, &'a [&'a str])> {
    Some(match args {
        ["-n" | "--lines", count, files @ ..] => (count, files),
        [option, files @ ..] if option.starts_with('-') && *option != "--" => {
            (["--lines=", "-n", "-"].iter().find_map(|prefix| option.strip_prefix(prefix))?, files)
        }
        files => ("10", files),
    })
}

/// `5p`, `5,9p`, `5,+4p` or `5,$p`.
fn sed_span(command: &str) -> Option<Span> {
    let address = command.trim().strip_suffix('p')?.trim_end();
    let (first, last) = address.split_once(',').unwrap_or((address, address));
    let first = number(first).filter(|first| *first > 0)?;
    let last = match last.strip_prefix('+') {
        Some(more) => first.saturating_add(number(more)?),
        None if last == "$" => usize::MAX,
        None => number(last)?.max(first),
    };
    Some(Span::Lines(first, last))
}

fn number(text: &str) -> Option<usize> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}
