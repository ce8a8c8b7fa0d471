//! The end of a turn: the contract is fulfilled, or the agent is sent back to its checks.

use super::{Hook, fulfilment, ledger::Ledger, prompt, tell_user, text, watch};
use crate::{
    model::{contract::ContractStep, hook::Verdict, text::Inert},
    workspace::Workspace,
};

/// An agent that cannot make a check pass must be able to stop and say so.
const MAX_SENT_BACK: u32 = 3;

pub fn stopping(hook: &Hook, ledger: &mut Ledger, scheduled: &[String]) -> anyhow::Result<Verdict> {
    prompt::set_scheduled(ledger, hook.event, scheduled);
    ledger.confirm_approval();
    let notice = watch::abandon_calls(ledger, hook.event)?;
    watch::forgive_undone(ledger)?;
    // The agent has to stop for the user to answer, and the contract belongs right above that answer.
    let asks = ledger.state.staged.as_ref().is_some_and(|staged| staged.turn == hook.event.turn);
    let settled = if asks { Verdict::default() } else { settle(ledger)? };
    let proposal =
        if settled.refusal.is_none() { ledger.show_staged_again(hook.event) } else { Verdict::default() };
    Ok(notice.and(settled).and(proposal))
}

fn settle(ledger: &mut Ledger) -> anyhow::Result<Verdict> {
    let (root, breached) = (ledger.root, ledger.state.breached_paths());
    let Some(approved) = &mut ledger.state.approved else { return Ok(Verdict::default()) };
    let id = text::short_id(&approved.contract);
    let checks = fulfilment::checks(&approved.contract, root).into_iter();
    let missing: Vec<_> = checks.filter_map(|(check, why)| Some((check, why?))).collect();
    if missing.is_empty() && breached.is_empty() {
        return fulfil(ledger, &id);
    }
    if approved.sent_back >= MAX_SENT_BACK {
        let checks = missing.iter().map(|(check, _)| format!("{} has not passed", text::check(check, root)));
        let strays =
            (!breached.is_empty()).then(|| format!("{} changed outside it", text::some_paths(&breached)));
        let causes = checks.chain(strays).collect::<Vec<_>>().join("; ");
        return Ok(tell_user(format!("Click: contract {id} is NOT fulfilled: {causes}.")));
    }
    approved.sent_back += 1;
    let mut lines = vec![format!("Click contract {id} is not fulfilled.")];
    lines.extend((!breached.is_empty()).then(|| text::breach(&breached)));
    if !missing.is_empty() {
        lines.push("These checks have not passed whole for the present files. Run each exactly so:".into());
    }
    lines.extend(
        missing
            .iter()
            .map(|(check, why)| format!("  {}\n    ({})", text::whole_run(check, root), Inert(why))),
    );
    lines.push("If you cannot finish, tell the user why.".into());
    Ok(Verdict::refuse(lines.join("\n")))
}

fn fulfil(ledger: &mut Ledger, id: &str) -> anyhow::Result<Verdict> {
    let tree = Workspace::open(ledger.root)?.snapshot()?.tree;
    let Some(approved) = &mut ledger.state.approved else { return Ok(Verdict::default()) };
    // An agent that stops to ask a question before its first edit keeps its contract.
    let unchanged = approved.tree == Some(tree);
    if unchanged && std::mem::replace(&mut approved.fulfilled_unchanged, true) {
        return Ok(Verdict::default());
    }
    ledger.log(ledger.current(), ContractStep::Fulfilled { tree });
    if !unchanged {
        ledger.close_as_fulfilled();
    }
    let sequel = if unchanged {
        "Nothing has changed yet, so it stays in force."
    } else {
        "More changes need a new contract."
    };
    Ok(tell_user(format!("Click: contract {id} is fulfilled: every check has passed whole. {sequel}")))
}
