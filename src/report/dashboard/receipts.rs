//! The newest receipts, with as much of their inputs and output as a page can carry.

use std::collections::{BTreeMap, HashSet};

use bstr::ByteSlice;
use bytesize::ByteSize;
use serde::Serialize;

use super::{
    Outputs,
    embed::{Budget, line},
};
use crate::{
    model::{Exposure, ObjectId, PublicKey, Receipt, Signed},
    report::receipt::{self, Observed},
    store::Store,
    workspace::secrets::Secrets,
};

const MOST_RECEIPTS: usize = 300;
const MOST_BYTES: usize = 4_000_000;
/// Listed for one receipt, those in the workspace first.
const MOST_INPUTS: usize = 150;
const MOST_FAILED_TESTS: usize = 100;
/// A longer output keeps this much of its start, and twice as much of its end.
const HEAD_BYTES: usize = 8_000;
/// An output is verified whole before any of it is shown, which takes time. So does decoding.
const MOST_OUTPUT_BYTES_READ: u64 = 64 << 20;
const MOST_INPUTS_READ: usize = 500_000;

#[derive(Serialize)]
pub struct ReceiptDetail {
    /// Names and values, as `click show` has them.
    facts: Vec<(&'static str, String)>,
    /// The role, name and note of each.
    inputs: Vec<(&'static str, String, String)>,
    more_inputs: usize,
    /// For a runner's process, these stand in for the output.
    failed_tests: Option<Vec<String>>,
    more_failed_tests: usize,
    output: String,
    /// Why the output is not here, or not all of it.
    output_note: Option<String>,
}

/// Takes receipts in order until a budget is spent. Those that cannot be read are left out.
pub fn gather(
    store: &Store,
    trusted: &[PublicKey],
    secrets: &Secrets,
    outputs: Outputs,
    ids: &[ObjectId],
) -> BTreeMap<String, ReceiptDetail> {
    let mut reader = Reader {
        store,
        trusted,
        secrets,
        outputs,
        output_bytes_left: MOST_OUTPUT_BYTES_READ,
        inputs_read: 0,
    };
    let mut budget = Budget(MOST_BYTES);
    let mut seen = HashSet::new();
    let distinct = ids.iter().filter(|id| seen.insert(**id)).take(MOST_RECEIPTS);
    let details = distinct.filter_map(|id| Some((id.short(), reader.detail(*id)?)));
    details.take_while(|detail| budget.admits(detail)).collect()
}

struct Reader<'a> {
    store: &'a Store,
    trusted: &'a [PublicKey],
    secrets: &'a Secrets,
    outputs: Outputs,
    output_bytes_left: u64,
    inputs_read: usize,
}

impl Reader<'_> {
    fn detail(&mut self, id: ObjectId) -> Option<ReceiptDetail> {
        if self.inputs_read > MOST_INPUTS_READ {
            return None;
        }
        let signed = self.store.get::<Signed<Receipt>>(id).ok()?;
        let observed = Observed::load(self.store, &signed.body);
        let facts = receipt::facts(&signed, &observed, self.trusted);
        let mut inputs = observed.as_ref().map(Observed::dependencies).unwrap_or_default();
        let all = inputs.len();
        inputs.truncate(MOST_INPUTS);
        self.inputs_read += all + observed.as_ref().map_or(0, |observed| observed.tests().len());
        let failed: Vec<_> = observed.iter().flat_map(Observed::failed_tests).collect();
        let listed = failed.iter().take(MOST_FAILED_TESTS).map(|id| line(self.secrets, id, 500));
        let is_searched = self.store.was_searched(id);
        let (output, output_note) =
            self.output(&signed.body, is_searched).unwrap_or_else(|why| (String::new(), Some(why)));
        let mut detail = ReceiptDetail {
            facts: facts.into_iter().map(|(name, value)| (name, line(self.secrets, value, 2_000))).collect(),
            more_inputs: all - inputs.len(),
            inputs: inputs
                .into_iter()
                .map(|input| {
                    (input.role, line(self.secrets, input.name, 500), line(self.secrets, input.note, 500))
                })
                .collect(),
            failed_tests: signed.body.results.map(|_| listed.collect()),
            more_failed_tests: failed.len().saturating_sub(MOST_FAILED_TESTS),
            output,
            output_note,
        };
        if !is_searched && signed.body.exposure == Exposure::Receipt {
            detail.inputs.clear();
            detail.more_inputs = all;
            detail.failed_tests.iter_mut().for_each(Vec::clear);
            detail.more_failed_tests = failed.len();
        }
        if !is_searched && signed.body.exposure != Exposure::None {
            detail.facts.retain(|(name, _)| *name != "Summary");
        }
        Some(detail)
    }

    fn output(&mut self, receipt: &Receipt, is_searched: bool) -> Result<(String, Option<String>), String> {
        if receipt.output.bytes == 0 || receipt.results.is_some() {
            return Ok((String::new(), None));
        } else if self.outputs == Outputs::None {
            return Err("It is left out. `click dashboard --out FILE --with-output` includes it.".into());
        }
        let may_show = is_searched || self.outputs == Outputs::All && receipt.exposure == Exposure::None;
        let exact = may_show.then_some(receipt.output.id);
        let id = match self.store.masked_copy(receipt.output.id) {
            Some(copy) => exact.filter(|&exact| self.store.open_verified(exact).is_ok()).unwrap_or(copy),
            None => exact.ok_or("It is left out, since the secrets of this run are not known.")?,
        };
        let size = ByteSize(receipt.output.bytes).display().si();
        let left = self.output_bytes_left.checked_sub(receipt.output.bytes);
        self.output_bytes_left = left.ok_or_else(|| format!("At {size} it is too long for this page."))?;

        let (mut head, mut tail, mut length) = (Vec::new(), Vec::new(), 0);
        let keep_ends = |_, bytes: &[u8]| {
            length += bytes.len();
            let (start, rest) = bytes.split_at(bytes.len().min(HEAD_BYTES - head.len()));
            head.extend(start);
            tail.extend(rest);
            tail.drain(..tail.len().saturating_sub(2 * HEAD_BYTES));
            Ok(())
        };
        let spans = self.secrets.spans_in_output(self.store, id);
        let read = spans.and_then(|spans| spans.read_masked(self.store, keep_ends));
        read.map_err(|error| format!("It cannot be read: {error}."))?.map_err(|error| error.to_string())?;
        if head.len() + tail.len() == length {
            return Ok((as_seen(&[head, tail].concat()), None));
        }
        let text = format!("{}\n\n[…]\n\n{}", as_seen(&head), as_seen(&tail));
        Ok((text, Some(format!("This is the start and the end of {size}."))))
    }
}

/// Output as a terminal would leave it: no escape codes, and the last state of a progress line.
fn as_seen(bytes: &[u8]) -> String {
    let text = bytes.to_str_lossy();
    let plain = |line: &str| {
        let line = anstream::adapter::strip_str(line).to_string();
        line.rsplit('\r').find(|part| !part.is_empty()).unwrap_or_default().to_owned()
    };
    text.split('\n').map(plain).collect::<Vec<_>>().join("\n")
}
