//! The PowerShell lines that can be read without a parser for it: plain commands, joined by `;`,
//! `&&` or `|`, whose words PowerShell hands on as they stand.

/// In lower case. No plain argument makes one of these write or run anything.
const READS: &str = "cat dir findstr get-childitem get-content get-location ls measure-object out-null \
                     out-string pwd select select-object select-string sls test-path";
/// PowerShell takes all of these for quotes.
const SINGLE_QUOTES: &str = "'\u{2018}\u{2019}\u{201a}\u{201b}";
const DOUBLE_QUOTES: &str = "\"\u{201c}\u{201d}\u{201e}";

pub struct PlainCommand {
    /// Where it starts in the line.
    pub start: usize,
    /// Never empty.
    pub words: Vec<String>,
    /// Its output goes to the next command.
    pub is_piped: bool,
}

impl PlainCommand {
    pub fn only_reads(&self) -> bool {
        READS.split_ascii_whitespace().any(|name| name.eq_ignore_ascii_case(&self.words[0]))
    }
}

/// `None` unless the whole line is plain, and all that it pipes into only reads.
pub fn parse(line: &str) -> Option<Vec<PlainCommand>> {
    let line = line.trim_ascii_end();
    let (mut commands, mut rest) = (Vec::<PlainCommand>::new(), line.trim_ascii_start());
    loop {
        let start = line.len() - rest.len();
        let (words, after) = words(rest)?;
        let command = PlainCommand { start, words, is_piped: after.starts_with('|') };
        if commands.last().is_some_and(|last| last.is_piped) && !command.only_reads() {
            return None;
        }
        commands.push(command);
        if after.is_empty() {
            return Some(commands);
        }
        rest = [";", "&&", "|"].iter().find_map(|joint| after.strip_prefix(joint))?.trim_start_matches(' ');
    }
}

/// One command's words, and what follows it.
fn words(mut rest: &str) -> Option<(Vec<String>, &str)> {
    let ends_command = |text: &str| text.is_empty() || text.starts_with([';', '|', '&']);
    let mut words = Vec::new();
    while !ends_command(rest) {
        let after = match rest.strip_prefix("2>&1").filter(|_| !words.is_empty()) {
            Some(after) => after,
            None => {
                // A quoted first word is a text to print, and no command.
                let (word, after) = quoted(rest).filter(|_| !words.is_empty()).or_else(|| bare(rest))?;
                words.push(word.to_owned());
                after
            }
        };
        rest = if ends_command(after) { after } else { after.strip_prefix(' ')?.trim_start_matches(' ') };
    }
    (!words.is_empty()).then_some((words, rest))
}

fn quoted(text: &str) -> Option<(&str, &str)> {
    let mark = text.chars().next().filter(|mark| "'\"".contains(*mark))?;
    let (word, after) = text[1..].split_once(mark)?;
    // A `.cmd` program reads its arguments again.
    let special = [SINGLE_QUOTES, DOUBLE_QUOTES, "&|<>^%", if mark == '"' { "$`" } else { "" }];
    let is_plain = |c: char| !c.is_control() && !special.iter().any(|set| set.contains(c));
    // Windows PowerShell drops an empty argument, and lets a last backslash escape its quote.
    (!word.is_empty() && !word.ends_with('\\') && word.chars().all(is_plain)).then_some((word, after))
}

fn bare(text: &str) -> Option<(&str, &str)> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || r"-_./\:=*".contains(c);
    let (word, after) = text.split_at(text.find(|c| !is_plain(c)).unwrap_or(text.len()));
    // `-a.b` reaches a program as two arguments.
    let is_split = word.starts_with('-') && !word.starts_with("--") && word.contains(['.', ':']);
    (!word.is_empty() && !is_split).then_some((word, after))
}

/// Any text as one word.
pub fn quote(text: &str) -> String {
    let doubled =
        text.chars().flat_map(|c| std::iter::repeat_n(c, 1 + usize::from(SINGLE_QUOTES.contains(c))));
    format!("'{}'", String::from_iter(doubled))
}
