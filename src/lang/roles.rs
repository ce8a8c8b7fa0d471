//! The files that matter to tests in other ways than by being imported, and those that do not.

use std::{path::Path, sync::LazyLock};

use bstr::{BStr, BString, ByteSlice};
use regex::bytes::{Regex, RegexBuilder};

use super::paths;
use crate::model::os_string_of;

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("the pattern is valid")
}

/// A manifest, a lock file or a tool's settings.
pub fn is_configuration(path: &BStr) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x)^(?: package(-lock)?\.json | npm-shrinkwrap\.json | pnpm-.*\.yaml | yarn\.lock | bun\.lockb?
                | [tj]sconfig.*\.json | \.env.* | \.\w+rc(\..*)? | \.eslintignore
                | (vite|vitest|jest|babel|eslint|prettier|postcss|swc)[.-].*(config|workspace|projects|preset).* )$",
        )
    });
    NAME.is_match(paths::name(path))
}

/// Prose that no test is likely to read, if none imports it.
pub fn is_documentation(path: &BStr) -> bool {
    static PROSE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)^(docs?/.*|\.changeset/.*|[^/]*)\.md$|(^|/)(readme|changelog|licen[cs]e)(\.md|\.txt)?$")
    });
    static TEST_DATA: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)(^|/)_*(tests?|fixtures?|testdata)_*/"));
    PROSE.is_match(path) && !TEST_DATA.is_match(path)
}

/// Runners put these in place of a module without any import saying so.
pub fn is_manual_mock(path: &BStr) -> bool {
    path.split_str("/").any(|part| part == b"__mocks__")
}

/// The test that a stored snapshot belongs to.
pub fn owner_of_snapshot(path: &BStr) -> Option<BString> {
    let folder = paths::folder(path).strip_suffix(b"__snapshots__/")?;
    Some([folder, paths::name(path).strip_suffix(b".snap")?].concat().into())
}

/// Whether the names make one the other's test, as with `a/b.test.ts` or `a/__tests__/b.ts` and `a/b.ts`.
pub fn is_test_of(test: &BStr, source: &BStr) -> bool {
    let stem = |path| paths::name(path).split_str(".").next().unwrap_or_default();
    let folder = paths::folder(test);
    stem(test) == stem(source)
        && folder.strip_suffix(b"__tests__/").unwrap_or(folder) == paths::folder(source)
}

/// The files that a runner loads for every test because its config names them.
pub struct SetupFiles {
    /// The ends of their paths, as modules, each after a slash.
    ends: Vec<Vec<u8>>,
}

impl SetupFiles {
    pub fn named_in<'a>(root: &Path, files: impl Iterator<Item = &'a BStr>) -> Self {
        static OPTION: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r#"(?x)\b(?: setupFiles\w* | global(?:Setup|Teardown) | (?:testE|e)nvironment | snapshot(?:Serializers|Resolver)
                    | transform | resolver | (?:testR|r)unner | preset ) ["']? \s* [:=] \s* (\[[^\]]*\] | \{[^}]*\} | [^\n,]*(?:,[^\n:]*\))?)"#,
            )
        });
        static STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["'`]([^"'`\n]*[./][^"'`\n]*)["'`]"#));
        let mut ends = Vec::new();
        for config in files.filter(|file| is_configuration(file) && !file.contains_str("lock")) {
            let text = std::fs::read(root.join(os_string_of(config))).unwrap_or_default();
            for option in OPTION.captures_iter(&text) {
                for string in STRING.captures_iter(&option[1]) {
                    let is_anchor = |part: &&[u8]| {
                        matches!(*part, b"" | b"." | b"..") || part.contains(&b'<') || part.contains(&b'$')
                    };
                    let parts = paths::module(&string[1]).split_str("/").skip_while(is_anchor);
                    ends.push([b"/", &*bstr::join("/", parts)].concat());
                }
            }
        }
        Self { ends }
    }

    /// A config can also compute its list, so the usual names count too.
    pub fn contains(&self, file: &BStr) -> bool {
        static USUAL: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"(?i)/((vitest|jest|tests?|global)[.-]?(setup|teardown)|setup[.-]?(tests?|jest|vitest)|_*tests?_*/setup)$",
            )
        });
        let module = [b"/", paths::module(file)].concat();
        USUAL.is_match(&module) || self.ends.iter().any(|end| module.ends_with(end))
    }
}
