//! Splitting arguments into flags and operands as getopt does. A list of names is one string,
//! separated by white space.

pub use crate::runners::listed;

#[derive(Default)]
pub struct Options<'a> {
    flags: Vec<(String, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Options<'a> {
    /// `valued` names the flags that take a value. Flags may follow operands.
    pub fn read(args: &'a [String], valued: &str) -> Self {
        let mut options = Self::default();
        let mut rest = args;
        while let Some((arg, after)) = rest.split_first() {
            if arg == "--" {
                options.operands.extend(after.iter().map(String::as_str));
                break;
            }
            if is_flag(arg) {
                rest = options.take_flag(arg, after, valued);
            } else {
                options.operands.push(arg);
                rest = after;
            }
        }
        options
    }

    /// The flags before the first operand, and the arguments from there on.
    pub fn leading(args: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut options = Self::default();
        let mut rest = args;
        while let Some((arg, after)) = rest.split_first().filter(|(arg, _)| is_flag(arg)) {
            if arg == "--" {
                return (options, after);
            }
            rest = options.take_flag(arg, after, valued);
        }
        (options, rest)
    }

    fn take_flag(&mut self, arg: &'a str, after: &'a [String], valued: &str) -> &'a [String] {
        let (name, attached) = if arg.starts_with("--") {
            let (name, value) = arg.split_once('=').map_or((arg, None), |(name, value)| (name, Some(value)));
            (name.to_owned(), value)
        } else {
            let mut letters = arg[1..].chars();
            loop {
                let name = format!("-{}", letters.next().unwrap_or_default());
                if letters.as_str().is_empty() || listed(valued, &name) {
                    break (name, Some(letters.as_str()).filter(|rest| !rest.is_empty()));
                }
                self.flags.push((name, None));
            }
        };
        let next = after.split_first().filter(|_| attached.is_none() && listed(valued, &name));
        self.flags.push((name, attached.or(next.map(|(value, _)| value.as_str()))));
        next.map_or(after, |(_, rest)| rest)
    }

    /// Whether one of these flags is given, if only by the start of its long name.
    pub fn has(&self, names: &str) -> bool {
        let abbreviates =
            |flag: &str| flag.len() > 3 && names.split_ascii_whitespace().any(|name| name.starts_with(flag));
        self.flags.iter().any(|(flag, _)| listed(names, flag) || abbreviates(flag))
    }

    pub fn has_only(&self, names: &str) -> bool {
        self.flags.iter().all(|(flag, _)| listed(names, flag))
    }

    pub fn values(&self, names: &str) -> Vec<&'a str> {
        self.flags.iter().filter(|(flag, _)| listed(names, flag)).filter_map(|(_, value)| *value).collect()
    }
}

fn is_flag(arg: &str) -> bool {
    arg.len() > 1 && arg.starts_with('-')
}
