//! Telling a runner's flags from its operands, where every flag is known to be safe to split.

use std::ffi::OsString;

use crate::runners::options::listed;

/// Each field is a list of names, separated by white space.
pub struct Known {
    pub switches: &'static str,
    pub valued: &'static str,
    /// These take every word up to the next flag.
    pub lists: &'static str,
}

/// A flag's words: its name, and its values unless they are joined to it.
pub struct Flag(pub Vec<String>);

impl Flag {
    pub fn name(&self) -> &str {
        self.0[0].split('=').next().unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Sorted {
    pub flags: Vec<Flag>,
    pub operands: Vec<String>,
}

impl Known {
    /// The error names the first flag that is not known.
    pub fn sort(&self, args: &[OsString]) -> Result<Sorted, String> {
        let words = args.iter().map(|arg| arg.to_str().map(str::to_owned)).collect::<Option<Vec<_>>>();
        let mut words = words.ok_or("an argument is not UTF-8")?.into_iter().peekable();
        let mut sorted = Sorted::default();
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                sorted.operands.push(word);
                continue;
            }
            let mut flag = Flag(vec![word]);
            if listed(self.lists, flag.name()) {
                flag.0.extend(std::iter::from_fn(|| words.next_if(|word| !word.starts_with('-'))));
            } else if listed(self.valued, &flag.0[0]) {
                flag.0.push(words.next().ok_or_else(|| format!("{} has no value", flag.name()))?);
            } else if !listed(self.valued, flag.name()) && !listed(self.switches, flag.name()) {
                return Err(format!("{} may need one process", flag.name()));
            }
            sorted.flags.push(flag);
        }
        Ok(sorted)
    }

    /// Whether one more word after these would be a flag's value.
    pub fn ends_in_list(&self, args: &[OsString]) -> bool {
        self.sort(args)
            .is_ok_and(|sorted| sorted.flags.last().is_some_and(|flag| listed(self.lists, flag.name())))
    }
}
