//! The adapter of a whole command: its wrappers and every tool that it starts.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::{Adapter, Helpers, Launch, Purpose, command::Found, profile::joined, reach};
use crate::observe::Rules;

pub struct Combined {
    found: Found,
    takes_helper: bool,
}

impl Combined {
    pub fn new(found: Found, words: &[String]) -> Self {
        Self { takes_helper: reach::obstacle(&found, words).is_none(), found }
    }

    fn adapters(&self) -> impl Iterator<Item = &dyn Adapter> {
        self.found.parts.iter().map(|part| &*part.adapter)
    }
}

pub fn merge(all: impl IntoIterator<Item = Rules>) -> Rules {
    all.into_iter().fold(Rules::default(), |mut merged, rules| {
        merged.scratch.extend(rules.scratch);
        merged.content_keyed.extend(rules.content_keyed);
        merged.ignored.extend(rules.ignored);
        merged.tests.extend(rules.tests);
        merged.products.extend(rules.products);
        merged.builders.extend(rules.builders);
        merged.timeless.extend(rules.timeless);
        merged.glances.extend(rules.glances);
        merged
    })
}

impl Adapter for Combined {
    fn name(&self) -> &str {
        &self.found.name
    }

    fn purpose(&self) -> Purpose {
        match self.adapters().any(|adapter| adapter.purpose() == Purpose::Test) {
            true => Purpose::Test,
            false => Purpose::Analysis,
        }
    }

    fn rules(&self) -> Rules {
        merge(self.adapters().map(Adapter::rules))
    }

    fn always_runs(&self) -> Option<String> {
        self.adapters().find_map(Adapter::always_runs)
    }

    fn prepare(&self, launch: &mut Launch) {
        self.adapters().for_each(|adapter| adapter.prepare(launch));
    }

    fn load_helper(&self, launch: &mut Launch, helpers: &dyn Helpers) -> io::Result<()> {
        self.adapters()
            .filter(|_| self.takes_helper)
            .try_for_each(|adapter| adapter.load_helper(launch, helpers))
    }

    fn summary(&self, tail: &str) -> Option<String> {
        let mut summaries = Vec::new();
        for summary in self.adapters().map(|adapter| adapter.summary(tail)) {
            if !summaries.contains(&summary) {
                summaries.push(summary);
            }
        }
        joined(summaries)
    }

    fn package_folders(&self, program: &Path) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for part in &self.found.parts {
            let own = which::which_in(&part.program, std::env::var_os("PATH"), &part.folder);
            folders.extend(part.adapter.package_folders(own.as_deref().unwrap_or(program)));
        }
        folders.sort();
        folders.dedup();
        folders
    }
}
