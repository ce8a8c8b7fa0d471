//! What a file's or a program's name tells.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

/// Whether the next run will make this file under another name. `mkstemp` and its like give only the
/// owner access, which tells their names from a fixed one such as `test_s3_bucket`.
pub fn is_random(name: &[u8], mode: u32) -> bool {
    /// A random UUID, or the 64-bit number of Java's temporary files.
    static UNIQUE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("(?-u)[0-9a-f]{8}(-?)[0-9a-f]{4}-?4[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}|[0-9]{15}")
            .expect("the pattern is valid")
    });
    let is_jumble = |word: &[u8]| {
        let is_odd = |letter: &u8| letter.is_ascii_digit() || letter.is_ascii_uppercase();
        (word.len() >= 6 && word.iter().skip(1).any(is_odd)) || (word.len() >= 9 && word.starts_with(b"tmp"))
    };
    let mut words = name.fields_with(|letter| !letter.is_ascii_alphanumeric() && letter != '_');
    (mode & 0o077 == 0 && words.any(is_jumble)) || UNIQUE.is_match(name)
}

/// Whether the program stats files to compare their times, and not on its way to reading them.
pub fn compares_times(program: &[u8]) -> bool {
    is_among("make gmake ninja sh ash bash dash ksh zsh busybox test [ find stat date rsync", program)
}

/// Whether the file is the makefile or script that such a program stats before it reads it.
pub fn is_recipe(name: &[u8]) -> bool {
    is_among("Makefile makefile GNUmakefile", name) || is_among("mk d ninja sh bash", ending(name))
}

/// Whether the file is of a kind that compilers and loaders stat before they read it, as a matter of course.
pub fn is_source(name: &[u8]) -> bool {
    const ENDINGS: &str = "c cc cfg cjs class cpp cs cts go h hpp ini jar java js json jsx kt lock mjs mod mts \
        py pyi rb rs snap sum toml ts tsx vue yaml yml";
    name.starts_with(b".") || is_among(ENDINGS, ending(name))
}

fn ending(name: &[u8]) -> &[u8] {
    name.rsplit_once_str(".").map_or(&[], |(_, ending)| ending)
}

fn is_among(list: &str, name: &[u8]) -> bool {
    list.split(' ').any(|one| one.as_bytes() == name)
}
