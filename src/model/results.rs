//! The results of one runner's process, test by test.

use bstr::BString;

use super::{Cause, Condition, Digest, Function, Input, Listing, Pin, StoredPath, Time, Variable};

/// Its receipt's signature covers it by its id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Results {
    /// The program that loaded the sources, which must also judge their next versions.
    pub interpreter: Option<StoredPath>,
    /// Why every source counts whole, if it does.
    pub code_gap: Option<String>,
    pub dependencies: Vec<Dependency>,
    pub units: Vec<Unit>,
    /// The test files, from the workspace's root.
    pub files: Vec<BString>,
    /// In the order in which the runner had them.
    pub tests: Vec<TestResult>,
}

impl Results {
    /// Whether every position in it is within its list.
    pub fn is_consistent(&self) -> bool {
        let within = |positions: &[u32], length: usize| positions.iter().all(|&at| (at as usize) < length);
        let is_sound_unit = |unit: &Unit| {
            within(&unit.dependencies, self.dependencies.len()) && within(&unit.needs, self.units.len())
        };
        let is_sound_test = |test: &TestResult| {
            within(&[test.file], self.files.len())
                && within(&[test.unit], self.units.len())
                && within(&test.after, self.tests.len())
        };
        self.units.iter().all(is_sound_unit) && self.tests.iter().all(is_sound_test)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Dependency {
    Path(Input),
    /// What a test left behind.
    Output(Input),
    Listing(Listing),
    Pin(Pin),
    Service(String),
    Condition(Condition),
    /// All of a source that lies outside its function bodies.
    Outline {
        /// The source as it was.
        file: Input,
        outline: Digest,
        /// The hash of each warning that compiling it gave.
        warnings: Vec<Digest>,
    },
    Function {
        file: Input,
        function: Function,
    },
    /// Hashed as in its receipt's environment.
    Variable(Variable),
    /// This variable is unset.
    NoVariable(BString),
    /// Exactly these variables are set, noise aside. Unless it is `strict`, those that only say how the
    /// command was reached are noise too.
    Environment {
        strict: bool,
        variables: Vec<Variable>,
    },
    /// Something that the runner's helper can tell after collection, with the hash of its value.
    Fact {
        name: String,
        value: Digest,
    },
    /// It never holds.
    Obstacle(Cause),
    /// What a source defined after collection. Only a member that the test mentions counts.
    Scope {
        file: Input,
        members: Vec<Member>,
    },
    /// A name that the test's code spells. `name@path` means it in that source only.
    Mention(String),
    /// The test can reach any name of that source, or of all sources.
    MentionOfAll(Option<StoredPath>),
}

/// One definition of a source, with the hash of its value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    pub name: String,
    pub value: Digest,
}

/// What a test, a fixture or a module's import depends on. Units can need each other in a circle.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Unit {
    /// Positions in [`Results::dependencies`].
    pub dependencies: Vec<u32>,
    /// Positions in [`Results::units`].
    pub needs: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestResult {
    /// The runner's own name for it.
    pub id: BString,
    /// A position in [`Results::files`].
    pub file: u32,
    pub outcome: Outcome,
    /// Less what recording is estimated to have added.
    pub microseconds: u64,
    /// When it last really ran, which can be before its receipt's run.
    pub ran_at: Time,
    /// A position in [`Results::units`].
    pub unit: u32,
    /// It must really run whenever a later test does.
    pub leaves_state: bool,
    /// It leaves something that a later test could see.
    pub shares_state: bool,
    /// The positions of the tests that must really run whenever it does.
    pub after: Vec<u32>,
    /// It has both passed and failed on these inputs.
    pub is_flaky: bool,
    /// The line of its receipt's output that holds the runner's report. A plain pass needs none.
    pub report: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    /// The test skipped itself, or failed as expected.
    Skipped,
    Failed,
}

/// What a command's receipt says of the runners that it started.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suite {
    /// The receipts of their processes.
    pub processes: Vec<super::ObjectId>,
    /// The test files, from the workspace's root.
    pub files: Vec<BString>,
    pub tests: u32,
    /// When the oldest of the results that were handed to a runner was made.
    pub oldest: Option<Time>,
}
