//! What each object refers to, and whether it is what it claims to be.

use super::{ReadError, Record, Verified, wire::Strictness};
use crate::model::{
    CheckNotes, Environment, Kind, LogEntry, LogEvent, ObjectId, Observation, Receipt, Results, Signed, Tree,
    TreeEntryKind,
    contract::{Approval, Contract, ContractStep},
};

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub id: ObjectId,
    pub kind: Kind,
    /// Whether the object that holds the link is incomplete without it.
    pub required: bool,
}

impl Link {
    pub fn required(id: ObjectId, kind: Kind) -> Self {
        Self { id, kind, required: true }
    }

    fn optional(id: ObjectId, kind: Kind) -> Self {
        Self { id, kind, required: false }
    }

    /// Whether what it leads to can have links of its own.
    pub(super) fn leads_on(&self) -> bool {
        matches!(self.kind, Kind::Receipt | Kind::Tree | Kind::LogEntry | Kind::Approval)
    }

    pub fn of_receipt(receipt: &Receipt) -> Vec<Self> {
        let parts = [
            Self::required(receipt.environment, Kind::Environment),
            Self::required(receipt.tree_after, Kind::Tree),
            Self::optional(receipt.tree_before, Kind::Tree),
            Self::optional(receipt.output.id, Kind::Output),
        ];
        let observations = receipt.observations.iter().map(|&id| Self::required(id, Kind::Observation));
        let results = receipt.results.map(|id| Self::required(id, Kind::Results));
        let processes = receipt.suite.iter().flat_map(|suite| &suite.processes);
        let processes = processes.map(|&id| Self::optional(id, Kind::Receipt));
        parts.into_iter().chain(observations).chain(results).chain(processes).collect()
    }

    /// All are optional: history outlives what it mentions, and can mention a sibling's receipts.
    /// The entry before is not among them.
    pub(super) fn of_entry(entry: &LogEntry) -> Vec<Self> {
        let linked = match &entry.event {
            LogEvent::Request(request) => {
                request.groups.iter().map(|group| (group.receipt, Kind::Receipt)).collect()
            }
            LogEvent::Contract(event) => {
                let step = match event.step {
                    ContractStep::Approved { approval } => (Some(approval), Kind::Approval),
                    ContractStep::Fulfilled { tree } => (Some(tree), Kind::Tree),
                    _ => (None, Kind::Contract),
                };
                vec![(event.contract, Kind::Contract), step]
            }
            _ => Vec::new(),
        };
        linked.into_iter().filter_map(|(id, kind)| Some(Self::optional(id?, kind))).collect()
    }
}

impl Verified {
    pub fn links(&self) -> Result<Vec<Link>, ReadError> {
        Ok(match self.kind {
            Kind::Receipt => Link::of_receipt(&self.decode::<Signed<Receipt>>()?.body),
            Kind::LogEntry => Link::of_entry(&self.decode()?),
            Kind::Approval => {
                vec![Link::optional(self.decode::<Signed<Approval>>()?.body.contract, Kind::Contract)]
            }
            Kind::Tree => {
                let subtree = |kind| match kind {
                    TreeEntryKind::Tree(id) => Some(Link::required(id, Kind::Tree)),
                    _ => None,
                };
                self.decode::<Tree>()?.entries.into_iter().filter_map(|entry| subtree(entry.kind)).collect()
            }
            _ => Vec::new(),
        })
    }

    /// Checks what the hash cannot: that the record decodes, and that its signer signed it.
    pub fn audit(&self) -> Result<(), ReadError> {
        match self.kind {
            Kind::Receipt => self.signed::<Receipt>(),
            Kind::Observation => self.signed::<Observation>(),
            Kind::Approval => self.signed::<Approval>(),
            Kind::Environment => self.canonical::<Environment>().map(drop),
            Kind::Tree => self.canonical::<Tree>().map(drop),
            Kind::LogEntry => self.canonical::<LogEntry>().map(drop),
            Kind::CheckNotes => self.canonical::<CheckNotes>().map(drop),
            Kind::Contract => self.canonical::<Contract>().map(drop),
            Kind::Results if self.canonical::<Results>()?.is_consistent() => Ok(()),
            Kind::Results => Err(ReadError::Damaged(self.id, "a position in it is beyond its list".into())),
            Kind::Output => Ok(()),
        }
    }

    /// A number can be spelt in more bytes than it needs. If that passed, anyone could multiply one
    /// signed receipt until its copies displaced its signer's others.
    fn canonical<T: Record>(&self) -> Result<T, ReadError> {
        self.decode_as(Strictness::Shortest)
    }

    fn signed<T: Record + PartialEq>(&self) -> Result<(), ReadError> {
        if !self.canonical::<Signed<T>>()?.is_authentic() {
            return Err(ReadError::Damaged(self.id, "its signature is wrong".into()));
        }
        Ok(())
    }
}
