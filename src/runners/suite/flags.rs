//! Telling a runner's flags from its operands, where every flag is known to be safe to split.

use std::ffi::OsString;

use crate::command::{Flags, Token, listed};

/// A flag's name, and its words.
pub struct Given {
    pub name: String,
    pub words: Vec<String>,
}

#[derive(Default)]
pub struct Sorted {
    pub flags: Vec<Given>,
    pub operands: Vec<String>,
}

/// The error names the first flag that is not known.
pub fn sort(known: Flags, args: &[OsString]) -> Result<Sorted, String> {
    let words = args.iter().map(|arg| arg.to_str().map(str::to_owned)).collect::<Option<Vec<_>>>();
    let words = words.ok_or("an argument is not UTF-8")?;
    let mut sorted = Sorted::default();
    for (_, token) in known.lex(&words) {
        match token {
            Token::Operand(word) => sorted.operands.push(word.to_owned()),
            Token::Separator => return Err("-- may need one process".into()),
            Token::Flag(flag) if listed(known.valued, &flag.name) && flag.value().is_none() => {
                return Err(format!("{} has no value", flag.name));
            }
            Token::Flag(flag) if known.knows(&flag.name) => {
                sorted.flags.push(Given { words: flag.words(), name: flag.name });
            }
            Token::Flag(flag) => return Err(format!("{} may need one process", flag.name)),
        }
    }
    Ok(sorted)
}

/// Whether one more word after these would be a flag's value.
pub fn ends_in_list(known: Flags, args: &[OsString]) -> bool {
    sort(known, args)
        .is_ok_and(|sorted| sorted.flags.last().is_some_and(|flag| listed(known.lists, &flag.name)))
}
