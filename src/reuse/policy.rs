//! What the repository's owner vouches for.

use std::{
    ffi::OsString,
    ops::Range,
    sync::{Arc, OnceLock},
    time::Duration,
};

use bstr::{BString, ByteSlice};
use globset::{GlobBuilder, GlobSet};
use serde::Deserialize;
use toml::Spanned;

use super::parse_duration;
use crate::model::{Digest, WideGlobs};

pub const POLICY_PATH: &str = ".click/policy.toml";
pub const STARTER_POLICY: &str = include_str!("starter-policy.toml");
const SIZE_LIMIT: usize = 1 << 20;

type Patterns = Vec<Spanned<String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PolicyText {
    #[serde(default)]
    check: Vec<EntryText>,
    #[serde(default)]
    env: EnvText,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct EnvText {
    #[serde(default)]
    ignore: Patterns,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EntryText {
    command: Spanned<String>,
    files: Option<Patterns>,
    safe_changes: Option<Patterns>,
    inputs: Option<Spanned<Patterns>>,
    #[serde(default)]
    services: Patterns,
    split: Option<bool>,
    #[serde(default)]
    always_run: bool,
    function_level: Option<bool>,
    max_age: Option<Spanned<String>>,
    failure_max_age: Option<Spanned<String>>,
}

/// The default is no policy, which grants nothing.
#[derive(Default)]
pub struct Policy {
    digest: Option<Digest>,
    entries: Vec<Entry>,
    broken: bool,
    ignored_variables: Arc<GlobSet>,
}

struct Entry {
    program: String,
    command: GlobSet,
    pattern: String,
    /// `pattern` without its launcher. Only what the entry forbids follows this.
    usual: OnceLock<Option<GlobSet>>,
    files: Option<GlobSet>,
    rule: Rule,
}

/// The other ways to write a command.
pub struct Spellings {
    pub lines: Vec<String>,
    /// Brings a pattern into the form of these lines.
    pub usual_pattern: fn(&str) -> String,
}

/// What the policy says of one group.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    /// The hash of the whole policy.
    pub policy: Option<Digest>,
    pub split: Option<bool>,
    pub always_run: bool,
    pub function_level: Option<bool>,
    pub max_age: Option<Duration>,
    pub failure_max_age: Option<Duration>,
    pub parts: PartLimits,
    safety: Vec<Arc<Safety>>,
    services: Vec<Arc<GlobSet>>,
    ignored_variables: Arc<GlobSet>,
}

/// What entries say that name only some of a group's files, or its command in another spelling.
/// They can restrict it, and grant nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct PartLimits {
    pub always_run: bool,
    pub max_age: Option<Duration>,
    pub failure_max_age: Option<Duration>,
}

#[derive(Debug)]
enum Safety {
    Only(GlobSet),
    AllBut(WideGlobs),
}

/// A mistake, and where in the text it is.
struct Mistake(Range<usize>, String);

impl Policy {
    /// The error gives the file, the line and the cause.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > SIZE_LIMIT {
            return Err(format!("{POLICY_PATH}: it is larger than the limit of 1 MiB"));
        }
        let text = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
        let parsed = match text.to_str() {
            Ok(text) => Self::from_text(text),
            Err(error) => Err(Mistake(error.valid_up_to()..text.len(), "it is not UTF-8".into())),
        };
        let mut policy = parsed.map_err(|Mistake(span, cause)| {
            let line = 1 + text.iter().take(span.start).filter(|&&byte| byte == b'\n').count();
            format!("{POLICY_PATH}:{line}: {cause}")
        })?;
        policy.digest = Some(Digest::of(bytes));
        Ok(policy)
    }

    /// Stands in for a policy that has a mistake or cannot be read.
    pub fn broken() -> Self {
        Self { broken: true, ..Self::default() }
    }

    /// The owner may have meant to rule a reuse or a split out, so neither can be allowed.
    pub fn is_broken(&self) -> bool {
        self.broken
    }

    fn from_text(text: &str) -> Result<Self, Mistake> {
        let parsed: PolicyText = toml::from_str(text)
            .map_err(|error| Mistake(error.span().unwrap_or(0..0), error.message().to_owned()))?;
        Ok(Self {
            digest: None,
            broken: false,
            entries: parsed.check.into_iter().map(Entry::new).collect::<Result<_, _>>()?,
            ignored_variables: Arc::new(text_globs(&parsed.env.ignore)?),
        })
    }

    /// The first words of the commands that the policy names, where they are not patterns.
    pub fn programs(&self) -> Vec<String> {
        let programs = self.entries.iter().map(|entry| entry.program.clone());
        programs.filter(|program| !program.is_empty()).collect()
    }

    pub fn names(&self, argv: &[OsString]) -> bool {
        let line = line_of(argv);
        self.entries.iter().any(|entry| !entry.program.is_empty() && entry.command.is_match(&line))
    }

    /// Merges the entries for a command, or for the group of it that runs `files`. Where two
    /// disagree the more careful one wins, and one that names the files outranks one that does not.
    pub fn rule(&self, argv: &[OsString], files: &[BString]) -> Rule {
        let line = line_of(argv);
        let applies = |entry: &&Entry| entry.command.is_match(&line) && entry.touches(files);
        let (entries, partial): (Vec<_>, Vec<_>) =
            self.entries.iter().filter(applies).partition(|entry| entry.covers(files));
        let rules = || entries.iter().map(|entry| &entry.rule);
        let parts = || partial.iter().map(|entry| &entry.rule);
        let safety = |for_files: bool| -> Vec<_> {
            let level = entries.iter().filter(|entry| entry.files.is_some() == for_files);
            level.flat_map(|entry| entry.rule.safety.clone()).collect()
        };
        Rule {
            policy: self.digest,
            split: rules().chain(parts()).filter_map(|rule| rule.split).min(),
            always_run: self.broken || rules().any(|rule| rule.always_run),
            function_level: rules().chain(parts()).filter_map(|rule| rule.function_level).min(),
            max_age: rules().filter_map(|rule| rule.max_age).min(),
            failure_max_age: rules().filter_map(|rule| rule.failure_max_age).min(),
            parts: PartLimits {
                always_run: parts().any(|rule| rule.always_run),
                max_age: parts().filter_map(|rule| rule.max_age).min(),
                failure_max_age: parts().filter_map(|rule| rule.failure_max_age).min(),
            },
            safety: Some(safety(true)).filter(|named| !named.is_empty()).unwrap_or_else(|| safety(false)),
            services: rules().flat_map(|rule| rule.services.clone()).collect(),
            ignored_variables: self.ignored_variables.clone(),
        }
    }

    /// Adds to `rule` what the entries for a command's other `spellings` forbid or shorten.
    pub fn restrict(&self, mut rule: Rule, spellings: Option<&Spellings>, files: &[BString]) -> Rule {
        let applies =
            |entry: &&Entry| entry.touches(files) && spellings.is_some_and(|it| entry.names_any(it));
        let shorter = |one: Option<Duration>, other| one.into_iter().chain(other).min();
        for entry in self.entries.iter().filter(applies) {
            let other = &entry.rule;
            rule.always_run |= other.always_run && entry.covers(files);
            rule.parts.always_run |= other.always_run;
            rule.parts.max_age = shorter(rule.parts.max_age, other.max_age);
            rule.parts.failure_max_age = shorter(rule.parts.failure_max_age, other.failure_max_age);
            rule.split = other.split.filter(|allowed| !allowed).or(rule.split);
            rule.function_level = other.function_level.filter(|allowed| !allowed).or(rule.function_level);
        }
        rule
    }

    pub fn has_entries(&self) -> bool {
        !self.entries.is_empty()
    }

    /// For each test file, which entries name it. Files with different answers need separate groups.
    pub fn entries_naming(&self, file: &[u8]) -> Vec<usize> {
        let names =
            |entry: &Entry| entry.files.as_ref().is_some_and(|set| set.is_match(file.to_path_lossy()));
        (0..self.entries.len()).filter(|&at| names(&self.entries[at])).collect()
    }
}

impl Entry {
    fn new(text: EntryText) -> Result<Self, Mistake> {
        let Some(first_word) = text.command.get_ref().split_whitespace().next() else {
            return Err(Mistake(text.command.span(), "`command` is empty".into()));
        };
        let safety = match (text.safe_changes, text.inputs) {
            (Some(_), Some(inputs)) => {
                return Err(Mistake(inputs.span(), "give `safe_changes` or `inputs`, not both".into()));
            }
            (None, Some(inputs)) if inputs.get_ref().is_empty() => {
                return Err(Mistake(
                    inputs.span(),
                    "`inputs` is empty, which would make every change safe".into(),
                ));
            }
            (Some(safe), None) => Some(Safety::Only(path_globs(&safe)?)),
            (None, Some(inputs)) => {
                let spelt = |spell: fn(&str) -> String| {
                    let respelt = |glob: &Spanned<String>| Spanned::new(glob.span(), spell(glob.get_ref()));
                    path_globs(&inputs.get_ref().iter().map(respelt).collect::<Patterns>())
                };
                Some(Safety::AllBut(WideGlobs::new(spelt)?))
            }
            (None, None) => None,
        };
        let duration = |text: Option<Spanned<String>>| {
            let parse = |text: Spanned<String>| {
                parse_duration(text.get_ref()).map_err(|why| Mistake(text.span(), why))
            };
            text.map(parse).transpose()
        };
        let program = first_word.trim_end_matches('*');
        Ok(Self {
            program: if program.contains(['*', '?', '[', '{']) { "" } else { program }.to_owned(),
            command: globs(std::slice::from_ref(&text.command), false, |line| Ok(vec![single_spaced(line)]))?,
            pattern: single_spaced(text.command.get_ref()),
            usual: OnceLock::new(),
            files: text.files.as_deref().map(path_globs).transpose()?,
            rule: Rule {
                split: text.split,
                always_run: text.always_run,
                function_level: text.function_level,
                max_age: duration(text.max_age)?,
                failure_max_age: duration(text.failure_max_age)?,
                safety: safety.map(Arc::new).into_iter().collect(),
                services: vec![Arc::new(service_globs(&text.services)?)],
                ..Rule::default()
            },
        })
    }

    fn names_any(&self, spellings: &Spellings) -> bool {
        // Cutting a glob in two can leave one that is not valid.
        let usual = || text_globs(&[Spanned::new(0..0, (spellings.usual_pattern)(&self.pattern))]).ok();
        spellings.lines.iter().map(|line| single_spaced(line)).any(|line| {
            self.command.is_match(&line) || self.usual.get_or_init(usual).iter().any(|it| it.is_match(&line))
        })
    }

    /// A whole command, which has no `files`, may run any file.
    fn touches(&self, files: &[BString]) -> bool {
        let names_any = |set: &GlobSet| files.iter().any(|file| set.is_match(file.to_path_lossy()));
        files.is_empty() || self.files.as_ref().is_none_or(names_any)
    }

    fn covers(&self, files: &[BString]) -> bool {
        let names_all = |set: &GlobSet| files.iter().all(|file| set.is_match(file.to_path_lossy()));
        self.files.as_ref().is_none_or(|set| !files.is_empty() && names_all(set))
    }
}

impl Rule {
    /// Whether the owner declares that a change to this file cannot matter.
    pub fn is_safe(&self, path: &[u8]) -> bool {
        let path = path.to_path_lossy();
        let allows = |safety: &Arc<Safety>| match &**safety {
            Safety::Only(safe) => safe.is_match(&path),
            Safety::AllBut(inputs) => !inputs.is_match(&path.to_string_lossy()),
        };
        !self.safety.is_empty() && self.safety.iter().all(allows)
    }

    pub fn declares(&self, service: &str) -> bool {
        self.services.iter().any(|declared| declared.is_match(service))
    }

    pub fn ignores_variable(&self, name: &[u8]) -> bool {
        self.ignored_variables.is_match(name.to_path_lossy())
    }
}

fn line_of(argv: &[OsString]) -> String {
    single_spaced(&argv.join(" ".as_ref()).to_string_lossy())
}

/// A doubled or no-break space in a `command` must not keep its entry from applying.
fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Globs in which `*` matches any text.
fn text_globs(patterns: &[Spanned<String>]) -> Result<GlobSet, Mistake> {
    globs(patterns, false, |pattern| Ok(vec![pattern.to_owned()]))
}

/// Addresses, in which `localhost` is either loopback address and brackets are IPv6's own.
fn service_globs(patterns: &[Spanned<String>]) -> Result<GlobSet, Mistake> {
    globs(patterns, false, |pattern| {
        let spellings = match pattern.strip_prefix("localhost:") {
            Some(port) => vec![format!("127.0.0.1:{port}"), format!("[::1]:{port}")],
            None => vec![pattern.to_owned()],
        };
        Ok(spellings.iter().map(|address| address.replace('[', r"\[").replace(']', r"\]")).collect())
    })
}

/// Globs over workspace paths, read as `.gitignore` reads them: one with no slash matches at any
/// depth, and one that matches a folder covers all below it.
fn path_globs(patterns: &[Spanned<String>]) -> Result<GlobSet, Mistake> {
    globs(patterns, true, |pattern| {
        let trimmed = pattern.trim_end_matches('/');
        if trimmed.is_empty()
            || pattern.starts_with('!')
            || pattern.contains('\\')
            || pattern.split('/').any(|name| name == "..")
        {
            return Err("a path here lies inside the repository, uses `/` and cannot be negated");
        }
        // Left in, `//` or `/./` would match nothing, and in `inputs` make every change safe.
        let from_root =
            trimmed.split('/').filter(|name| !matches!(*name, "" | ".")).collect::<Vec<_>>().join("/");
        let glob = match from_root.as_str() {
            "" => "**".to_owned(),
            _ if trimmed.contains('/') => from_root,
            _ => format!("**/{from_root}"),
        };
        Ok(vec![format!("{glob}/**"), glob])
    })
}

fn globs(
    patterns: &[Spanned<String>],
    paths: bool,
    expand: impl Fn(&str) -> Result<Vec<String>, &'static str>,
) -> Result<GlobSet, Mistake> {
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let mistake = |cause: &dyn std::fmt::Display| {
            Mistake(pattern.span(), format!("{:?}: {cause}", pattern.get_ref()))
        };
        for glob in expand(pattern.get_ref().trim()).map_err(|cause| mistake(&cause))? {
            let built = GlobBuilder::new(&glob).literal_separator(paths).backslash_escape(true).build();
            set.add(built.map_err(|error| mistake(error.kind()))?);
        }
    }
    set.build().map_err(|error| Mistake(patterns.first().map_or(0..0, Spanned::span), error.to_string()))
}
