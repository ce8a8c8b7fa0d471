//! Rewriting what the grammar misreads into what it reads right.
//!
//! Offsets stay the same, and every word and operator is taken from the line as it was typed. So a change inside
//! quotes or a here-document has no effect.

/// The words with which a compound command can start, apart from `(`.
const COMPOUND_STARTS: [&str; 8] = ["{", "[[", "!", "for", "while", "until", "if", "case"];
/// The keywords after which a command starts.
const BEFORE_COMMANDS: [&str; 8] = ["{", "do", "then", "else", "elif", "if", "while", "until"];
const BLANKS: [char; 2] = [' ', '\t'];

pub fn for_grammar(source: &str) -> Vec<u8> {
    let mut bytes = source.as_bytes().to_vec();
    hide_escaped_blanks(&mut bytes);
    hide_dashes_before_input(source, &mut bytes);
    drop_time_before_compounds(source, &mut bytes);
    chain_pipes_after_here_documents(source, &mut bytes);
    bytes
}

/// The grammar skips an escaped blank, though it is part of a word.
fn hide_escaped_blanks(bytes: &mut [u8]) {
    let mut escaped = false;
    for byte in bytes {
        if escaped && matches!(byte, b' ' | b'\t') {
            *byte = b'_';
        }
        escaped = !escaped && *byte == b'\\';
    }
}

/// The grammar loses the dash of `python3 - <<END`, and of `python3 - 2>&1`.
fn hide_dashes_before_input(source: &str, bytes: &mut [u8]) {
    for (at, _) in source.match_indices('-').filter(|(at, _)| source[..*at].ends_with(BLANKS)) {
        let after = source[at + 1..].trim_start_matches(BLANKS);
        if after.starts_with("<<") || after.starts_with("2>") {
            bytes[at] = b'_';
        }
    }
}

/// The grammar takes `time` for a program, which only works before a simple command.
fn drop_time_before_compounds(source: &str, bytes: &mut [u8]) {
    for (at, keyword) in source.match_indices("time") {
        let (before, after) = (&source[..at], &source[at + keyword.len()..]);
        if !after.starts_with([' ', '\t', '(']) || !starts_command(before) {
            continue;
        }
        let timed = after.trim_start_matches(BLANKS);
        let timed = timed.strip_prefix("-p ").unwrap_or(timed).trim_start_matches(BLANKS);
        let is_keyword =
            |word: &&str| timed.strip_prefix(*word).is_some_and(|it| it.starts_with([' ', '\t', '\n']));
        if timed.starts_with('(') || COMPOUND_STARTS.iter().any(is_keyword) {
            bytes[at..source.len() - timed.len()].fill(b' ');
        }
    }
}

/// After `<<END 2>&1` the grammar takes `&&`, but no pipe. The reader goes by the operator as typed.
fn chain_pipes_after_here_documents(source: &str, bytes: &mut [u8]) {
    let mut at = 0;
    for piece in source.split_inclusive(['|', '\n']) {
        at += piece.len();
        let is_redirected = piece.split_once("<<").is_some_and(|(_, rest)| rest.contains('>'));
        if is_redirected && piece.ends_with(" |") && source[at..].starts_with(' ') {
            bytes[at - 1..=at].fill(b'&');
        }
    }
}

fn starts_command(before: &str) -> bool {
    let ends_in_operator = |text: &str| {
        let text = text.trim_end_matches(BLANKS);
        text.is_empty() || (text.ends_with(['\n', ';', '&', '|', '(']) && !text.ends_with("\\\n"))
    };
    let trimmed = before.trim_end_matches(BLANKS);
    let is_after = |keyword: &&str| trimmed.strip_suffix(*keyword).is_some_and(ends_in_operator);
    ends_in_operator(before) || (trimmed.len() < before.len() && BEFORE_COMMANDS.iter().any(is_after))
}
