//! The entries of the log that are not requests, in one shape for every reader.

use bytesize::ByteSize;
use serde::Serialize;

use super::text::{count, some_of, strings};
use crate::model::{
    Edit, LogEntry, LogEvent, Request,
    contract::{ContractEvent, ContractStep},
    help::Help,
};

pub enum Content<'a> {
    Request(&'a Request),
    Event(Event),
}

impl<'a> Content<'a> {
    pub fn of(entry: &'a LogEntry) -> Self {
        match &entry.event {
            LogEvent::Request(request) => Self::Request(request),
            LogEvent::Edit(edit) => Self::Event(edit.into()),
            LogEvent::Help(help) => Self::Event(help.into()),
            LogEvent::Contract(step) => Self::Event(step.into()),
        }
    }
}

/// Its fields are those of `click log --json --all`.
#[derive(Serialize)]
pub struct Event {
    /// `edit`, `help` or `contract`.
    #[serde(skip)]
    pub kind: &'static str,
    pub event: &'static str,
    pub paths: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contract: Option<String>,
    pub summary: String,
}

impl From<&Edit> for Event {
    fn from(edit: &Edit) -> Self {
        let summary = format!("edited {}", some_of(&edit.paths, 3));
        Self { kind: "edit", event: "edited", paths: strings(&edit.paths), contract: None, summary }
    }
}

impl From<&Help> for Event {
    fn from(help: &Help) -> Self {
        let (event, path, summary) = match help {
            Help::ReadRefused { path, saved_bytes } => (
                "read-refused",
                path,
                format!("refused a second read of {path} ({})", ByteSize(*saved_bytes)),
            ),
            Help::ReadRepeated { path, bytes } => {
                ("read-repeated", path, format!("sent {path} after all ({})", ByteSize(*bytes)))
            }
            Help::OutlineGiven { path, file_bytes, outline_bytes } => {
                let (outline, file) = (ByteSize(*outline_bytes), ByteSize(*file_bytes));
                ("outline-given", path, format!("outlined {path} ({outline} for {file})"))
            }
            Help::NewErrors { path, count: errors } => {
                let errors = count(errors, "new error");
                ("new-errors", path, format!("reported {errors} after an edit of {path}"))
            }
        };
        Self { kind: "help", event, paths: vec![path.to_string()], contract: None, summary }
    }
}

impl From<&ContractEvent> for Event {
    fn from(ContractEvent { contract, step }: &ContractEvent) -> Self {
        let (event, paths, detail) = match step {
            ContractStep::Staged => ("staged", Vec::new(), String::new()),
            ContractStep::Approved { .. } => ("approved", Vec::new(), String::new()),
            ContractStep::Denied { action, cause } => ("denied", Vec::new(), format!(" {action}: {cause}")),
            ContractStep::Breached { paths } => {
                ("breached", paths.clone(), format!(" by {}", some_of(paths, 3)))
            }
            ContractStep::Fulfilled { .. } => ("fulfilled", Vec::new(), String::new()),
            ContractStep::Cancelled => ("cancelled", Vec::new(), String::new()),
        };
        let summary = format!("{event}{detail}");
        Self { kind: "contract", event, paths, contract: contract.map(|id| id.to_string()), summary }
    }
}
