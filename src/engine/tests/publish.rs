//! Signing and storing a runner's process.

use super::process::Process;
use crate::{
    engine::{
        seal::{InParts, seal},
        session::Session,
    },
    model::{Exit, Exposure, ObjectId, Outcome, OutputInfo, Receipt, StdinUse, Stream},
    store::{Record, Writer},
    workspace::secrets::Secrets,
};

/// `command` is the receipt of the command that started it, and `secrets` are that command's.
pub fn publish(
    session: &Session,
    writer: &Writer,
    process: &Process,
    command: &Receipt,
    secrets: &Secrets,
) -> anyhow::Result<ObjectId> {
    let results = &process.results;
    let mut output = session.store.output_writer()?;
    for report in &process.reports {
        output.write(Stream::Stdout, report.as_bytes())?;
        output.write(Stream::Stdout, b"\n")?;
    }
    let bytes = process.reports.iter().map(|report| report.len() as u64 + 1).sum();
    let having = |outcome| results.tests.iter().filter(|test| test.outcome == outcome).count();
    let counts = [(Outcome::Failed, "failed"), (Outcome::Passed, "passed"), (Outcome::Skipped, "skipped")];
    let counts =
        counts.into_iter().map(|(outcome, word)| (having(outcome), word)).filter(|(number, _)| *number > 0);
    let receipt = Receipt {
        check: process.check.clone(),
        started: process.started,
        duration_ms: process.duration_ms,
        environment: writer.put(&process.environment)?,
        executable: process.interpreter.clone(),
        observations: Vec::new(),
        watched: Vec::new(),
        stdin: StdinUse::Untouched,
        exit: Exit::Code((having(Outcome::Failed) > 0).into()),
        output: OutputInfo { id: writer.put_output(output)?, bytes, merged: false, terminal: false },
        summary: counts.map(|(number, word)| format!("{number} {word}")).collect::<Vec<_>>().join(", "),
        exposure: Exposure::None,
        obstacle: process.obstacle.clone(),
        results: Some(writer.put(results)?),
        suite: None,
        ..command.clone()
    };
    let are_exposed = secrets.occur_in_results(results) || secrets.occur_in_receipt(&receipt);
    let found = if are_exposed { secrets.found_in(&results.encode()) } else { <_>::default() };
    seal(session, writer, secrets, receipt, InParts { found, are_exposed })
}
