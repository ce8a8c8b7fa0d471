//! The adapter of a whole command: its wrappers and every tool that it starts.

use std::{
    io,
    path::{Path, PathBuf},
};

use super::{
    Adapter, Helpers, Launch, Project, Purpose,
    profile::{Profile, joined},
    registry::TOOLS,
};
use crate::{command::Found, observe::Rules};

pub struct Combined(pub Found<Profile>);

impl Combined {
    fn profiles(&self) -> impl Iterator<Item = &Profile> {
        self.0.parts.iter().map(|part| &part.profile)
    }

    fn starts_anything(&self) -> bool {
        self.profiles().any(|profile| profile.starts_anything)
    }

    /// Why the command must run without a helper.
    fn shuns_helper(&self) -> Option<&'static str> {
        self.profiles().find_map(|profile| profile.shuns_helper)
    }
}

fn merge(all: impl IntoIterator<Item = Rules>) -> Rules {
    all.into_iter().fold(Rules::default(), |mut merged, rules| {
        merged.scratch.extend(rules.scratch);
        merged.content_keyed.extend(rules.content_keyed);
        merged.ignored.extend(rules.ignored);
        merged.tests.extend(rules.tests);
        merged.products.extend(rules.products);
        merged.builders.extend(rules.builders);
        merged.timeless.extend(rules.timeless);
        merged.resolvers.extend(rules.resolvers);
        merged.kind_probes.extend(rules.kind_probes);
        merged
    })
}

impl Adapter for Combined {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn purpose(&self) -> Purpose {
        match self.profiles().any(|profile| profile.purpose == Purpose::Test) {
            true => Purpose::Test,
            false => Purpose::Analysis,
        }
    }

    fn rules(&self) -> Rules {
        let shared = TOOLS.iter().filter(|_| self.starts_anything()).map(|tool| (tool.shared_rules)());
        merge(shared.chain(self.profiles().map(|profile| profile.rules.clone())))
    }

    fn always_runs(&self) -> Option<String> {
        self.profiles().find_map(|profile| profile.always_runs.clone())
    }

    fn prepare(&self, launch: &mut Launch) {
        self.profiles().for_each(|profile| (profile.prepare)(launch));
        if self.starts_anything() {
            TOOLS.iter().for_each(|tool| (tool.prepare_below)(launch));
        }
    }

    fn load_helper(&self, launch: &mut Launch, helpers: &dyn Helpers, project: &Project) -> io::Result<()> {
        for load in self.profiles().filter_map(|profile| profile.load_anywhere) {
            load(launch, helpers, project)?;
        }
        if let Some(why) = self.shuns_helper() {
            return Err(io::Error::other(why));
        }
        match (&self.0.route, self.profiles().find_map(|profile| profile.load_helper)) {
            (Some(route), Some(load)) => load(route, launch, helpers, project),
            (_, None) if !self.starts_anything() => Ok(()),
            _ => TOOLS
                .iter()
                .filter_map(|tool| tool.load_below)
                .try_for_each(|load| load(launch, helpers, project)),
        }
    }

    fn has_single_tests(&self) -> bool {
        self.0.route.is_some()
            && self.profiles().any(|profile| profile.load_helper.is_some() || profile.has_single_tests)
    }

    fn summary(&self, tail: &str) -> Option<String> {
        let mut summaries = Vec::new();
        for summary in self.profiles().map(|profile| (profile.summary)(tail)) {
            if !summaries.contains(&summary) {
                summaries.push(summary);
            }
        }
        joined(summaries)
    }

    fn package_folders(&self, program: &Path) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for part in &self.0.parts {
            let own = which::which_in(&part.program, std::env::var_os("PATH"), &part.folder);
            folders.extend((part.profile.package_folders)(own.as_deref().unwrap_or(program)));
        }
        folders.sort();
        folders.dedup();
        folders
    }
}
