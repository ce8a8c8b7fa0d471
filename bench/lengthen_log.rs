//! Repeats a workspace's requests until its log has a given number, for `bench/history.py`.

use std::path::Path;

use anyhow::{bail, ensure};
use click::{
    model::{LogEvent, Time},
    store::Store,
};

/// The copies are dated this far apart, and end at the present.
const STEP_MS: u64 = 15_000;

fn main() -> anyhow::Result<()> {
    let [_, root, length] = &std::env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: lengthen-log WORKSPACE REQUESTS");
    };
    let store = Store::open(Path::new(root));
    let mut requests = store.log().map(|read| Ok(read?.1)).collect::<anyhow::Result<Vec<_>>>()?;
    requests.retain(|entry| matches!(entry.event, LogEvent::Request(_)));
    ensure!(!requests.is_empty(), "the log has no request to repeat");

    let missing = length.parse::<u64>()?.saturating_sub(requests.len() as u64);
    let (writer, now) = (store.writer()?, Time::now());
    for (left, entry) in (0..missing).rev().zip(requests.iter().rev().cycle()) {
        let time = Time(now.0.saturating_sub(left * STEP_MS));
        writer.append_at(Some(time), &entry.agent, entry.event.clone())?;
    }
    Ok(())
}
