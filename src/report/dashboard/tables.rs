//! The page's smaller lists: commands, losses, tests, contracts and helps.

use bytesize::ByteSize;

use super::{
    embed::line,
    losses::{self, Loss},
    summary::{Amount, Helps, Stage, Summary, saturated, signed_duration},
    tests::{self, Flaky, Slow},
    top::Top,
};
use crate::{
    model::contract::Contract,
    report::text::{command_line, count, grouped, local, some_of},
    store::Store,
    workspace::secrets::Secrets,
};

pub struct Tables {
    pub commands: Top<Command>,
    pub losses: Top<Loss>,
    pub slowest: Top<Slow>,
    pub flaky: Top<Flaky>,
    pub contracts: Top<ContractRow>,
    pub denied_without_contract: u64,
    pub helps: [Help; 4],
}

pub struct Command {
    pub line: String,
    pub requests: String,
    /// The style of each decision, with its number of requests.
    pub decisions: [(&'static str, u64); 3],
    pub saved: String,
}

pub struct ContractRow {
    pub id: String,
    pub goal: String,
    pub allow: String,
    pub state: &'static str,
    pub since: String,
    pub denials: u64,
    pub breaches: u64,
}

pub struct Help {
    pub title: &'static str,
    pub figure: String,
    pub note: String,
}

impl Tables {
    pub fn of(summary: &Summary, store: &Store, secrets: &Secrets) -> Self {
        Self {
            commands: commands(summary, secrets),
            losses: losses::of(summary, store, secrets),
            slowest: tests::slowest(summary, store, secrets),
            flaky: tests::flaky(summary, store, secrets),
            contracts: contracts(summary, store, secrets),
            denied_without_contract: summary.denied_without_contract,
            helps: helps(&summary.helps),
        }
    }
}

fn commands(summary: &Summary, secrets: &Secrets) -> Top<Command> {
    Top::of(
        summary.checks.iter().map(|(check, it)| (check, &it.sums)),
        8,
        |(check, sums)| (sums.saved_ms, sums.requests(), &check.argv, &check.folder),
        |(check, sums)| Command {
            line: line(secrets, command_line(check), 200),
            requests: grouped(sums.requests()),
            decisions: [("reused", sums.reused), ("partial", sums.partial), ("ran", sums.ran)],
            saved: signed_duration(sums.saved_ms),
        },
    )
}

fn contracts(summary: &Summary, store: &Store, secrets: &Secrets) -> Top<ContractRow> {
    Top::of(
        &summary.contracts,
        50,
        |(id, progress)| (progress.latest, id),
        |(id, progress)| {
            let contract = store.get::<Contract>(*id);
            ContractRow {
                id: id.short(),
                goal: contract
                    .as_ref()
                    .map_or_else(ToString::to_string, |contract| line(secrets, &contract.goal, 400)),
                allow: contract
                    .map(|contract| line(secrets, some_of(&contract.allow, 6), 400))
                    .unwrap_or_default(),
                state: match progress.latest {
                    // A workspace has one contract staged and one in force, at most.
                    Some((time, stage @ (Stage::Staged | Stage::Approved)))
                        if Some(&time) < summary.last_reached.get(&stage) =>
                    {
                        "replaced"
                    }
                    Some((_, Stage::Staged)) => "staged",
                    Some((_, Stage::Approved)) => "approved",
                    Some((_, Stage::Fulfilled)) => "fulfilled",
                    Some((_, Stage::Cancelled)) => "cancelled",
                    None => "unknown",
                },
                since: progress.latest.map(|(time, _)| local(time)).unwrap_or_default(),
                denials: progress.denials,
                breaches: progress.breaches,
            }
        },
    )
}

fn helps(helps: &Helps) -> [Help; 4] {
    let size = |bytes: Amount| ByteSize(saturated(bytes)).display().si();
    let help = |title, number, note| Help {
        title,
        figure: grouped(number),
        note: if number == 0 { "None yet".to_owned() } else { note },
    };
    let kept_out = size(helps.refused_bytes.saturating_sub(helps.repeated_bytes));
    let overridden = grouped(helps.reads_repeated);
    [
        help(
            "Reads refused",
            helps.reads_refused,
            format!("{kept_out} not sent again; {overridden} overridden"),
        ),
        help(
            "Outlines given",
            helps.outlines,
            format!("{} shorter than the files", size(helps.outline_saved_bytes)),
        ),
        help("Suites narrowed", helps.suites_narrowed, count(helps.files_skipped, "test file") + " skipped"),
        help(
            "New errors caught",
            helps.new_errors,
            format!("after {}", count(helps.edits_with_errors, "edit")),
        ),
    ]
}
