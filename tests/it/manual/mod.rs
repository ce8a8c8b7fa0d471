//! The manual says what the program does: its commands run, its links lead somewhere, and its tables are whole.

mod commands;
mod links;
mod reference;

use std::{
    fs,
    path::{Path, PathBuf},
};

fn path_of(page: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(page)
}

fn read(page: impl AsRef<Path>) -> String {
    fs::read_to_string(path_of(page)).unwrap()
}

/// Each fenced block's language and lines.
fn blocks(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn prose(text: &str) -> String {
    text.split("```").step_by(2).collect()
}
