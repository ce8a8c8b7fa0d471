//! The units of the tests that ran, from what the observer and the helper each know of them.

use std::{collections::BTreeSet, path::Path};

use bstr::BString;
use rustc_hash::FxHashMap;

use super::{
    present::{environment, members_of, source_of, variable},
    protocol::{FunctionLevel, Record, entry},
    sources::Sources,
    tables::Tables,
};
use crate::{
    lang::definitions::Definitions,
    model::{Dependency, Detail, Digest, Input, Observation, Places, Reason, State, Unit},
    observe::{LOADING, Shares},
    workspace::{Variables, noise_in_use},
};

/// What the observer and the helper together know of a process.
pub struct Witnessed<'a> {
    pub record: &'a Record,
    pub shares: &'a Shares,
    pub sources: &'a Sources<'a>,
    pub variables: &'a Variables,
    pub places: &'a Places,
    /// Where the helper does not see which variables are read, those that a file spells.
    pub spelled_variables: Option<fn(&Path) -> Vec<String>>,
}

/// The units of the tests that ran, in the tables.
pub struct Fresh {
    /// Where the record's first unit is.
    pub first: u32,
    /// The units, counted from `first`, with a segment that left a file only for a while.
    pub leave_files: BTreeSet<u32>,
    /// Those with one that left a file for good.
    pub write_files: BTreeSet<u32>,
    /// Those that came to a file which another left, and those others.
    pub tied: BTreeSet<u32>,
    pub start_programs: BTreeSet<u32>,
    pub write_caches: BTreeSet<u32>,
}

/// The dependencies that each entry of the record's tables stands for.
struct Meanings {
    sources: Vec<Vec<u32>>,
    code: Vec<Vec<u32>>,
    facts: Vec<Vec<u32>>,
    files: Vec<Vec<u32>>,
    scopes: Vec<Vec<u32>>,
    mentions: Vec<Vec<u32>>,
}

impl Witnessed<'_> {
    pub fn add_to(&self, tables: &mut Tables) -> anyhow::Result<Fresh> {
        let (record, meanings) = (self.record, self.meanings(tables)?);
        let first = tables.units.len() as u32;
        tables.units.resize(tables.units.len() + record.units.len().max(1), Unit::default());
        let every_variable = self.every_variable(tables);
        let mut owners = FxHashMap::<u32, Vec<u32>>::default();
        for (number, unit) in (first..).zip(&record.units) {
            unit.segments.iter().for_each(|&segment| owners.entry(segment).or_default().push(number));
        }
        // A file that is written at the start can carry any field of a manifest to a test.
        let writes = |number| self.shares.segments.get(number).is_some_and(|share| share.writes_files);
        let has_plain_start = record.has_plain_start && ![0, LOADING].iter().any(writes);
        let (mut segments, mut tied) = (FxHashMap::default(), BTreeSet::new());
        for (&number, share) in
            self.shares.segments.iter().filter(|(at, _)| **at == 0 || owners.contains_key(at))
        {
            let mut needs: Vec<_> =
                share.needs.iter().filter_map(|other| owners.get(other)).flatten().copied().collect();
            let own = owners.get(&number).filter(|_| !needs.is_empty());
            tied.extend(own.into_iter().flatten().chain(&needs).map(|unit| unit - first));
            needs.extend(share.starts_programs.then_some(every_variable));
            let is_runners = has_plain_start && matches!(number, 0 | LOADING);
            let counted =
                |it: &Dependency| is_runners.then(|| self.outlined(it)).flatten().unwrap_or(it.clone());
            let dependencies = tables.numbers(share.dependencies.iter().map(counted));
            segments.insert(number, (tables.push(Unit { dependencies, needs }), share));
        }

        let [mut leave_files, mut write_files, mut start_programs, mut write_caches] =
            <[BTreeSet<u32>; 4]>::default();
        for (number, told) in (0..).zip(&record.units) {
            let mut unit = Unit::default();
            for (indexes, table) in [
                (&told.code, &meanings.code),
                (&told.sources, &meanings.sources),
                (&told.scopes, &meanings.scopes),
                (&told.mentions, &meanings.mentions),
                (&told.facts, &meanings.facts),
                (&told.files, &meanings.files),
            ] {
                for &index in indexes {
                    unit.dependencies.extend(entry(table, index)?);
                }
            }
            for name in &told.variables {
                match name.as_str() {
                    "*" => unit.needs.push(every_variable),
                    name => unit.dependencies.push(tables.number(variable(self.variables, &name.into()))),
                }
            }
            for &need in &told.needs {
                unit.needs.push(entry(&record.units, need).map(|_| first + need)?);
            }
            for &(segment, share) in told.segments.iter().filter_map(|segment| segments.get(segment)) {
                unit.needs.push(segment);
                leave_files.extend(share.leaves_files.then_some(number));
                write_files.extend(share.writes_files.then_some(number));
                write_caches.extend(share.writes_caches.then_some(number));
                start_programs.extend(share.starts_programs.then_some(number));
            }
            tables.units[(first + number) as usize] = unit;
        }
        self.add_spelled_variables(tables, first, every_variable);
        let ordinary = tables.number(environment(self.variables, false));
        let common = &mut tables.units[first as usize];
        common.dependencies.push(ordinary);
        common.needs.extend(segments.get(&0).map(|(unit, _)| *unit));
        for test in record.tests.iter().filter(|test| test.unit != 0) {
            entry(&record.units, test.unit)?;
            tables.units[(first + test.unit) as usize].needs.push(first);
        }
        Ok(Fresh { first, leave_files, write_files, tied, start_programs, write_caches })
    }

    /// What a runner itself takes from a manifest.
    fn outlined(&self, dependency: &Dependency) -> Option<Dependency> {
        let Dependency::Path(file) = dependency else { return None };
        self.sources.is_manifest(&file.path).then_some(())?;
        self.sources.describe([file].into_iter());
        let outline = self.sources.recall(file)??.outline();
        Some(Dependency::Outline { file: file.clone(), outline, warnings: Vec::new() })
    }

    fn add_spelled_variables(&self, tables: &mut Tables, first: u32, every_variable: u32) {
        let Some(spelled_in) = self.spelled_variables else { return };
        let mut known = FxHashMap::<u32, Option<u32>>::default();
        let mut unit_for = |tables: &mut Tables, number: u32| {
            *known.entry(number).or_insert_with(|| {
                let file = match tables.dependency(number) {
                    Dependency::Path(file @ Input { state: State::File { .. }, .. }) => file,
                    other => source_of(other)?,
                };
                let names =
                    spelled_in(&self.places.locate(&file.path).filter(|_| !file.path.is_installed())?);
                let (all, names): (Vec<_>, Vec<_>) =
                    BTreeSet::from_iter(names).into_iter().partition(|name| name == "*");
                let dependencies =
                    tables.numbers(names.into_iter().map(|name| variable(self.variables, &name.into())));
                let unit = Unit { dependencies, needs: all.iter().map(|_| every_variable).collect() };
                (unit != Unit::default()).then(|| tables.push(unit))
            })
        };
        for unit in first as usize..tables.units.len() {
            let dependencies = tables.units[unit].dependencies.clone();
            let needs: Vec<_> =
                dependencies.into_iter().filter_map(|number| unit_for(tables, number)).collect();
            tables.units[unit].needs.extend(needs);
        }
    }

    /// A unit for whatever can have read any variable, where no helper looks on.
    fn every_variable(&self, tables: &mut Tables) -> u32 {
        let input = |dependency: &Dependency| {
            if let Dependency::Path(input) = dependency { Some(input.clone()) } else { None }
        };
        let seen = Observation {
            inputs: self.shares.files.values().flatten().filter_map(input).collect(),
            ..<_>::default()
        };
        let noise: BTreeSet<BString> = noise_in_use(self.places, &[], Some(&[&seen]));
        let all = noise
            .iter()
            .map(|name| variable(self.variables, name))
            .chain([environment(self.variables, true)]);
        let dependencies = tables.numbers(all);
        tables.push(Unit { dependencies, needs: Vec::new() })
    }

    fn file(&self, path: &Path) -> Option<&Option<Dependency>> {
        self.shares.files.get(path).or_else(|| self.shares.files.get(&dunce::canonicalize(path).ok()?))
    }

    fn meanings(&self, tables: &mut Tables) -> anyhow::Result<Meanings> {
        let record = self.record;
        let unseen = |path: &Path| {
            let detail = Detail::path(&self.places.store(path)).remarking("its loading was not seen");
            Dependency::Obstacle(Reason::ObservationIncomplete.about(detail))
        };
        let wholes: Vec<_> = record
            .sources
            .iter()
            .map(|path| self.file(path).cloned().unwrap_or_else(|| Some(unseen(path))))
            .collect();
        let by_function = matches!(record.functions, FunctionLevel::On(true));
        let file_of = |whole: &Option<Dependency>| -> Option<Input> {
            if let (Some(Dependency::Path(file)), true) = (whole, by_function) {
                Some(file.clone())
            } else {
                None
            }
        };
        let files: Vec<_> = wholes.iter().map(file_of).collect();
        self.sources.describe(files.iter().flatten());
        let described: Vec<_> = files
            .into_iter()
            .map(|file| file.and_then(|file| Some((self.sources.recall(&file)??, file))))
            .collect();
        let compiled: BTreeSet<_> =
            record.code.iter().filter(|(_, line)| *line == 0).map(|(source, _)| *source).collect();

        // A source that could not be described counts whole.
        let mut part = |source: u32, of: &dyn Fn(&Definitions, &Input) -> Vec<Dependency>| {
            anyhow::Ok(match entry(&described, source)? {
                Some((definitions, file)) => tables.numbers(of(definitions, file)),
                None => tables.numbers(wholes[source as usize].clone()),
            })
        };
        let in_file = |file: &Input, function| Dependency::Function { file: file.clone(), function };
        let sources = (0..record.sources.len() as u32).map(|source| {
            part(source, &|definitions, file| {
                let warnings = if compiled.contains(&source) { definitions.warnings() } else { Vec::new() };
                let outline =
                    Dependency::Outline { file: file.clone(), outline: definitions.outline(), warnings };
                definitions.functions_that_run_unseen().map(|it| in_file(file, it)).chain([outline]).collect()
            })
        });
        let sources = sources.collect::<Result<_, _>>()?;
        let code = record.code.iter().map(|&(source, line)| {
            part(source, &|definitions, file| {
                definitions.functions_around(line).map(|it| in_file(file, it)).collect()
            })
        });
        let code = code.collect::<Result<_, _>>()?;
        let scopes = record.scopes.iter().map(|(source, _)| {
            part(*source, &|definitions, file| {
                definitions.functions_that_run_unseen().map(|it| in_file(file, it)).collect()
            })
        });
        let mut scopes: Vec<_> = scopes.collect::<Result<_, _>>()?;
        // Also where the source counts whole, since another one can change its members.
        for (numbers, (source, members)) in scopes.iter_mut().zip(&record.scopes) {
            if let Some(Dependency::Path(file)) = &wholes[*source as usize] {
                let scope = Dependency::Scope { file: file.clone(), members: members_of(members) };
                numbers.extend(tables.numbers([scope]));
            }
        }

        let path_of =
            |source: &str| Some(described.get(source.parse::<usize>().ok()?)?.as_ref()?.1.path.clone());
        let mention = |text: &String| match (text.strip_prefix('*'), text.split_once('@')) {
            (Some(source), _) => Dependency::MentionOfAll(path_of(source)),
            (_, Some((name, source))) => Dependency::Mention(
                path_of(source).map_or_else(|| name.into(), |path| format!("{name}@{path}")),
            ),
            _ => Dependency::Mention(text.clone()),
        };
        let fact = |(name, text): &(String, String)| Dependency::Fact {
            name: name.clone(),
            value: Digest::of(text.as_bytes()),
        };
        Ok(Meanings {
            sources,
            code,
            scopes,
            mentions: record.mentions.iter().map(|text| tables.numbers([mention(text)])).collect(),
            facts: record.facts.iter().map(|told| tables.numbers([fact(told)])).collect(),
            files: record
                .files
                .iter()
                .map(|path| tables.numbers(self.file(path).cloned().flatten()))
                .collect(),
        })
    }
}
