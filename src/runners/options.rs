//! Reading other programs' flags. A list of names is one string, separated by white space.

pub fn listed(names: &str, word: &str) -> bool {
    names.split_ascii_whitespace().any(|name| name == word)
}

pub fn strings(names: &str) -> Vec<String> {
    names.split_ascii_whitespace().map(str::to_owned).collect()
}

/// The first of these flags among `args`, alone or with `=value`, unless that switches it off.
pub fn find<'a>(args: &'a [String], names: &str) -> Option<&'a str> {
    args.iter().enumerate().find_map(|(at, arg)| {
        let (name, value) = match arg.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (arg.as_str(), args.get(at + 1).map(String::as_str)),
        };
        (listed(names, name) && value != Some("false")).then_some(name)
    })
}

/// The values given to these flags, as `--flag value` or `--flag=value`.
pub fn values<'a>(args: &'a [String], names: &'a str) -> impl Iterator<Item = &'a str> {
    args.iter().enumerate().filter_map(move |(at, arg)| match arg.split_once('=') {
        Some((name, value)) => listed(names, name).then_some(value),
        None => args.get(at + 1).filter(|_| listed(names, arg)).map(String::as_str),
    })
}

/// The arguments that are neither flags nor the values of the `valued` ones, with their positions.
pub fn operands<'a>(args: &'a [String], valued: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    let mut is_value = false;
    args.iter().map(String::as_str).enumerate().filter(move |(_, arg)| {
        let skipped = is_value || arg.starts_with('-');
        is_value = !is_value && listed(valued, arg);
        !skipped
    })
}

/// The flags that a wrapper takes before the command that it starts.
pub struct Flags {
    pub switches: &'static str,
    pub valued: &'static str,
}

impl Flags {
    /// How many of `args` are the wrapper's own, a closing `--` included. `None` at an unknown flag,
    /// whose value could be mistaken for the command.
    pub fn count(&self, args: &[String]) -> Option<usize> {
        let mut at = 0;
        while let Some(arg) = args.get(at).filter(|arg| arg.starts_with('-')) {
            let has_value = match arg.starts_with("--") {
                true => arg.contains('='),
                false => arg.len() > 2 && arg.get(..2).is_some_and(|flag| listed(self.valued, flag)),
            };
            at += match arg.as_str() {
                "--" => return Some(at + 1),
                flag if listed(self.valued, flag) => 2,
                flag if has_value || listed(self.switches, flag) => 1,
                _ => return None,
            };
        }
        (at <= args.len()).then_some(at)
    }
}
