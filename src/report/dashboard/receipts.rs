//! The newest receipts, with as much of their inputs and output as a page can carry.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Write,
};

use bstr::ByteSlice;
use bytesize::ByteSize;
use indexmap::IndexSet;
use serde::Serialize;

use super::{
    Outputs,
    embed::{Budget, line, path},
    excerpt,
    tests::{Process, processes},
};
use crate::{
    engine,
    model::{Exposure, ObjectId, Outcome, PublicKey, Receipt, Signed, text::shortened},
    report::receipt::{self, Observed},
    store::Store,
    workspace::secrets::Secrets,
};

const MOST_RECEIPTS: usize = 300;
/// So that a long run of failures leaves room for the newest passes.
const MOST_FAILED_RECEIPTS: usize = 250;
const MOST_BYTES: usize = 4_000_000;
/// Listed for one receipt, those in the workspace first.
const MOST_INPUTS: usize = 150;
const MOST_FAILED_TESTS: usize = 100;
/// The failed tests of one receipt share this evenly.
const MESSAGE_BYTES: usize = 24_000;
const MOST_BYTES_OF_A_MESSAGE: usize = 2_000;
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
    /// The id and message of each.
    failed_tests: Vec<(String, String)>,
    more_failed_tests: usize,
    /// The files of all failed tests.
    failed_files: BTreeSet<String>,
    output: String,
    /// Why the output is not here, or not all of it.
    output_note: Option<String>,
}

/// Each list is newest first.
#[derive(Default)]
pub struct Wanted {
    pub failed: IndexSet<ObjectId>,
    pub others: IndexSet<ObjectId>,
}

/// Takes receipts, failures first, until a budget is spent. Those that cannot be read are left out.
pub fn gather(
    store: &Store,
    trusted: &[PublicKey],
    secrets: &Secrets,
    outputs: Outputs,
    wanted: &Wanted,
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
    let ids = wanted.failed.iter().take(MOST_FAILED_RECEIPTS).chain(&wanted.others).take(MOST_RECEIPTS);
    let details = ids.filter_map(|id| Some((id.short(), reader.detail(*id)?)));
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
        let (failed_tests, more_failed_tests, failed_files) =
            if signed.body.exit.passed() && signed.body.results.is_none() {
                <_>::default()
            } else {
                self.failed_tests(id)
            };
        let is_searched = self.store.was_searched(id);
        let (output, output_note) =
            self.output(&signed.body, is_searched).unwrap_or_else(|why| (String::new(), Some(why)));
        let mut detail = ReceiptDetail {
            facts: facts.into_iter().map(|(name, value)| (name, line(self.secrets, value, 2_000))).collect(),
            more_inputs: all - inputs.len(),
            inputs: inputs
                .into_iter()
                .map(|input| {
                    (input.role, path(self.secrets, input.name, 500), line(self.secrets, input.note, 500))
                })
                .collect(),
            failed_tests,
            more_failed_tests,
            failed_files,
            output,
            output_note,
        };
        if !is_searched && signed.body.exposure == Exposure::Receipt {
            detail.inputs.clear();
            detail.more_inputs = all;
        }
        if !is_searched && signed.body.exposure != Exposure::None {
            detail.facts.retain(|(name, _)| *name != "Summary");
        }
        Some(detail)
    }

    /// The first few with their messages, how many follow, and the files of all.
    fn failed_tests(&mut self, id: ObjectId) -> (Vec<(String, String)>, usize, BTreeSet<String>) {
        let (mut failed, mut files) = (Vec::new(), BTreeSet::new());
        for Process { id, receipt, results } in processes(self.store, id, |process| !process.exit.passed()) {
            self.inputs_read += results.tests.len();
            let reports = self.masked_output(&receipt, self.store.was_searched(id)).unwrap_or_default();
            let reports: Vec<_> = reports.lines().collect();
            for test in results.tests.into_iter().filter(|test| test.outcome == Outcome::Failed) {
                files.extend(results.files.get(test.file as usize).map(|file| path(self.secrets, file, 500)));
                let report = test.report.and_then(|line| reports.get(line as usize));
                failed.push((test.id, report.and_then(|report| engine::message_of(report))));
            }
        }
        let more = failed.len().saturating_sub(MOST_FAILED_TESTS);
        failed.truncate(MOST_FAILED_TESTS);
        let each = (MESSAGE_BYTES / failed.len().max(1)).min(MOST_BYTES_OF_A_MESSAGE);
        let shown = failed.into_iter().map(|(id, message)| {
            let message = self.secrets.mask(&excerpt::as_seen(message.unwrap_or_default().as_bytes()));
            (path(self.secrets, id, 500), shortened(message.trim(), each))
        });
        (shown.collect(), more, files)
    }

    fn output(&mut self, receipt: &Receipt, is_searched: bool) -> Result<(String, Option<String>), String> {
        // A runner's process has reports for the runner as its output, and none for people.
        if receipt.output.bytes == 0 || receipt.results.is_some() {
            return Ok((String::new(), None));
        }
        let (text, is_whole) =
            excerpt::of(&self.masked_output(receipt, is_searched)?, !receipt.exit.passed());
        let size = ByteSize(receipt.output.bytes).display().si();
        Ok((text, (!is_whole).then(|| format!("These are parts of {size}."))))
    }

    /// The error says why it is not shown.
    fn masked_output(&mut self, receipt: &Receipt, is_searched: bool) -> Result<Vec<u8>, String> {
        if self.outputs == Outputs::None {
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

        let mut output = Vec::new();
        let spans = self.secrets.spans_in_output(self.store, id);
        let read = spans.and_then(|spans| spans.read_masked(self.store, |_, bytes| output.write_all(bytes)));
        read.map_err(|error| format!("It cannot be read: {error}."))?.map_err(|error| error.to_string())?;
        Ok(output)
    }
}
