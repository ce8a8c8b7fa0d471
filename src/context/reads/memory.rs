//! What one agent has been given of one file.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{text_file::TextFile, transcript::shows};
use crate::{model::Digest, settings::TranscriptPlace};

const MAX_DELIVERIES: usize = 64;
const MAX_REFUSALS: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// The content that `deliveries` are lines of.
    content: Option<Digest>,
    deliveries: Vec<Delivery>,
    /// The agent has had the outline, or has chosen the whole file.
    pub outline_settled: bool,
    refusals: Vec<Refusal>,
}

#[derive(Serialize, Deserialize)]
pub struct Delivery {
    pub lines: Range<usize>,
    pub numbered: bool,
    /// The lines count only if the transcript has them, from here on.
    pub unconfirmed: Option<TranscriptPlace>,
}

#[derive(Serialize, Deserialize)]
pub struct Refusal {
    pub call: Digest,
    /// What the log counts as saved by it.
    pub saved_bytes: u64,
}

impl Memory {
    pub fn record(&mut self, file: &TextFile, delivery: Delivery) {
        if self.content.replace(file.digest) != Some(file.digest) {
            self.deliveries.clear();
        }
        self.outline_settled |= delivery.lines == (0..file.line_count());
        push_capped(&mut self.deliveries, delivery, MAX_DELIVERIES);
    }

    /// Whether the model has all these lines of the file as it is now.
    pub fn holds(&mut self, file: &TextFile, wanted: &Range<usize>) -> bool {
        if self.content != Some(file.digest) || wanted.is_empty() {
            return false;
        }
        // Transcripts are read only where the answer hangs on them.
        'search: while let Some(chain) = self.chain(wanted) {
            for at in chain {
                let delivery = &mut self.deliveries[at];
                let Some(place) = delivery.unconfirmed.take() else { continue };
                if !file.printed(&delivery.lines, delivery.numbered).is_some_and(|text| shows(&place, &text))
                {
                    self.deliveries.remove(at);
                    continue 'search;
                }
            }
            return true;
        }
        false
    }

    /// The fewest deliveries that together cover the range.
    fn chain(&self, wanted: &Range<usize>) -> Option<Vec<usize>> {
        let (mut chain, mut next) = (Vec::new(), wanted.start);
        while next < wanted.end {
            let covering =
                self.deliveries.iter().enumerate().filter(|(_, given)| given.lines.contains(&next));
            let (at, furthest) = covering.max_by_key(|(_, given)| given.lines.end)?;
            chain.push(at);
            next = furthest.lines.end;
        }
        Some(chain)
    }

    pub fn refuse(&mut self, refusal: Refusal) {
        push_capped(&mut self.refusals, refusal, MAX_REFUSALS);
    }

    /// The refusal that this call repeats, which is then spent.
    pub fn take_refusal(&mut self, call: Digest) -> Option<Refusal> {
        let at = self.refusals.iter().position(|refusal| refusal.call == call)?;
        Some(self.refusals.remove(at))
    }
}

fn push_capped<T>(list: &mut Vec<T>, item: T, cap: usize) {
    if list.len() >= cap {
        list.remove(0);
    }
    list.push(item);
}
