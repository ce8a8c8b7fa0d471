//! Whether a contract's checks have passed.

use std::path::Path;

use crate::{
    engine,
    model::{Check, contract::Contract},
};

/// Each check, with why it has not passed whole for the present tree if it has not.
pub fn checks<'a>(contract: &'a Contract, root: &Path) -> Vec<(&'a Check, Option<String>)> {
    let why_not = |check| match engine::holds_whole(root, check) {
        Ok(held) => held.err(),
        Err(error) => Some(format!("{error:#}")),
    };
    contract.checks.iter().map(|check| (check, why_not(check))).collect()
}
