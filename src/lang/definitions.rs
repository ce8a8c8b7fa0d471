//! A source as its interpreter describes it: the functions, and all that lies outside them.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::{Digest, Function};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Definitions {
    outline: String,
    warnings: Vec<String>,
    /// The outermost ones, in the order of their lines.
    functions: Vec<Described>,
    /// By member of its scope, a hash of the text that defines it.
    definitions: BTreeMap<String, String>,
}

#[derive(Debug, Deserialize)]
struct Described {
    name: String,
    lines: (u32, u32),
    body: String,
    /// The interpreter may run it where no recorder hears of the call.
    may_run_unseen: bool,
}

fn digest(hash: &str) -> Digest {
    Digest::of(hash.as_bytes())
}

impl Described {
    fn function(&self) -> Function {
        Function { name: self.name.clone(), body: digest(&self.body) }
    }
}

impl Definitions {
    /// Reads one line of JSON. The inner `None` is a source that does not compile.
    pub fn parse(line: &str) -> Option<Option<Self>> {
        serde_json::from_str(line).ok()
    }

    pub fn outline(&self) -> Digest {
        digest(&self.outline)
    }

    pub fn warnings(&self) -> Vec<Digest> {
        self.warnings.iter().map(|warning| digest(warning)).collect()
    }

    /// Bytecode gives no warning, but any edit has the source compiled again, and then even an old one
    /// may be an error.
    pub fn warns_beyond(&self, known: &[Digest]) -> bool {
        let mut warnings = self.warnings();
        for old in known {
            if let Some(at) = warnings.iter().position(|warning| warning == old) {
                warnings.swap_remove(at);
            }
        }
        !warnings.is_empty()
    }

    pub fn functions_around(&self, line: u32) -> impl Iterator<Item = Function> {
        let begun = &self.functions[..self.functions.partition_point(|one| one.lines.0 <= line)];
        begun.iter().rev().take_while(move |one| line <= one.lines.1).map(Described::function)
    }

    pub fn functions_that_run_unseen(&self) -> impl Iterator<Item = Function> {
        self.functions.iter().filter(|one| one.may_run_unseen).map(Described::function)
    }

    pub fn has(&self, function: &Function) -> bool {
        self.functions.iter().any(|one| one.name == function.name && digest(&one.body) == function.body)
    }

    /// The members whose defining text differs. Only a run can tell what was computed from them.
    pub fn members_changed_from(&self, earlier: &Self) -> Vec<String> {
        let (now, then) = (&self.definitions, &earlier.definitions);
        let changed = now.iter().filter(|(name, text)| then.get(*name) != Some(text));
        changed
            .chain(then.iter().filter(|(name, _)| !now.contains_key(*name)))
            .map(|(name, _)| name.clone())
            .collect()
    }
}
