//! Splitting another program's arguments into flags and operands, by a table of its flags.
//!
//! A list of names is one string, separated by white space.

use std::{collections::VecDeque, ffi::OsStr};

use clap_lex::RawArgs;

pub fn listed(names: &str, word: &str) -> bool {
    names.split_ascii_whitespace().any(|name| name == word)
}

pub fn strings(names: &str) -> Vec<String> {
    names.split_ascii_whitespace().map(str::to_owned).collect()
}

/// A program's flags.
#[derive(Clone, Copy)]
pub struct Flags<'t> {
    /// Whether `-abc` is three flags, as for getopt, or one, as for Go and npm.
    pub is_bundled: bool,
    /// Needed only where an unknown flag must be told from a known one.
    pub switches: &'t str,
    pub valued: &'t str,
    /// These take every word up to the next flag.
    pub lists: &'t str,
}

pub enum Token<'a> {
    Flag(Flag<'a>),
    Operand(&'a str),
    /// `--`. Whether flags can follow it is for the caller to say.
    Separator,
}

pub struct Flag<'a> {
    /// With its dashes.
    pub name: String,
    /// The value in the flag's own word.
    pub attached: Option<&'a str>,
    /// The values in the words after it.
    pub following: &'a [String],
}

impl<'a> Flag<'a> {
    pub fn value(&self) -> Option<&'a str> {
        self.attached.or(self.following.first().map(String::as_str))
    }

    /// The flag as it is passed on.
    pub fn words(&self) -> Vec<String> {
        let own = self.attached.map_or_else(|| self.name.clone(), |value| format!("{}={value}", self.name));
        [&[own], self.following].concat()
    }
}

impl<'t> Flags<'t> {
    /// For a program that takes each word for one flag.
    pub const fn words(valued: &'t str) -> Self {
        Self { is_bundled: false, switches: "", valued, lists: "" }
    }

    pub const fn getopt(valued: &'t str) -> Self {
        Self { is_bundled: true, ..Self::words(valued) }
    }

    pub const fn with_switches(self, switches: &'t str) -> Self {
        Self { switches, ..self }
    }

    pub const fn with_lists(self, lists: &'t str) -> Self {
        Self { lists, ..self }
    }

    pub fn knows(self, flag: &str) -> bool {
        [self.switches, self.valued, self.lists].iter().any(|names| listed(names, flag))
    }

    /// Each token, with the position of its word.
    pub fn lex<'a>(self, args: &'a [String]) -> impl Iterator<Item = (usize, Token<'a>)> {
        let (mut next, mut pending) = (0, VecDeque::new());
        std::iter::from_fn(move || {
            if pending.is_empty() {
                let (at, mut tokens) = (next, self.split(args.get(next)?));
                next += 1;
                if let Some(Token::Flag(flag)) = tokens.last_mut() {
                    flag.following = self.values_after(flag, &args[next..]);
                    next += flag.following.len();
                }
                pending.extend(tokens.into_iter().map(|token| (at, token)));
            }
            pending.pop_front()
        })
    }

    fn split(self, word: &str) -> Vec<Token<'_>> {
        let flag = |name, attached| Token::Flag(Flag { name, attached, following: &[] });
        // The library lends from a copy of the word, and a value is always its end.
        let in_word = |value: &OsStr| &word[word.len() - value.len()..];
        let copy = RawArgs::new([word]);
        let Some(arg) = copy.next(&mut copy.cursor()) else { return Vec::new() };
        if arg.is_escape() {
            vec![Token::Separator]
        } else if let Some((Ok(name), value)) = arg.to_long() {
            vec![flag(format!("--{name}"), value.map(in_word))]
        } else if !self.is_bundled && (arg.is_short() || arg.is_stdio()) {
            let (name, value) = word.split_once('=').unzip();
            vec![flag(name.unwrap_or(word).to_owned(), value)]
        } else if let Some(mut letters) = arg.to_short() {
            let next = || {
                let name = format!("-{}", letters.next_flag()?.ok()?);
                let value = if listed(self.valued, &name) { letters.next_value_os() } else { None };
                Some(flag(name, value.map(in_word)))
            };
            std::iter::from_fn(next).collect()
        } else {
            vec![Token::Operand(word)]
        }
    }

    fn values_after<'a>(self, flag: &Flag, rest: &'a [String]) -> &'a [String] {
        let count = if listed(self.lists, &flag.name) {
            rest.iter().take_while(|word| !word.starts_with('-')).count()
        } else {
            usize::from(flag.attached.is_none() && listed(self.valued, &flag.name))
        };
        &rest[..count.min(rest.len())]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lexed(flags: Flags, line: &str) -> String {
        let args = strings(line);
        let shown = flags.lex(&args).map(|(at, token)| match token {
            Token::Flag(flag) => format!("{at}:[{}]", flag.words().join(" ")),
            Token::Operand(word) => format!("{at}:{word}"),
            Token::Separator => format!("{at}:end"),
        });
        shown.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn letters_are_bundled_up_to_one_that_takes_a_value() {
        assert_eq!(
            lexed(Flags::getopt("-o --out"), "-aéoü=x -ao y --out=-z - -- -o"),
            "0:[-a] 0:[-é] 0:[-o=ü=x] 1:[-a] 1:[-o y] 3:[--out=-z] 4:- 5:end 6:[-o]"
        );
    }

    #[test]
    fn a_word_is_one_flag_where_nothing_is_bundled() {
        assert_eq!(
            lexed(Flags::words("-run").with_lists("--roots"), "-race -run -x -run=A b --roots c d -v e=f"),
            "0:[-race] 1:[-run -x] 3:[-run=A] 4:b 5:[--roots c d] 8:[-v] 9:e=f"
        );
    }
}
