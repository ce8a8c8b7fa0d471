//! Globs over paths for which a miss is the dangerous mistake.

use globset::GlobSet;

use super::spelling::folded;

/// Matches a path in any case and Unicode form, as macOS and Windows would find it. That is so on
/// Linux too, so that a policy or a contract means the same on every system.
#[derive(Debug, Default)]
pub struct WideGlobs {
    exact: GlobSet,
    folded: GlobSet,
}

impl WideGlobs {
    /// `build` makes the set, from patterns that it has passed through the function that it is given.
    pub fn new<E>(build: impl Fn(fn(&str) -> String) -> Result<GlobSet, E>) -> Result<Self, E> {
        // Folding turns a range such as `[Z-a]` round, which leaves the exact spelling alone to count.
        Ok(Self { exact: build(str::to_owned)?, folded: build(folded).unwrap_or_default() })
    }

    pub fn is_match(&self, path: &str) -> bool {
        self.exact.is_match(path) || self.folded.is_match(folded(path))
    }

    pub fn is_empty(&self) -> bool {
        self.exact.is_empty()
    }
}
