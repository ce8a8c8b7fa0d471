//! Which values must not leave the machine, and where they lie in a text.

mod arguments;
mod dotenv;
mod output;
mod shapes;
mod tokens;
mod values;

use std::{collections::HashSet, env, ops::Range, path::Path};

use bstr::{BString, ByteSlice};
use rustc_hash::FxHashMap;

pub use dotenv::{dotenv_files_around, dotenv_files_in, is_dotenv};
pub use output::Spans;
pub(super) use values::looks_secret;

use crate::{
    model::{Check, Dependency, Receipt, Results, bytes_of},
    store::{Fingerprint, Reach, Record, Store},
};

/// A shorter value would be found in any output by chance.
const SHORTEST: usize = 6;
/// This much of a random value is masked by itself, since tools abbreviate, wrap and escape.
const PIECE: usize = 10;
const MASK: &str = "[masked]";

#[derive(Clone)]
pub struct Secrets {
    by_start: FxHashMap<u32, Vec<Fingerprint>>,
    /// By the top half of each `start`, to pass over most of a text without a look-up.
    may_start: Vec<bool>,
}

impl Default for Secrets {
    fn default() -> Self {
        Self { by_start: FxHashMap::default(), may_start: vec![false; 1 << 16] }
    }
}

impl Secrets {
    /// Those of this process's variables, and of the dotenv files at the workspace's root.
    pub fn present(root: &Path) -> Self {
        let mut secrets = Self::default();
        for (name, value) in env::vars_os() {
            secrets.add_variable(bytes_of(&name), bytes_of(&value));
        }
        dotenv_files_in(root).iter().for_each(|file| secrets.add_dotenv(file));
        secrets
    }

    /// The present ones, and all that a stored run or request was found to hold.
    pub fn known(root: &Path, store: &Store) -> Self {
        let mut secrets = Self::present(root);
        store.fingerprints().into_iter().for_each(|fingerprint| secrets.insert(fingerprint));
        secrets
    }

    pub fn add_dotenv(&mut self, file: &Path) {
        for (name, value) in dotenv::read(file) {
            self.add_setting(&name, &value);
        }
    }

    pub fn add_arguments(&mut self, check: &Check) {
        arguments::add(self, &check.argv);
    }

    /// A value that is secret whatever it looks like.
    pub fn add_value(&mut self, value: &[u8]) {
        for form in values::printed_forms(value) {
            let is_word = form.len() < 12 && form.iter().all(u8::is_ascii_alphabetic);
            self.add(&form, if is_word { Reach::CommandLine } else { Reach::Paths });
        }
        self.add_pieces(value);
        // With no path or prose in it, no piece of it is ordinary text.
        if value.len() >= 16 && value.find_byteset(b"/\\ \n").is_none() {
            value.windows(PIECE).for_each(|piece| self.add(piece, Reach::Output));
        }
    }

    fn add_variable(&mut self, name: &[u8], value: &[u8]) {
        if (values::is_secret_name(name) || tokens::is_token(value)) && !values::is_path(value) {
            self.add_value(value);
        }
        values::secret_parts(value).iter().for_each(|part| self.add_value(part));
    }

    /// A value from a dotenv file or a `NAME=value` argument, where any name may hold a secret.
    fn add_setting(&mut self, name: &[u8], value: &[u8]) {
        self.add_variable(name, value);
        // Of a URL only the password goes, so that its host can still be read.
        if values::secret_parts(value).is_empty() && !values::is_path(value) {
            let reach = match () {
                () if tokens::random_runs(value, 16).next().is_some() => Reach::Paths,
                () if tokens::random_runs(value, 8).next().is_some() => Reach::CommandLine,
                () => Reach::Output,
            };
            values::printed_forms(value).iter().for_each(|form| self.add(form, reach));
            self.add_pieces(value);
        }
    }

    fn add_pieces(&mut self, value: &[u8]) {
        for piece in tokens::random_runs(value, 16).flat_map(|run| run.windows(PIECE)) {
            self.add(piece, Reach::Output);
        }
    }

    fn add(&mut self, value: &[u8], reach: Reach) {
        if let (Some(first), Ok(length)) = (value.get(..SHORTEST), value.len().try_into()) {
            self.insert(Fingerprint { start: start_of(first), length, digest: digest_of(value), reach });
        }
    }

    fn insert(&mut self, fingerprint: Fingerprint) {
        self.may_start[fingerprint.start as usize >> 16] = true;
        let alike = self.by_start.entry(fingerprint.start).or_default();
        if !alike.contains(&fingerprint) {
            alike.push(fingerprint);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_start.is_empty()
    }

    /// Calls `each` wherever a known value is.
    fn find(&self, text: &[u8], mut each: impl FnMut(Range<usize>, Fingerprint)) {
        if self.is_empty() {
            return;
        }
        let mut window = 0;
        for (last, &byte) in text.iter().enumerate() {
            window = window << 8 | u64::from(byte);
            let start = hash_of_window(window);
            if !self.may_start[start as usize >> 16] {
                continue;
            }
            let Some(at) = (last + 1).checked_sub(SHORTEST) else { continue };
            for &fingerprint in self.by_start.get(&start).into_iter().flatten() {
                let range = at..at.saturating_add(fingerprint.length as usize);
                if text.get(range.clone()).is_some_and(|value| digest_of(value) == fingerprint.digest) {
                    each(range, fingerprint);
                }
            }
        }
    }

    pub fn found_in(&self, bytes: &[u8]) -> HashSet<Fingerprint> {
        let mut found = HashSet::new();
        self.find(bytes, |_, fingerprint| found.extend([fingerprint]));
        found
    }

    /// Whether a value is here that must not be seen in such a `place`.
    pub fn occur_in(&self, bytes: &[u8], place: Reach) -> bool {
        self.found_in(bytes).iter().any(|fingerprint| fingerprint.reach >= place)
    }

    /// Whether the receipt itself, its parts aside, holds a known value.
    pub fn occur_in_receipt(&self, receipt: &Receipt) -> bool {
        self.occur_in(&receipt.encode(), Reach::Paths)
            || self.occur_in(&words_of(receipt), Reach::CommandLine)
    }

    /// The same, or anything that has the shape of a secret.
    pub fn may_be_in_receipt(&self, receipt: &Receipt) -> bool {
        self.occur_in_receipt(receipt) || !shapes::find(&words_of(receipt)).is_empty()
    }

    pub fn occur_in_results(&self, results: &Results) -> bool {
        self.occur_in(&results.encode(), Reach::Paths)
            || self.occur_in(&values_in(results), Reach::CommandLine)
    }

    /// The same, or anything that has the shape of a secret.
    pub fn may_be_in_results(&self, results: &Results) -> bool {
        self.occur_in_results(results) || !shapes::find(&values_in(results)).is_empty()
    }

    pub fn mask(&self, text: &str) -> String {
        let mut spans = self.spans_in(text.as_bytes(), 0, &mut HashSet::new(), true);
        output::merge(&mut spans);
        String::from_utf8_lossy(&output::masked(text.as_bytes(), 0, &spans)).into_owned()
    }
}

/// The free text of a receipt.
fn words_of(receipt: &Receipt) -> Vec<u8> {
    let obstacle = receipt.obstacle.as_ref().map(|cause| cause.detail.to_string()).unwrap_or_default();
    let texts = [receipt.summary.as_str(), &obstacle].map(BString::from);
    bstr::join("\n", receipt.check.argv.iter().chain(&texts))
}

/// The text of results that comes from a run's values. The rest of a test's id comes from its source,
/// where a password such as `postgres` turns up by chance.
fn values_in(results: &Results) -> Vec<u8> {
    let parameters = results.tests.iter().filter_map(|test| Some(test.id.split_once_str("[")?.1.to_vec()));
    let names = results.dependencies.iter().filter_map(|dependency| match dependency {
        Dependency::Fact { name, .. } => Some(name.clone().into_bytes()),
        Dependency::Obstacle(cause) => Some(cause.detail.to_string().into_bytes()),
        _ => None,
    });
    bstr::join("\n", parameters.chain(names))
}

fn start_of(first: &[u8]) -> u32 {
    hash_of_window(first.iter().fold(0, |window, &byte| window << 8 | u64::from(byte)))
}

/// Stored in fingerprints, so it must not change. Only the last [`SHORTEST`] bytes count.
#[inline(always)]
fn hash_of_window(window: u64) -> u32 {
    ((window & ((1 << (8 * SHORTEST)) - 1)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32
}

fn digest_of(value: &[u8]) -> [u8; 16] {
    let hash = blake3::hash(value);
    std::array::from_fn(|at| hash.as_bytes()[at])
}
