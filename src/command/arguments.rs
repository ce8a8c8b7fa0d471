//! The questions that are asked of another program's arguments.

use super::lexer::{Flag, Flags, Token, listed};

#[derive(Default)]
pub struct Arguments<'a> {
    pub flags: Vec<Flag<'a>>,
    pub operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// As getopt reads them: flags may follow operands, up to a `--`. `valued` names those that take a value.
    pub fn read(args: &'a [String], valued: &str) -> Self {
        let mut read = Self::default();
        for (at, token) in Flags::getopt(valued).lex(args) {
            match token {
                Token::Flag(flag) => read.flags.push(flag),
                Token::Operand(word) => read.operands.push(word),
                Token::Separator => {
                    read.operands.extend(args[at + 1..].iter().map(String::as_str));
                    break;
                }
            }
        }
        read
    }

    /// The flags before the first operand, as getopt reads them, and the arguments from there on.
    pub fn leading(args: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let (flags, rest) = Flags::getopt(valued).leading(args);
        (Self { flags, operands: Vec::new() }, rest)
    }

    /// Whether one of these flags is given, if only by the start of its long name.
    pub fn has(&self, names: &str) -> bool {
        let abbreviates =
            |flag: &str| flag.len() > 3 && names.split_ascii_whitespace().any(|name| name.starts_with(flag));
        self.flags.iter().any(|flag| listed(names, &flag.name) || abbreviates(&flag.name))
    }

    pub fn has_only(&self, names: &str) -> bool {
        self.flags.iter().all(|flag| listed(names, &flag.name))
    }

    pub fn values(&self, names: &str) -> Vec<&'a str> {
        self.flags.iter().filter(|flag| listed(names, &flag.name)).filter_map(Flag::value).collect()
    }
}

impl Flags<'_> {
    /// The words that are neither flags nor their values, with their positions.
    pub fn operands(self, args: &[String]) -> impl Iterator<Item = (usize, &str)> {
        self.lex(args).filter_map(|(at, token)| match token {
            Token::Operand(word) => Some((at, word)),
            _ => None,
        })
    }

    /// Every flag, also those after a `--`.
    pub fn all(self, args: &[String]) -> impl Iterator<Item = Flag<'_>> {
        self.lex(args).filter_map(|(_, token)| match token {
            Token::Flag(flag) => Some(flag),
            _ => None,
        })
    }

    /// The first operand, or the empty text.
    pub fn subcommand(self, args: &[String]) -> &str {
        self.operands(args).next().map_or("", |(_, word)| word)
    }

    fn leading(self, args: &[String]) -> (Vec<Flag<'_>>, &[String]) {
        let mut flags = Vec::new();
        for (at, token) in self.lex(args) {
            match token {
                Token::Flag(flag) => flags.push(flag),
                Token::Operand(_) => return (flags, &args[at..]),
                Token::Separator => return (flags, &args[at + 1..]),
            }
        }
        (flags, &[])
    }

    /// A wrapper's own words, a closing `--` included, and the command after them. `None` at an unknown
    /// flag, whose value could be mistaken for the command.
    pub fn before_command(self, args: &[String]) -> Option<(&[String], &[String])> {
        let is_understood = |flag: &Flag| match (flag.name.starts_with("--"), flag.attached) {
            _ if listed(self.valued, &flag.name) => flag.value().is_some(),
            (true, Some(_)) => true,
            (_, None) if listed(self.switches, &flag.name) => true,
            // As in `nice -n5`.
            _ => flag.name.get(..2).is_some_and(|letter| listed(self.valued, letter)),
        };
        let (flags, rest) = self.leading(args);
        flags.iter().all(is_understood).then(|| args.split_at(args.len() - rest.len()))
    }
}

/// The first of these flags anywhere among `args`, unless its value switches it off.
pub fn find(args: &[String], names: &str) -> Option<String> {
    Flags::words("").lex(args).find_map(|(at, token)| {
        let Token::Flag(Flag { name, attached, .. }) = token else { return None };
        let value = attached.or(args.get(at + 1).map(String::as_str));
        (listed(names, &name) && value != Some("false")).then_some(name)
    })
}

/// The values given to these flags anywhere among `args`.
pub fn values<'a>(args: &'a [String], names: &'a str) -> impl Iterator<Item = &'a str> {
    Flags::words(names)
        .all(args)
        .filter(move |flag| listed(names, &flag.name))
        .filter_map(|flag| flag.value())
}
