//! Marking what a receipt would give away, and then signing and publishing it.

use std::collections::HashSet;

use anyhow::anyhow;

use super::session::Session;
use crate::{
    model::{Exposure, ObjectId, Receipt, Signed},
    store::{Fingerprint, Record, Writer},
    workspace::secrets::Secrets,
};

/// The secrets in the objects that a receipt names, other than its output.
pub struct InParts {
    pub found: HashSet<Fingerprint>,
    /// They are where no mask can hide them.
    pub are_exposed: bool,
}

pub fn seal(
    session: &Session,
    writer: &Writer,
    secrets: &Secrets,
    mut receipt: Receipt,
    in_parts: InParts,
) -> anyhow::Result<ObjectId> {
    let key = session.key.as_ref().map_err(|why| anyhow!("{why}"))?;
    let in_output = secrets.found_in_output(&session.store, receipt.output.id)?;
    if in_parts.are_exposed || secrets.occur_in_receipt(&receipt) {
        receipt.exposure = Exposure::Receipt;
    } else if !in_output.is_empty() {
        receipt.exposure = Exposure::Output;
    }
    let in_receipt = secrets.found_in(&receipt.encode());
    let found = in_output.into_iter().chain(in_parts.found).chain(in_receipt).collect();
    let receipt = Signed::new(receipt, key);
    writer.put_masks(receipt.object_id(), &found)?;
    writer.publish(&receipt)
}
