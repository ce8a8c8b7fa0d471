//! Putting questions to Click's engine.

use std::{fs, path::Path};

use anyhow::ensure;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{model::bytes_of, observe::send_marker};

pub fn mark(text: &str) -> anyhow::Result<()> {
    ensure!(send_marker(text.as_bytes()), "no observer listens");
    Ok(())
}

/// `folder` is the helper's.
pub fn ask<T: DeserializeOwned>(folder: &Path, name: &str, fields: Value) -> anyhow::Result<T> {
    let file = folder.join("go/question");
    fs::write(&file, json!({ name: fields }).to_string())?;
    ensure!(send_marker(&[b"ask\n".as_slice(), bytes_of(&file)].concat()), "no engine listens");
    let answer: Value = serde_json::from_slice(&fs::read(&file)?)?;
    ensure!(answer.get("error").is_none(), "the engine refuses: {answer}");
    Ok(serde_json::from_value(answer)?)
}
