//! The different spellings that macOS and Windows take for one path.

use std::path::PathBuf;

/// The same text for all names that a file system which ignores case and Unicode's forms confuses.
pub fn folded(name: &str) -> String {
    // Letter by letter, since the lower case of a whole word depends on where its sigmas stand.
    let lower = name.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    gix::utils::str::decompose(lower.collect::<String>().into()).into_owned()
}

/// A path from a host's payload or an agent's line.
pub fn native_path(text: &str) -> PathBuf {
    if cfg!(windows) { windows_path(text).into() } else { text.into() }
}

/// On Windows that can be `C:\a`, `C:/a` or Git Bash's `/c/a`.
fn windows_path(text: &str) -> String {
    match text.as_bytes() {
        [b'/', drive] | [b'/', drive, b'/', ..] if drive.is_ascii_alphabetic() => {
            format!("{}:/{}", drive.to_ascii_uppercase() as char, text.get(3..).unwrap_or_default())
        }
        _ => text.to_owned(),
    }
    .replace('/', "\\")
}

/// The file that Windows opens for a name: it drops dots and spaces at the end, and a colon
/// starts the name of a stream within the file.
pub fn windows_file_name(name: &str) -> &str {
    name.split(':').next().unwrap_or(name).trim_end_matches(['.', ' '])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_unicode_forms_fold_together() {
        for (one, other) in
            [("Src/A.py", "sRC/a.PY"), ("É", "e\u{301}"), ("\u{17f}\u{212a}", "sk"), ("ς", "Σ")]
        {
            assert_eq!(folded(one), folded(other));
        }
        assert_ne!(folded("é"), folded("e"));
    }

    #[test]
    fn windows_paths_get_one_spelling() {
        for path in [r"C:\Users\a b\x.py", "C:/Users/a b/x.py", "/c/Users/a b/x.py"] {
            assert_eq!(windows_path(path), r"C:\Users\a b\x.py");
        }
        assert_eq!(windows_path("/d"), r"D:\");
        assert_eq!(windows_path("//server/share/x"), r"\\server\share\x");
        assert_eq!(windows_path("src/é.py"), r"src\é.py");
    }

    #[test]
    fn windows_names_lose_their_tails() {
        for name in [".env", ".env.", ".env . ", ".env::$DATA", ".env:other"] {
            assert_eq!(windows_file_name(name), ".env");
        }
    }
}
