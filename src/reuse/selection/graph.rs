//! Following dependencies back to the units that need them.

use crate::model::Results;

/// The edges of a record's units, reversed.
pub struct Graph {
    /// By dependency.
    holders: Vec<Vec<u32>>,
    /// By unit.
    users: Vec<Vec<u32>>,
}

/// Where a unit's need of a dependency comes from.
#[derive(Clone, Copy)]
pub struct Origin {
    pub dependency: u32,
    /// The unit that has the dependency itself.
    pub holder: u32,
}

impl Graph {
    pub fn of(results: &Results) -> Self {
        let mut holders = vec![Vec::new(); results.dependencies.len()];
        let mut users = vec![Vec::new(); results.units.len()];
        for (number, unit) in (0..).zip(&results.units) {
            unit.dependencies.iter().for_each(|&dependency| holders[dependency as usize].push(number));
            unit.needs.iter().for_each(|&need| users[need as usize].push(number));
        }
        Self { holders, users }
    }

    /// For each unit, the first of these dependencies that it has, by itself or through its needs.
    pub fn spread(&self, dependencies: impl IntoIterator<Item = u32>) -> Vec<Option<Origin>> {
        let mut origins = vec![None; self.users.len()];
        let mut waiting = Vec::new();
        for dependency in dependencies {
            for &holder in &self.holders[dependency as usize] {
                waiting.push(holder);
                while let Some(unit) = waiting.pop() {
                    if origins[unit as usize].is_none() {
                        origins[unit as usize] = Some(Origin { dependency, holder });
                        waiting.extend(&self.users[unit as usize]);
                    }
                }
            }
        }
        origins
    }
}
