//! A contract's steps from staged to ended, each made under the lock and entered in the log.

use std::path::Path;

use anyhow::Context;

use super::{
    boundary::{Boundary, is_allowed},
    protected::Protected,
    state::{self, Approved, Ended, Staged, State},
    tell_user, terms, text,
    transcript::PromptRow,
};
use crate::{
    model::{
        LogEvent, ObjectId, Signed, Time,
        contract::{Approval, Contract, ContractEvent, ContractStep},
        hook::{Event, Verdict},
    },
    settings::{Home, write_atomically},
    store::{Record, Store},
    workspace::Workspace,
};

/// The name under which `click contract stage` leaves a contract in `.click`.
pub const STAGED: &str = "staged-contract";

pub struct Ledger<'a> {
    pub home: &'a Home,
    pub root: &'a Path,
    agent: &'a str,
    pub state: State,
}

impl<'a> Ledger<'a> {
    /// A view whose changes are not kept. It needs no write access.
    pub fn read(home: &'a Home, root: &'a Path, agent: &'a str) -> anyhow::Result<Self> {
        Ok(Self { home, root, agent, state: State::read(home, root)? })
    }

    /// Keeps what `work` changes, unless it fails.
    pub fn with<T>(
        home: &'a Home,
        root: &'a Path,
        agent: &'a str,
        work: impl FnOnce(&mut Self) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let _lock = state::lock(home, root)?;
        let mut ledger = Self::read(home, root, agent)?;
        let before = ledger.state.clone();
        let outcome = work(&mut ledger)?;
        if ledger.state != before {
            ledger.save()?;
        }
        Ok(outcome)
    }

    /// Ends every contract and forgives every breach, even if the state cannot be read. Returns
    /// the contracts that it ended.
    pub fn cancel(home: &'a Home, root: &'a Path, agent: &'a str) -> anyhow::Result<Vec<ObjectId>> {
        let _lock = state::lock(home, root)?;
        let mut ledger = Self { home, root, agent, state: State::read(home, root).unwrap_or_default() };
        ledger.adopt_staged();
        let State { staged, approved, ended, adopted, scheduled, .. } = std::mem::take(&mut ledger.state);
        let contracts: Vec<_> =
            approved.map(|it| it.contract).into_iter().chain(staged.map(|it| it.contract)).collect();
        let ids: Vec<_> = contracts.iter().map(Record::object_id).collect();
        ids.iter().for_each(|&id| ledger.log(Some(id), ContractStep::Cancelled));
        let cancelled = |contract| Ended { contract, fulfilled: false };
        let ended = contracts.into_iter().next().map(cancelled).or(ended);
        ledger.state = State { adopted, ended, scheduled, ..State::default() };
        let folder = state::folder(home, root);
        let _ = std::fs::remove_dir_all(&folder).or_else(|_| std::fs::remove_file(&folder));
        ledger.save()?;
        Ok(ids)
    }

    fn save(&self) -> anyhow::Result<()> {
        let file = state::file(self.home, self.root);
        write_atomically(&file, serde_json::to_vec(&self.state)?)
            .with_context(|| format!("cannot write {}", file.display()))
    }

    pub fn protected(&self) -> Protected {
        Protected::new(self.home, self.root)
    }

    pub fn boundary(&self) -> anyhow::Result<Boundary> {
        self.state.approved.as_ref().map_or_else(|| Ok(Boundary::default()), |it| Boundary::of(&it.contract))
    }

    /// The trees that calls are compared with, kept apart from `.click`, which a script can delete.
    pub fn baselines(&self) -> Store {
        Store::open(&state::folder(self.home, self.root))
    }

    /// The contract in force, else the staged one.
    pub fn current(&self) -> Option<ObjectId> {
        let approved = self.state.approved.as_ref().map(|it| it.approval.body.contract);
        approved.or_else(|| self.state.staged.as_ref().map(|it| it.contract.object_id()))
    }

    pub fn log(&self, contract: Option<ObjectId>, step: ContractStep) {
        log(self.root, self.agent, ContractEvent { contract, step });
    }

    pub fn enter_turn(&mut self, event: &Event) {
        if event.subagent.is_none() && event.turn.is_some() {
            self.state.turn.clone_from(&event.turn);
        }
    }

    /// Takes up a newly staged contract. Anything could have written it, so it is checked again.
    pub fn adopt_staged(&mut self) {
        let store = Store::open(self.root);
        let Some(id) = store.pinned(STAGED).filter(|&id| Some(id) != self.state.adopted) else { return };
        let sound = |contract: &Contract| contract.object_id() == id && terms::validate(contract).is_ok();
        if let Some(contract) = store.get(id).ok().filter(sound) {
            let turn = self.state.turn.clone();
            self.state.staged = Some(Staged { contract, turn, by_user: false, shown_in: <_>::default() });
            self.state.adopted = Some(id);
        }
    }

    /// Puts the staged contract before the user, once in each conversation.
    pub fn show_staged(&mut self, event: &Event) -> Verdict {
        // What a subagent's hook says may not reach the user's screen.
        let staged = self.state.staged.as_mut().filter(|_| event.subagent.is_none());
        let Some(staged) = staged.filter(|staged| !staged.shown_in.contains(&event.session)) else {
            return Verdict::default();
        };
        staged.shown_in.insert(event.session.clone());
        tell_user(text::proposal(&staged.contract, self.root))
    }

    pub fn show_staged_again(&mut self, event: &Event) -> Verdict {
        if let Some(staged) = &mut self.state.staged {
            staged.shown_in.remove(&event.session);
        }
        self.show_staged(event)
    }

    /// Signs the staged contract, which replaces the one in force and forgives the breaches that it covers.
    pub fn approve(&mut self, through: &str, unconfirmed: Option<PromptRow>) -> anyhow::Result<Contract> {
        let Staged { contract, .. } = self.state.staged.take().context("no contract is staged")?;
        let id = contract.object_id();
        let body = Approval { contract: id, time: Time::now(), through: through.to_owned() };
        let approval = Signed::new(body, &self.home.signing_key()?);
        let (boundary, protected) = (Boundary::of(&contract)?, self.protected());
        for breach in &mut self.state.breaches {
            breach.paths.retain(|path| !is_allowed(path, self.root, &boundary, &protected));
        }
        self.state.breaches.retain(|breach| !breach.paths.is_empty());
        let present_tree = || Some(Workspace::open(self.root).ok()?.snapshot().ok()?.tree);
        let tree = self.state.approved.as_ref().map_or_else(present_tree, |earlier| earlier.tree);

        let store = Store::open(self.root);
        let logged = store.writer().and_then(|writer| {
            writer.put(&contract)?;
            let step = ContractStep::Approved { approval: writer.put(&approval)? };
            writer.append(self.agent, LogEvent::Contract(ContractEvent { contract: Some(id), step }))
        });
        trace(logged);
        self.state.approved = Some(Approved {
            contract: contract.clone(),
            approval,
            unconfirmed,
            tree,
            fulfilled_unchanged: false,
            sent_back: 0,
        });
        self.drop_baselines();
        Ok(contract)
    }

    /// Takes back an approval that the transcript shows was not the user's.
    pub fn confirm_approval(&mut self) {
        let Some(approved) = &mut self.state.approved else { return };
        match approved.unconfirmed.as_ref().and_then(PromptRow::is_the_users) {
            None => {}
            Some(true) => approved.unconfirmed = None,
            Some(false) => {
                let (contract, turn) = (approved.contract.clone(), self.state.turn.clone());
                let (action, cause) = ("approve".into(), "the prompt did not come from the user".into());
                self.log(self.current(), ContractStep::Denied { action, cause });
                self.state.approved = None;
                self.state.staged.get_or_insert(Staged {
                    contract,
                    turn,
                    by_user: false,
                    shown_in: <_>::default(),
                });
            }
        }
    }

    pub fn close_as_fulfilled(&mut self) {
        let ended = |it: Approved| Ended { contract: it.contract, fulfilled: true };
        self.state.ended = self.state.approved.take().map(ended);
        self.drop_baselines();
    }

    fn drop_baselines(&self) {
        if self.state.calls.is_empty() && self.state.breaches.is_empty() {
            let _ = std::fs::remove_dir_all(self.baselines().dir());
        }
    }
}

/// The log is history and decides nothing, so a store that cannot be written changes no verdict.
pub fn log(root: &Path, agent: &str, event: ContractEvent) {
    trace(Store::open(root).writer().and_then(|writer| writer.append(agent, LogEvent::Contract(event))));
}

fn trace(logged: anyhow::Result<ObjectId>) {
    if let Err(error) = logged {
        tracing::warn!("a contract's step was not logged: {error:#}");
    }
}
