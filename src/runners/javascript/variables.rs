//! The variables that a script can read. Watching `process.env` instead would change what it is.

use std::{path::Path, sync::LazyLock};

use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::lang::Language;

/// `*` stands for all.
pub fn spelled_in(file: &Path) -> Vec<String> {
    static USE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"(?-u)\benv\s*(?:\??\.\s*(\w+)|(?:\?\.)?\[\s*["'`](\w+)["'`]\s*\])|\b(?:process|meta)\s*\??\.\s*env\b(\s*[?.\[]{1,3}\s*["'`]?\w+["'`]?)?"#).ok()
    });
    let is_script = Language::of(file).is_some_and(Language::is_script)
        || file.extension().is_some_and(|ending| ending == "vue" || ending == "svelte");
    let (Some(pattern), true) = (&*USE, is_script) else { return Vec::new() };
    let Ok(text) = std::fs::read(file) else { return vec!["*".into()] };
    let name = |found: regex::bytes::Captures| {
        let taken = found.get(3).map(|it| it.as_bytes().trim());
        // `process.env[name]` can be any.
        let taken = taken.filter(|it| {
            it.ends_with(b"'") || it.ends_with(b"\"") || (it.contains(&b'.') && !it.contains(&b'['))
        });
        let word = found.get(1).or(found.get(2)).map(|it| it.as_bytes()).or(taken);
        word.map_or("*".into(), |word| {
            word.to_str_lossy().replace(|it: char| !it.is_alphanumeric() && it != '_', "")
        })
    };
    pattern.captures_iter(&text).map(name).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_use_but_by_name_reads_them_all() {
        let file = tempfile::Builder::new().suffix(".ts").tempfile().unwrap();
        let names = |text: &str| {
            std::fs::write(file.path(), text).unwrap();
            super::spelled_in(file.path()).join(" ")
        };
        assert_eq!(names("process.env.A + process.env['B'] + import.meta.env?.C + env.D"), "A B C D");
        for text in
            ["({ ...process.env })", "process.env[name]", "const { A } = process.env", "process.env ?? b"]
        {
            assert_eq!(names(text), "*", "{text}");
        }
    }
}
