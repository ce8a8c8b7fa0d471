//! What the shell makes of one word.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Word {
    /// Passed on as this text, with its quotes removed.
    Literal(String),
    /// A file pattern. Quoted wildcards are escaped with a backslash.
    Pattern(String),
    /// `~` or `~/…`: a literal path, relative to the home folder.
    Home(String),
    /// It depends on a variable, a substitution or a brace expansion. This is its source.
    Dynamic(String),
}

impl Word {
    pub fn literal(&self) -> Option<&str> {
        match self {
            Self::Literal(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn read(source: &str) -> Self {
        Self::unquote(source).unwrap_or_else(|| Self::Dynamic(source.to_owned()))
    }

    fn unquote(source: &str) -> Option<Self> {
        let characters = characters(source)?;
        let bare = |wanted: &'static str| move |&(c, quoted): &(char, bool)| !quoted && wanted.contains(c);
        if has_brace_expansion(&characters) || characters.iter().any(bare("()<>")) {
            return None;
        }
        let text: String = characters.iter().map(|(c, _)| c).collect();
        let after_bracket = characters.iter().skip_while(|it| !bare("[")(it));
        let is_pattern = characters.iter().any(bare("*?")) || after_bracket.clone().any(bare("]"));
        // Bash also expands the tilde of `a=~/b` and `a=b:~/c`.
        let inner_tilde = characters.windows(2).any(|pair| bare("=:")(&pair[0]) && bare("~")(&pair[1]));
        if inner_tilde && text.contains('=') && !text.starts_with('-') {
            return None;
        }
        if source.starts_with('~') {
            let in_home = !is_pattern && (source == "~" || source.starts_with("~/"));
            return in_home.then(|| Self::Home(text[1..].trim_start_matches('/').to_owned()));
        }
        if !is_pattern {
            return Some(Self::Literal(text));
        }
        let mut pattern = String::new();
        for (c, quoted) in characters {
            if (quoted && r"*?[]\".contains(c)) || "{}".contains(c) {
                pattern.push('\\');
            }
            pattern.push(c);
        }
        Some(Self::Pattern(pattern))
    }
}

/// Each character that is left after quote removal, and whether it was quoted. `None` if the word
/// has an expansion.
fn characters(source: &str) -> Option<Vec<(char, bool)>> {
    let mut found = Vec::new();
    let mut rest = source.chars().peekable();
    let mut in_double_quotes = false;
    while let Some(c) = rest.next() {
        match c {
            '`' => return None,
            '$' => match rest.peek() {
                None => found.push((c, true)),
                Some('"' | ' ' | '|' | ')' | '/') if in_double_quotes => found.push((c, true)),
                Some(_) => return None,
            },
            '"' => in_double_quotes = !in_double_quotes,
            '\'' if !in_double_quotes => {
                found.extend(rest.by_ref().take_while(|&c| c != '\'').map(|c| (c, true)))
            }
            '\\' => match rest.next()? {
                '\n' => {}
                next if in_double_quotes && !"$`\"\\".contains(next) => {
                    found.extend([(c, true), (next, true)])
                }
                next => found.push((next, true)),
            },
            ' ' | '\t' | '\n' | ';' | '&' | '|' if !in_double_quotes => return None,
            _ => found.push((c, in_double_quotes)),
        }
    }
    (!in_double_quotes).then_some(found)
}

/// `{a,b}` or `{1..3}`, but not `{}` or `HEAD@{1}`.
fn has_brace_expansion(characters: &[(char, bool)]) -> bool {
    let bare: String = characters.iter().map(|&(c, quoted)| if quoted { '_' } else { c }).collect();
    let inside = bare.split_once('{').and_then(|(_, rest)| rest.rsplit_once('}'));
    inside.is_some_and(|(inside, _)| inside.contains(',') || inside.contains(".."))
}
