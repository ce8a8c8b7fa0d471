//! The files that a contract lets an agent change.

use std::path::Path;

use anyhow::{anyhow, ensure};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::protected::Protected;
use crate::model::{WideGlobs, contract::Contract};

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// Paths are relative to the workspace. The default allows nothing.
#[derive(Default)]
pub struct Boundary {
    allow: GlobSet,
    deny: WideGlobs,
    allowed: Vec<String>,
}

/// Whether a changed path, as `paths::name` gives it, is inside the boundary.
pub fn is_allowed(name: &str, root: &Path, boundary: &Boundary, protected: &Protected) -> bool {
    !Path::new(name).has_root() && boundary.allows(name) && protected.describe(&root.join(name)).is_none()
}

impl Boundary {
    pub fn of(contract: &Contract) -> anyhow::Result<Self> {
        let mut allow = GlobSetBuilder::new();
        for glob in &contract.allow {
            for spelling in spellings(glob) {
                add(&mut allow, glob, &spelling)?;
                if !glob.contains(['*', '?']) {
                    add(&mut allow, glob, &format!("{spelling}/**"))?;
                }
            }
        }
        let deny = WideGlobs::new(|spell| denials(contract.deny.iter().map(|glob| spell(glob))))?;
        let allowed = contract.allow.iter().flat_map(|glob| spellings(glob)).collect();
        Ok(Self { allow: allow.build()?, deny, allowed })
    }

    pub fn allows(&self, file: &str) -> bool {
        self.allow.is_match(file) && !self.denies(file)
    }

    pub fn denies(&self, file: &str) -> bool {
        self.deny.is_match(file)
    }

    pub fn allows_everything(&self) -> bool {
        self.deny.is_empty() && self.allowed.iter().any(|glob| glob == "**" || glob == "**/*")
    }

    /// Whether a file that is allowed could lie below this folder.
    pub fn reaches(&self, folder: &str) -> bool {
        let leads_there = |glob: &String| {
            let start: Vec<_> = glob.split('/').take(folder.split('/').count()).collect();
            let start = start.split_inclusive(|part| *part == "**").next().unwrap_or_default().join("/");
            let goes_on = start.len() < glob.len() || start.ends_with("**");
            // A cut through `{a/b,c}` is no glob. An empty folder does no harm.
            goes_on && build(&start).map_or(true, |start| start.compile_matcher().is_match(folder))
        };
        !self.denies(folder) && (self.allow.is_match(folder) || self.allowed.iter().any(leads_there))
    }
}

/// In doubt a denial reaches further: a bare name counts in any folder, as it does for git.
fn denials(globs: impl Iterator<Item = String>) -> anyhow::Result<GlobSet> {
    let mut deny = GlobSetBuilder::new();
    for glob in globs {
        let anywhere = if glob.contains('/') || glob == "**" { "" } else { "**/" };
        for spelling in spellings(&glob) {
            add(&mut deny, &glob, &format!("{anywhere}{spelling}"))?;
            add(&mut deny, &glob, &format!("{anywhere}{spelling}/**"))?;
        }
    }
    Ok(deny.build()?)
}

/// The folders at the start of a glob that hold no wildcard.
pub fn fixed_start(glob: &str) -> String {
    glob.split('/').take_while(|part| !part.contains(WILDCARDS)).collect::<Vec<_>>().join("/")
}

/// Brackets are a class of letters, but also part of names such as `app/[id]/page.tsx`.
fn spellings(glob: &str) -> impl Iterator<Item = String> {
    let as_name = (glob.contains('[') && !glob.contains('\\')).then(|| glob.replace('[', "\\["));
    std::iter::once(glob.to_owned()).chain(as_name)
}

fn build(pattern: &str) -> Result<globset::Glob, globset::Error> {
    GlobBuilder::new(pattern).literal_separator(true).backslash_escape(true).build()
}

fn add(set: &mut GlobSetBuilder, given: &str, pattern: &str) -> anyhow::Result<()> {
    ensure!(!given.is_empty(), "a glob is empty");
    let leaves = given.starts_with(['/', '~'])
        || given.get(1..3) == Some(":/")
        || given.split(['/', '{', ',', '}']).any(|part| part == "..");
    ensure!(!leaves, "the glob {given:?} leaves the workspace; give paths from its root, without `..`");
    ensure!(!given.starts_with('!'), "the glob {given:?} is negated; give it to --deny without the `!`");
    set.add(build(pattern).map_err(|error| anyhow!("{given:?} is not a valid glob: {}", error.kind()))?);
    Ok(())
}
