//! The dependencies and units of a record in the making.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::present::Present;
use crate::model::{Cause, Dependency, Results, Unit};

/// Each dependency is kept once.
#[derive(Default)]
pub struct Tables {
    dependencies: IndexSet<Dependency, FxBuildHasher>,
    pub units: Vec<Unit>,
}

/// What one record's positions have become in the new tables.
pub struct Carried {
    units: Vec<Option<u32>>,
    dependencies: Vec<Option<u32>>,
}

impl Carried {
    pub fn new(results: &Results) -> Self {
        Self { units: vec![None; results.units.len()], dependencies: vec![None; results.dependencies.len()] }
    }
}

impl Tables {
    pub fn number(&mut self, dependency: Dependency) -> u32 {
        self.dependencies.insert_full(dependency).0 as u32
    }

    pub fn numbers(&mut self, dependencies: impl IntoIterator<Item = Dependency>) -> Vec<u32> {
        dependencies.into_iter().map(|dependency| self.number(dependency)).collect()
    }

    pub fn dependency(&self, number: u32) -> &Dependency {
        &self.dependencies[number as usize]
    }

    pub fn push(&mut self, unit: Unit) -> u32 {
        self.units.push(unit);
        self.units.len() as u32 - 1
    }

    /// A unit like this one that never holds.
    pub fn barred(&mut self, unit: u32, cause: Cause) -> u32 {
        let dependencies = vec![self.number(Dependency::Obstacle(cause))];
        self.push(Unit { dependencies, needs: vec![unit] })
    }

    /// Copies a held test's unit with all that it needs.
    pub fn carry(&mut self, from: &Results, unit: u32, carried: &mut Carried, present: &Present) -> u32 {
        let mut waiting = Vec::new();
        let mut place = |tables: &mut Self, old: u32, waiting: &mut Vec<_>| {
            *carried.units[old as usize].get_or_insert_with(|| {
                let new = tables.push(Unit::default());
                waiting.push((old, new));
                new
            })
        };
        let first = place(self, unit, &mut waiting);
        while let Some((old, new)) = waiting.pop() {
            let Unit { dependencies, needs } = &from.units[old as usize];
            let needs = needs.iter().map(|&need| place(self, need, &mut waiting)).collect();
            let renumbered = |&at: &u32| {
                *carried.dependencies[at as usize]
                    .get_or_insert_with(|| self.number(present.renewed(&from.dependencies[at as usize])))
            };
            let dependencies = dependencies.iter().map(renumbered).collect();
            self.units[new as usize] = Unit { dependencies, needs };
        }
        first
    }

    pub fn dependency_count(&self) -> usize {
        self.dependencies.len()
    }

    pub fn finish(self) -> (Vec<Dependency>, Vec<Unit>) {
        (self.dependencies.into_iter().collect(), self.units)
    }
}
