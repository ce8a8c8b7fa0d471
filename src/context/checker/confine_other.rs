//! Outside Linux the checkers cannot be confined.

use std::{
    path::Path,
    process::{Child, Command},
};

pub fn is_available() -> bool {
    false
}

pub fn spawn(mut command: Command, _scratch: &Path) -> anyhow::Result<Child> {
    Ok(command.spawn()?)
}
