//! What a line runs over and over with the same words, as in a hunt for a flaky test.

use std::ffi::OsString;

use super::{Command, Word, parse};

pub const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "ksh"];
/// Programs that start their arguments many times. `repeat` is zsh's.
pub const REPEATERS: [&str; 3] = ["xargs", "parallel", "repeat"];
/// Between two runs of a check, these change nothing that it could depend on.
const IDLE: [&str; 11] =
    ["echo", "printf", "sleep", "date", "true", ":", "head", "tail", "grep", "tee", "wc"];
/// How far functions that call functions, and shells that start shells, are followed.
const MAX_DEPTH: usize = 4;

#[derive(Debug, PartialEq, Eq)]
pub struct Repeat {
    /// Its leading literal words, without any `click run` before them.
    pub words: Vec<String>,
    /// More follow, which the shell expands to the same each time.
    pub has_more: bool,
    pub has_click_run: bool,
    /// Otherwise it is written twice in a row.
    pub is_looped: bool,
}

impl Repeat {
    pub fn may_be(&self, argv: &[OsString]) -> bool {
        let compared = if self.has_more { self.words.len() } else { argv.len() };
        argv.iter().take(compared).eq(self.words.iter().map(String::as_str))
    }
}

pub fn repeats(commands: &[Command]) -> Vec<Repeat> {
    let mut found = Vec::new();
    gather(commands, false, 0, &mut found);
    found
}

fn gather(commands: &[Command], all_looped: bool, depth: usize, found: &mut Vec<Repeat>) {
    let (looped_functions, repeated_functions) =
        (functions_called(commands, false), functions_called(commands, true));
    for (at, command) in commands.iter().enumerate() {
        let is_looped = all_looped
            || is_in_loop_or(command, &looped_functions)
            || command.program().is_some_and(|program| REPEATERS.contains(&name_of(program)));
        if let Some(line) = shell_text(&command.words).filter(|_| depth < MAX_DEPTH).and_then(parse) {
            gather(&line.commands, is_looped, depth + 1, found);
        }
        if is_looped
            || is_in_loop_or(command, &repeated_functions)
            || is_written_again(command, &commands[at + 1..])
        {
            let after_click = after_click_run(&command.words);
            let words = after_click.unwrap_or_else(|| without_keywords(&command.words));
            let literal: Vec<_> = words.iter().map_while(Word::literal).map(str::to_owned).collect();
            if !words.is_empty() && words.iter().all(|word| is_constant(word, command, commands)) {
                let (has_more, has_click_run) = (literal.len() < words.len(), after_click.is_some());
                found.push(Repeat { words: literal, has_more, has_click_run, is_looped });
            }
        }
    }
}

/// Whether a word of `command` seems to stand for the same at every turn, as a loop's variable does not.
fn is_constant(word: &Word, command: &Command, commands: &[Command]) -> bool {
    let Word::Dynamic(source) = word else { return true };
    let is_set_in_loop = |name: &str| {
        let reads =
            |it: &Command| it.program() == Some("read") && it.words.contains(&Word::Literal(name.into()));
        let setters =
            commands.iter().filter(|it| reads(it) || it.assignments.iter().any(|(own, _)| own == name));
        setters.map(|it| it.conditional).max()
    };
    let stays = |expansion: &str| {
        let mut names =
            expansion.trim_start_matches('{').split(|c: char| !c.is_alphanumeric() && !"_@*".contains(c));
        match names.next().unwrap_or_default() {
            "" | "RANDOM" => false,
            // A function's arguments can differ from call to call.
            name if !name.starts_with(char::is_alphabetic) => command.looped || command.function.is_none(),
            // A name that the line never sets is the environment's, or an arithmetic loop's counter.
            name => !is_set_in_loop(name).unwrap_or(name.contains(char::is_lowercase)),
        }
    };
    !source.contains('`') && source.split('$').skip(1).all(stays)
}

fn is_in_loop_or(command: &Command, functions: &[&str]) -> bool {
    command.looped || command.function.as_deref().is_some_and(|name| functions.contains(&name))
}

/// The line's functions that it calls in a loop, or if `or_twice` twice in a row.
fn functions_called(commands: &[Command], or_twice: bool) -> Vec<&str> {
    let mut defined: Vec<_> = commands.iter().filter_map(|command| command.function.as_deref()).collect();
    defined.dedup();
    (0..MAX_DEPTH).fold(Vec::new(), |looped, _| {
        let calls = commands.iter().enumerate().filter_map(|(at, command)| {
            let name = command.program().filter(|name| defined.contains(name))?;
            (is_in_loop_or(command, &looped) || (or_twice && is_written_again(command, &commands[at + 1..])))
                .then_some(name)
        });
        calls.collect()
    })
}

fn is_written_again(command: &Command, later: &[Command]) -> bool {
    let is_busy = |command: &&Command| command.program().is_some_and(|program| !IDLE.contains(&program));
    is_busy(&command)
        && later.iter().find(is_busy).is_some_and(|next| {
            (&next.words, &next.assignments, &next.folder)
                == (&command.words, &command.assignments, &command.folder)
        })
}

fn name_of(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// What follows the first of these programs among the words.
fn after<'a>(programs: &[&str], words: &'a [Word]) -> Option<&'a [Word]> {
    let is_one = |word: &Word| word.literal().is_some_and(|word| programs.contains(&name_of(word)));
    Some(&words[words.iter().position(is_one)? + 1..])
}

/// The text that the words give to a shell with `-c`.
pub fn shell_text(words: &[Word]) -> Option<&str> {
    let mut args = after(&SHELLS, words)?.iter().map_while(Word::literal);
    args.find(|arg| arg.starts_with('-') && !arg.starts_with("--") && arg.contains('c'))?;
    args.find(|arg| !arg.starts_with('-'))
}

fn after_click_run(words: &[Word]) -> Option<&[Word]> {
    let (_, mut rest) = after(&["click"], words)?.split_first().filter(|it| it.0.literal() == Some("run"))?;
    loop {
        rest = match rest.first()?.literal()? {
            "--" => return Some(&rest[1..]),
            "--output" | "--shard" => rest.get(2..)?,
            flag if flag.starts_with('-') => &rest[1..],
            _ => return Some(rest),
        };
    }
}

/// Without the keywords that the grammar takes for programs. A function is still found after them.
pub fn without_keywords(mut words: &[Word]) -> &[Word] {
    loop {
        words = match words.first().and_then(Word::literal) {
            Some("time" | "-p") => &words[1..],
            Some("repeat") if words.len() > 2 => &words[2..],
            _ => return words,
        };
    }
}
