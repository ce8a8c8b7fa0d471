//! What an audit holds a reused test against.

use std::sync::Arc;

use bstr::BString;

use crate::model::{Cause, Outcome};

/// A result that held, beside what its test did when it ran all the same.
pub struct Claim {
    pub id: BString,
    pub route: Arc<Cause>,
    pub claimed: Outcome,
    /// `None` if the runner stopped before it.
    pub real: Option<Outcome>,
}

impl Claim {
    pub fn agrees(&self) -> bool {
        self.real.is_none_or(|real| real == self.claimed)
    }
}
