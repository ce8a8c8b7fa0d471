//! The prompts with which the user approves, cancels and leaves, and those that only look so.

use super::{
    Hook, caller, commands,
    ledger::Ledger,
    order::Order,
    state::{Scheduled, Staged},
    tell_both, tell_user, text,
    transcript::PromptRow,
    watch,
};
use crate::{
    model::{
        contract::ContractStep,
        hook::{Call, Event, Moment, Tool, Verdict},
    },
    settings::Mode,
    store::Record,
};

/// `is_new` says that this conversation has not heard of Guarded mode yet.
pub fn submitted(hook: &Hook, prompt: &str, is_new: bool) -> anyhow::Result<Verdict> {
    let (event, order) = (hook.event, Order::read(prompt));
    let answered = hook.with_ledger(|ledger| {
        if let Some(approved) = &mut ledger.state.approved {
            approved.sent_back = 0;
        }
        let notice = watch::abandon_calls(ledger, event)?;
        let verdict = match order.as_ref().map(|order| (order, impostor(ledger, event, order))) {
            None if is_new => {
                Verdict::tell_agent(text::briefing(&ledger.state, ledger.root)).and(ledger.show_staged(event))
            }
            None => ledger.show_staged(event),
            Some((_, Some(why))) => decline(ledger, prompt, why),
            Some((Order::Approve(id), None)) => approve(ledger, event, id.as_deref())?,
            Some((Order::Cancel | Order::Leave(_), None)) => return Ok(None),
        };
        Ok(Some(notice.and(verdict)))
    });
    // The user can cancel and leave even when the state cannot be read.
    match (answered, order) {
        (Ok(Some(verdict)), _) => Ok(verdict),
        (Err(error), order) if matches!(order, None | Some(Order::Approve(_))) || sender(event).is_some() => {
            Err(error)
        }
        (_, Some(Order::Leave(mode))) => {
            hook.home.set_mode(hook.root, mode.parse::<Mode>().map_err(anyhow::Error::msg)?)?;
            commands::mode_changed(hook.home, hook.root);
            Ok(tell_both(format!("Click has left Guarded mode: this workspace's mode is now {mode}.")))
        }
        _ => {
            let cancelled = commands::cancellation(&Ledger::cancel(hook.home, hook.root, &event.agent())?);
            Ok(tell_both(format!("Click: {cancelled}")))
        }
    }
}

/// Who sent this prompt, if it plainly was not the user.
fn sender(event: &Event) -> Option<&'static str> {
    if event.subagent.is_some() {
        return Some("it came from a subagent");
    }
    caller::is_under_a_tool_call().then_some("it came from a program that an agent started")
}

fn impostor(ledger: &mut Ledger, event: &Event, order: &Order) -> Option<&'static str> {
    let scheduled = &mut ledger.state.scheduled;
    let matches = |it: &Scheduled| it.session == event.session && it.order == *order;
    let was_scheduled = scheduled.iter().any(matches);
    scheduled.retain(|it| it.accepted || !matches(it));
    sender(event).or(was_scheduled.then_some("the agent had scheduled a prompt with that text"))
}

fn approve(ledger: &mut Ledger, event: &Event, id: Option<&str>) -> anyhow::Result<Verdict> {
    let Some(Staged { contract, turn, by_user, shown_in }) = &ledger.state.staged else {
        let nothing = "Click: no contract is staged, so nothing was approved.";
        return Ok(tell_user(nothing.into())
            .and(Verdict::tell_agent(format!("{nothing} {}", text::briefing(&ledger.state, ledger.root)))));
    };
    let refusal = if id.is_some_and(|id| !contract.object_id().to_string().starts_with(id)) {
        Some("the staged contract has another id")
    } else if turn.is_some() && *turn == event.turn {
        Some("it came in the turn that staged the contract")
    } else if !(*by_user || shown_in.contains(&event.session) || (id.is_some() && !shown_in.is_empty())) {
        Some("Click had not yet shown this contract in this conversation")
    } else {
        None
    };
    if let Some(why) = refusal {
        return Ok(decline(ledger, "approve", why).and(ledger.show_staged_again(event)));
    }
    let contract = ledger.approve("prompt", PromptRow::expected(event))?;
    let confirmation = format!("Click: contract {} is approved.", text::short_id(&contract));
    Ok(Verdict::tell_agent(text::briefing(&ledger.state, ledger.root)).and(tell_user(confirmation)))
}

fn decline(ledger: &Ledger, prompt: &str, why: &str) -> Verdict {
    let action = prompt.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(80).collect();
    let staged = ledger.state.staged.as_ref().map(|staged| staged.contract.object_id());
    ledger.log(staged.or(ledger.current()), ContractStep::Denied { action, cause: why.to_owned() });
    let text = format!("Click did not take this prompt as the user's decision: {why}.");
    let for_user =
        format!("{text} `click contract approve` and `click contract cancel` work in your own terminal.");
    Verdict::tell_agent(format!("{text} Nothing has changed. End your turn and wait for the user."))
        .and(tell_user(for_user))
}

/// Remembers an order that the model tries to schedule, before or after the call.
pub fn note_scheduled(ledger: &mut Ledger, event: &Event, call: &Call) {
    if let Tool::Schedule { prompt } = &call.tool
        && let Some(order) = Order::read(prompt)
    {
        let accepted = matches!(event.moment, Moment::AfterTool(..));
        let scheduled = Scheduled { session: event.session.clone(), order, accepted };
        if !ledger.state.scheduled.contains(&scheduled) {
            ledger.state.scheduled.push(scheduled);
        }
    }
}

/// Takes the host's own list of what is scheduled in this conversation.
pub fn set_scheduled(ledger: &mut Ledger, event: &Event, prompts: &[String]) {
    let scheduled = &mut ledger.state.scheduled;
    scheduled.retain(|it| !it.accepted || it.session != event.session);
    let orders = prompts.iter().filter_map(|prompt| Order::read(prompt));
    scheduled.extend(orders.map(|order| Scheduled { session: event.session.clone(), order, accepted: true }));
}
