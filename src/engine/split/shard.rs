//! Spreading a suite over machines that cannot talk to each other.

use std::{collections::BTreeSet, fmt, str::FromStr};

use bstr::BString;

use super::plan::{Plan, portable_groups};
use crate::model::Reason;

/// One of `count` shares, numbered from 1.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |(number, count): (&str, &str)| {
            Some(Self { number: number.parse().ok()?, count: count.parse().ok()? })
        };
        let shard =
            text.split_once('/').and_then(parse).filter(|shard| (1..=shard.count).contains(&shard.number));
        shard.ok_or_else(|| "a shard is K/N with K from 1 to N, such as 2/4".into())
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl Shard {
    pub fn parts(self) -> (usize, usize) {
        (self.number, self.count)
    }

    pub fn is_first(self) -> bool {
        self.number == 1
    }

    /// Files are dealt out by the suite's names alone, so that the shares add up to all of it whatever
    /// receipts and notes each machine has.
    pub fn share(self, files: &[BString]) -> BTreeSet<BString> {
        let sorted = Vec::from_iter(BTreeSet::from_iter(files.iter().cloned()));
        portable_groups(&sorted).into_iter().skip(self.number - 1).step_by(self.count).flatten().collect()
    }

    /// A group runs wherever any of its files belongs.
    pub(super) fn select(self, units: &[BString], plan: &mut Plan) {
        let own = self.share(units);
        let is_others = |files: &Vec<BString>| !files.iter().any(|file| own.contains(file));
        let stale = plan.stale.extract_if(.., |stale| is_others(&stale.files)).map(|stale| stale.files);
        let settled = plan
            .settled
            .extract_if(.., |settled| is_others(&settled.group.files))
            .map(|settled| settled.group.files);
        plan.skipped.extend(stale.chain(settled).map(|files| (files, Reason::OtherShard.into())));
    }
}
