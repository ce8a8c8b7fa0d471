//! Reading a command once for each value that the `for` loops around it give its words.

use std::path::Path;

use super::{Reader, words};
use crate::shell::{Command, Word};

/// With more turns than this, the variables count as unknown.
const MAX_TURNS: usize = 1_000;

impl Reader<'_> {
    pub(super) fn each_turn(&mut self, command: &Command, folder: Option<&Path>) {
        let used = self.loop_variables.iter().filter(|(name, _)| mentions(command, name));
        let mut used: Vec<_> = used.map(|(name, values)| (name.clone(), values.clone())).collect();
        if used.iter().fold(1, |turns, (_, values)| values.len().saturating_mul(turns)) > MAX_TURNS {
            used.clear();
        }
        self.with_values(&used, command, folder);

        let expand = |word| words::expand(word, folder, &self.variables);
        let values: Vec<_> = command.loop_values.iter().flat_map(expand).collect();
        if let Some((name, _)) = command.assignments.first().filter(|_| !values.is_empty()) {
            self.loop_variables.insert(name.clone(), values);
        }
    }

    fn with_values(&mut self, variables: &[(String, Vec<String>)], command: &Command, folder: Option<&Path>) {
        let Some(((name, values), others)) = variables.split_first() else {
            return self.command(command, folder);
        };
        for value in values {
            self.variables.insert(name.clone(), value.clone());
            self.with_values(others, command, folder);
        }
        self.variables.remove(name);
    }
}

fn mentions(command: &Command, variable: &str) -> bool {
    let spellings = [format!("${variable}"), format!("${{{variable}}}")];
    let mut words = command.words.iter().chain(command.redirections.iter().filter_map(|it| it.written()));
    words.any(|word| matches!(word, Word::Dynamic(source) if spellings.iter().any(|it| source.contains(it))))
}
