//! Whether a tool call may begin.

use std::{cell::LazyCell, path::Path};

use super::{
    Hook,
    boundary::Boundary,
    effects::{self, Effect},
    ledger::{self, Ledger},
    order::Order,
    paths, prompt,
    protected::Protected,
    temporary::Temporary,
    text, watch,
};
use crate::model::{
    contract::{ContractEvent, ContractStep},
    hook::{Call, Tool, Verdict},
    text::Inert,
};

/// Tools that change no file themselves. A subagent's calls come to the hook one by one.
const HARMLESS_TOOLS: &[&str] = &[
    "Agent",
    "AskUserQuestion",
    "EnterPlanMode",
    "ExitPlanMode",
    "Glob",
    "Grep",
    "LSP",
    "SendMessage",
    "Skill",
    "Task",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskStop",
    "TaskUpdate",
    "TodoWrite",
    "ToolSearch",
    "WebFetch",
    "WebSearch",
    "request_user_input",
    "update_plan",
    "view_image",
];

/// An unknown tool with one of these words in its name waits for a contract.
const CHANGING_WORDS: &[&str] = &[
    "apply", "create", "delete", "edit", "exec", "execute", "insert", "monitor", "move", "patch", "remove",
    "rename", "replace", "run", "shell", "update", "worktree", "write",
];

const MAX_LOGGED_CHARACTERS: usize = 200;

struct Denial {
    cause: String,
    next_step: String,
}

pub fn before(hook: &Hook, call: &Call) -> Verdict {
    let mut effects = effects_of(hook, &call.tool);
    if effects.is_empty() {
        return Verdict::default();
    }
    excuse_temporary_files(hook, &mut effects);
    let judged = hook.with_ledger(|ledger| {
        ledger.confirm_approval();
        prompt::note_scheduled(ledger, hook.event, call);
        watch::forgive_undone(ledger)?;
        let denial = judge(ledger, &effects)?;
        if denial.is_none() && !matches!(call.tool, Tool::Edit { .. }) {
            watch::begin(ledger, hook.event, call)?;
        }
        Ok((ledger.current(), denial))
    });
    let (contract, cause, refusal) = match judged {
        Ok((_, None)) => return Verdict::default(),
        Ok((contract, Some(Denial { cause, next_step }))) => {
            let refusal = format!("Click's Guarded mode denies this call. {cause} {next_step}");
            (contract, cause, refusal.trim_end().to_owned())
        }
        Err(_) if effects.iter().all(|effect| *effect == Effect::Watched) => return Verdict::default(),
        Err(error) => (None, format!("{error:#}"), text::trouble(&error)),
    };
    let action = action(hook.root, &call.tool, &effects).chars().take(MAX_LOGGED_CHARACTERS).collect();
    let step = ContractStep::Denied { action, cause };
    ledger::log(hook.root, &hook.event.agent(), ContractEvent { contract, step });
    Verdict::refuse(refusal)
}

fn effects_of(hook: &Hook, tool: &Tool) -> Vec<Effect> {
    match tool {
        Tool::Read { .. } => Vec::new(),
        Tool::Shell { line, .. } => effects::of_line(line, &hook.event.cwd, hook.root),
        Tool::PowerShell { line } => effects::of_powershell_line(line, &hook.event.cwd, hook.root),
        Tool::Edit { paths } if paths.is_empty() => {
            vec![Effect::Forbidden(
                "Click cannot tell which files it changes. Name each one in the call.".into(),
            )]
        }
        Tool::Edit { paths } => {
            let protected = Protected::new(hook.home, hook.root);
            // A host may drop `a/..` before or after it follows a link at `a`.
            let targets =
                paths.iter().flat_map(|path| [paths::resolve(path), paths::resolve(&paths::tidy(path))]);
            targets.filter(|path| !protected.is_agents_note(path)).map(Effect::Write).collect()
        }
        Tool::Schedule { prompt } if Order::read(prompt).is_some() || prompt.contains("/click:") => {
            let why = "That prompt would pass for the user's own. End your turn and let the user answer.";
            vec![Effect::Forbidden(why.into())]
        }
        Tool::Schedule { .. } => Vec::new(),
        Tool::Other { name }
            if HARMLESS_TOOLS.contains(&name.as_str()) || name.starts_with("collaboration") =>
        {
            Vec::new()
        }
        Tool::Other { name } if sounds_changing(name) => vec![Effect::Opaque(name.clone())],
        Tool::Other { .. } => vec![Effect::Watched],
    }
}

/// Such a write is still compared, since the line may first make a link that leads back.
fn excuse_temporary_files(hook: &Hook, effects: &mut [Effect]) {
    let (temporary, protected) =
        (LazyCell::new(|| Temporary::new(hook.root)), LazyCell::new(|| Protected::new(hook.home, hook.root)));
    for effect in effects {
        if let Effect::Write(path) | Effect::Folder(path) = effect
            && !path.starts_with(hook.root)
            && temporary.holds(path)
            && protected.describe(path).is_none()
        {
            *effect = Effect::Watched;
        }
    }
}

/// Reads `mcp__files__write_file` and `NotebookEdit` word by word.
fn sounds_changing(name: &str) -> bool {
    let own_name = name.rsplit("__").next().unwrap_or(name);
    let spaced = |c: char| if c.is_uppercase() { format!("_{}", c.to_lowercase()) } else { c.to_string() };
    let words: String = own_name.chars().map(spaced).collect();
    words.split(['_', '-']).any(|word| CHANGING_WORDS.contains(&word))
}

/// The call for the log. A whole line could hold a secret, so it gives only programs and paths.
fn action(root: &Path, tool: &Tool, effects: &[Effect]) -> String {
    let mut subjects = Vec::new();
    for effect in effects.iter().take(MAX_LOGGED_CHARACTERS) {
        let subject = match effect {
            Effect::Write(path) | Effect::RemoveAbsent(path) | Effect::Folder(path) => {
                paths::name(root, path)
            }
            Effect::Anywhere(command) | Effect::Opaque(command) => command.clone(),
            Effect::Watched | Effect::Forbidden(_) => continue,
        };
        if !subjects.contains(&subject) {
            subjects.push(subject);
        }
    }
    let kind = match tool {
        Tool::Edit { .. } => "edit",
        Tool::Shell { .. } | Tool::PowerShell { .. } => "shell",
        Tool::Schedule { .. } => "scheduled prompt",
        Tool::Read { .. } | Tool::Other { .. } => "tool",
    };
    format!("{kind} {}", text::some_paths(&subjects)).trim_end().to_owned()
}

fn judge(ledger: &Ledger, effects: &[Effect]) -> anyhow::Result<Option<Denial>> {
    let judge = Judge {
        ledger,
        boundary: ledger.boundary()?,
        protected: ledger.protected(),
        breached: ledger.state.breached_paths(),
    };
    let never = effects.iter().find_map(|effect| judge.never(effect));
    Ok(never.or_else(|| effects.iter().find_map(|effect| judge.not_now(effect))))
}

struct Judge<'a> {
    ledger: &'a Ledger<'a>,
    boundary: Boundary,
    protected: Protected,
    breached: Vec<String>,
}

impl Judge<'_> {
    /// What no contract could allow.
    fn never(&self, effect: &Effect) -> Option<Denial> {
        let root = self.ledger.root;
        let path = match effect {
            Effect::Forbidden(why) => return Some(Denial { cause: why.clone(), next_step: String::new() }),
            Effect::Write(path) | Effect::RemoveAbsent(path) | Effect::Folder(path) => path,
            _ => return None,
        };
        let name = Inert(paths::name(root, path));
        match self.protected.describe(path) {
            Some(what) => Some(Denial {
                cause: format!("{name} is {what}, which no contract covers."),
                next_step: "Ask the user to make this change themselves.".into(),
            }),
            None => (!path.starts_with(root)).then(|| Denial {
                cause: format!("{name} is outside the workspace, which no contract covers."),
                next_step: "Use the temporary folder for scratch files, or ask the user to do it.".into(),
            }),
        }
    }

    fn not_now(&self, effect: &Effect) -> Option<Denial> {
        let name = |path| paths::name(self.ledger.root, path);
        match effect {
            Effect::Watched => return None,
            Effect::Write(path) | Effect::RemoveAbsent(path) if self.breached.contains(&name(path)) => {
                return None;
            }
            Effect::Folder(folder) if self.holds_a_breach(folder) => return None,
            _ if !self.breached.is_empty() => {
                let next_step = format!("{} {}", text::HOW_TO_UNDO, self.how_to_widen());
                return Some(Denial { cause: text::strayed(&self.breached), next_step });
            }
            _ => {}
        }
        let Some(approved) = &self.ledger.state.approved else {
            let cause = match effect {
                Effect::Anywhere(command) | Effect::Opaque(command) => {
                    format!(
                        "No contract is approved, and {} is not known as a read or a check.",
                        Inert(command)
                    )
                }
                _ => "No contract is approved, so no file may change.".to_owned(),
            };
            return Some(Denial { cause, next_step: text::how_to_get_approval(&self.ledger.state) });
        };
        let subject = match effect {
            Effect::Folder(path) if path == self.ledger.root => return None,
            Effect::Write(path) | Effect::RemoveAbsent(path) if self.boundary.denies(&name(path)) => {
                format!("{} is denied by", name(path))
            }
            Effect::Write(path) if !self.boundary.allows(&name(path)) => format!("{} is outside", name(path)),
            Effect::Folder(path) if !self.boundary.reaches(&name(path)) => {
                format!("{} is outside", name(path))
            }
            Effect::Anywhere(command) if !self.boundary.allows_everything() => {
                format!("Unless it names each path, {command} can change files outside")
            }
            _ => return None,
        };
        let contract = &approved.contract;
        let (id, allowed) = (text::short_id(contract), text::some_paths(&contract.allow));
        let cause = format!("{} contract {id}, which allows {allowed}.", Inert(subject));
        Some(Denial { cause, next_step: self.how_to_widen() })
    }

    fn holds_a_breach(&self, folder: &Path) -> bool {
        self.breached.iter().any(|path| self.ledger.root.join(path).starts_with(folder))
    }

    fn how_to_widen(&self) -> String {
        format!(
            "If the work needs this, it needs a wider contract. {}",
            text::how_to_get_approval(&self.ledger.state)
        )
    }
}
