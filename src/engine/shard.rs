//! Spreading a suite over machines that cannot talk to each other.

use std::{collections::BTreeSet, fmt, str::FromStr};

use bstr::BString;

use crate::model::Digest;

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
        /// A larger suite is dealt out in this many piles, so that a new file moves few others.
        const PILES: usize = 16;
        let sorted = BTreeSet::from_iter(files);
        let mut piles = vec![Vec::new(); PILES];
        for (at, &file) in sorted.iter().enumerate() {
            let pile = if sorted.len() <= PILES { at } else { usize::from(Digest::of(file).0[0]) % PILES };
            piles[pile].push(file.clone());
        }
        piles.retain(|files| !files.is_empty());
        piles.into_iter().skip(self.number - 1).step_by(self.count).flatten().collect()
    }
}
