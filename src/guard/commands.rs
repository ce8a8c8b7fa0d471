//! `click contract`: staging from anywhere, and the steps that are the user's alone.

use std::{fmt, path::Path};

use anyhow::{Context, bail, ensure};
use serde::Serialize;

use super::{
    caller, fulfilment,
    ledger::{Ledger, STAGED},
    order::is_id,
    state,
    terms::Draft,
    text, watch,
};
use crate::{
    model::{
        LogEvent, ObjectId,
        contract::{Contract, ContractEvent, ContractStep},
        text::Inert,
    },
    settings::{Home, Mode},
    store::{Record, Store},
};

/// The name that the log gives to whoever changes the mode.
const USER: &str = "user";

/// Leaves a contract in `.click`, the one place that a sandbox lets it write, for a hook to take up.
pub fn stage(home: &Home, root: &Path, agent: &str, draft: Draft) -> anyhow::Result<String> {
    let cwd = std::env::current_dir().context("cannot read the current folder")?;
    let contract = draft.into_contract(root, &cwd).context("nothing was staged")?;
    let store = Store::open(root);
    let stored = store.writer().and_then(|writer| {
        let id = writer.put(&contract)?;
        writer.pin(STAGED, Some(id))?;
        writer.append(
            agent,
            LogEvent::Contract(ContractEvent { contract: Some(id), step: ContractStep::Staged }),
        )
    });
    stored
        .context("cannot stage a contract without writing to .click; the user can run this same command")?;

    let mut lines = vec![text::proposal(&contract, root)];
    if caller::is_agent(home) {
        lines.push(format!("Agent: {}", text::WAIT));
    } else {
        // If the home cannot be written, a hook takes the contract up and shows it.
        let _ = Ledger::with(home, root, agent, |ledger| {
            ledger.adopt_staged();
            ledger.state.staged.iter_mut().for_each(|staged| staged.by_user = staged.contract == contract);
            Ok(())
        });
    }
    lines.extend(not_enforced(home, root));
    Ok(lines.join("\n"))
}

fn not_enforced(home: &Home, root: &Path) -> Option<String> {
    let mode = home.mode(root).ok().filter(|mode| *mode != Mode::Guarded)?;
    Some(format!("The mode is {mode}, so no contract is enforced until the user runs `click mode guarded`."))
}

pub fn approve(home: &Home, root: &Path, user: &str, id: Option<&str>) -> anyhow::Result<String> {
    ensure!(!caller::is_agent(home), caller::only_the_user("approve a contract"));
    ensure!(
        id.is_none_or(is_id),
        "{:?} is not a contract's id: give 4 to 64 hex digits",
        id.unwrap_or_default()
    );
    let contract = Ledger::with(home, root, user, |ledger| {
        ledger.adopt_staged();
        let staged = ledger.state.staged.as_ref().context("no contract is staged")?;
        let proposal = text::proposal(&staged.contract, root);
        match id {
            Some(id) if !staged.contract.object_id().to_string().starts_with(&id.to_ascii_lowercase()) => {
                bail!("{id} is not the staged contract, so nothing was approved\n{proposal}")
            }
            None if !staged.by_user && staged.shown_in.is_empty() => {
                bail!(
                    "Click has not shown you this contract yet: read it, then approve it by its id\n{proposal}"
                )
            }
            _ => ledger.approve("terminal", None),
        }
    })?;
    let approved = format!("Click contract {} is approved", text::short_id(&contract));
    Ok([approved, text::terms(&contract, root)]
        .into_iter()
        .chain(not_enforced(home, root))
        .collect::<Vec<_>>()
        .join("\n"))
}

pub fn cancel(home: &Home, root: &Path, user: &str) -> anyhow::Result<String> {
    ensure!(!caller::is_agent(home), caller::only_the_user("cancel a contract"));
    Ok(cancellation(&Ledger::cancel(home, root, user)?))
}

pub(super) fn cancellation(ids: &[ObjectId]) -> String {
    match ids.iter().map(ObjectId::short).collect::<Vec<_>>().join(" and ") {
        none if none.is_empty() => "No contract was staged or in force. Changes need a new one.".to_owned(),
        ids => {
            format!("Cancelled contract {ids}. No file was reverted, and more changes need a new contract.")
        }
    }
}

/// Ends the contract of a workspace that is no longer guarded, so that it does not revive later.
pub fn mode_changed(home: &Home, root: &Path) {
    if state::folder(home, root).exists()
        && not_enforced(home, root).is_some()
        && let Err(error) = Ledger::cancel(home, root, USER)
    {
        tracing::warn!("the contract was not ended: {error:#}");
    }
}

/// Its fields are those of `click contract show --json`.
#[derive(Serialize)]
pub struct Status {
    mode: &'static str,
    /// The contract in force, then the staged one. If there is neither, the last that ended.
    contracts: Vec<Shown>,
    /// Changes outside the boundary that block further work.
    breaches: Vec<String>,
    #[serde(skip)]
    note: Option<String>,
}

#[derive(Serialize)]
struct Shown {
    id: String,
    /// `staged`, `approved`, `breached`, `fulfilled` or `cancelled`.
    state: &'static str,
    goal: String,
    allow: Vec<String>,
    deny: Vec<String>,
    keep: Vec<String>,
    checks: Vec<String>,
    /// Of a contract in force, the checks that have not passed whole for the present tree.
    missing: Vec<Missing>,
    #[serde(skip)]
    text: String,
}

#[derive(Serialize)]
struct Missing {
    check: String,
    why: String,
    command: String,
}

impl Shown {
    fn new(contract: &Contract, root: &Path, state: &'static str, missing: Vec<Missing>) -> Self {
        let Contract { goal, allow, deny, keep, checks, .. } = contract.clone();
        let text = match state {
            "staged" => text::proposal(contract, root),
            _ => format!(
                "Click contract {} is {state}\n{}",
                text::short_id(contract),
                text::terms(contract, root)
            ),
        };
        let checks = checks.iter().map(|check| text::check(check, root)).collect();
        Self { id: contract.object_id().to_string(), state, goal, allow, deny, keep, checks, missing, text }
    }
}

/// Changes nothing, so that it works inside a sandbox.
pub fn status(home: &Home, root: &Path) -> anyhow::Result<Status> {
    let read = Ledger::read(home, root, USER).and_then(|mut ledger| {
        ledger.adopt_staged();
        watch::forgive_undone(&mut ledger)?;
        Ok(ledger.state)
    });
    let state = read.map_err(|error| anyhow::Error::msg(text::trouble(&error)))?;
    let breaches = state.breached_paths();
    let mut contracts = Vec::new();
    if let Some(approved) = &state.approved {
        let missing = fulfilment::checks(&approved.contract, root).into_iter().filter_map(|(check, why)| {
            Some(Missing {
                why: why?,
                check: text::check(check, root),
                command: text::whole_run(check, root),
            })
        });
        let missing: Vec<_> = missing.collect();
        let name = match (breaches.is_empty(), missing.is_empty()) {
            (false, _) => "breached",
            (true, true) => "fulfilled",
            (true, false) => "approved",
        };
        contracts.push(Shown::new(&approved.contract, root, name, missing));
    }
    contracts.extend(state.staged.map(|staged| Shown::new(&staged.contract, root, "staged", Vec::new())));
    if let Some(ended) = state.ended.filter(|_| contracts.is_empty()) {
        let name = if ended.fulfilled { "fulfilled" } else { "cancelled" };
        contracts.push(Shown::new(&ended.contract, root, name, Vec::new()));
    }
    Ok(Status { mode: home.mode(root)?.name(), contracts, breaches, note: not_enforced(home, root) })
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.contracts.is_empty() {
            writeln!(f, "No contract. An agent stages one with {}.", text::how_to_stage())?;
        }
        for contract in &self.contracts {
            writeln!(f, "{}", contract.text)?;
            for Missing { check, why, command } in &contract.missing {
                writeln!(f, "Missing: {check} ({})\n  {command}", Inert(why))?;
            }
        }
        if !self.breaches.is_empty() {
            writeln!(f, "{}", text::breach(&self.breaches))?;
        }
        self.note.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}
