//! Text as one word of a POSIX shell line.

/// `text` in single quotes, inside which no POSIX shell, Bash or zsh expands anything.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// A command for people to read and paste: only the words that need quotes get them.
pub fn join<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let quote_if_needed = |(index, word): (usize, S)| {
        let word = word.as_ref();
        // A leading `a=b` is an assignment, and zsh expands `=b` anywhere.
        let plain = |c: char| c.is_alphanumeric() || "-_./:,+@".contains(c) || (c == '=' && index > 0);
        let bare = !word.is_empty() && !word.starts_with('=') && word.chars().all(plain);
        if bare { word.to_owned() } else { quote(word) }
    };
    words.into_iter().enumerate().map(quote_if_needed).collect::<Vec<_>>().join(" ")
}
