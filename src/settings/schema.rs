//! Every setting, with its default and its description.

use std::time::Duration;

use super::{Mode, value::Value};

/// What a reused pass prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum OutputStyle {
    /// One line for a reused pass
    Brief,
    /// The recorded stdout and stderr
    Full,
}

/// One key of the settings file.
pub struct Setting {
    pub name: &'static str,
    pub about: &'static str,
    show: fn(&Settings) -> String,
    read: fn(&mut Settings, &str) -> Result<(), String>,
    copy: fn(&Settings, &mut Settings),
}

macro_rules! settings {
    ($(#[doc = $about:literal] $name:ident: $type:ty = $default:expr,)*) => {
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Settings {
            $(#[doc = $about] pub $name: $type,)*
            /// What is wrong with the file, each with its path and line. A key with a mistake
            /// has its [careful](Self::careful) value.
            pub problems: Vec<String>,
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($name: $default,)* problems: Vec::new() }
            }
        }

        impl Setting {
            pub const ALL: &[Setting] = &[$(Setting {
                name: stringify!($name),
                about: $about.trim_ascii(),
                show: |settings| settings.$name.show(),
                read: |settings, text| Value::read(text).map(|value| settings.$name = value),
                copy: |from, to| to.$name = from.$name,
            },)*];
        }
    };
}

settings! {
    /// The mode of workspaces that have none of their own
    mode: Mode = Mode::Evidence,
    /// What a reused pass prints: brief or full
    output: OutputStyle = OutputStyle::Brief,
    /// Answer checks from receipts
    reuse: bool = true,
    /// Record what each check reads
    observer: bool = true,
    /// Rerun only the stale tests of a suite
    split: bool = true,
    /// Reuse Python tests when only functions that they never ran changed
    function_level: bool = true,
    /// Run for real when an agent repeats a command after a reuse
    repeat: bool = true,
    /// Cut failing output that is longer than the agent's host keeps
    shorten_failures: bool = true,
    /// Record agents' edits in the log
    log_edits: bool = true,
    /// Refuse an agent's second read of an unchanged file
    read_memory: bool = true,
    /// Answer the first read of a large file with its outline
    outlines: bool = true,
    /// Run the JS/TS tests of an agent's changes first, and stop if one fails
    narrow: bool = true,
    /// Skip the rest of a narrowed suite even if those tests pass
    narrow_skip: bool = false,
    /// Tell an agent of the type and lint errors that its edit added
    new_errors: bool = true,
    /// Levels of importers that a narrowed suite always includes
    narrow_depth: u32 = 2,
    /// The most test files in a narrowed suite
    narrow_limit: u32 = 40,
    /// How long an observed pass is reused
    pass_lifetime: Duration = Duration::from_hours(24),
    /// How long a failure is replayed
    failure_lifetime: Duration = Duration::from_mins(30),
    /// How long a result that was not observed is reused
    unobserved_lifetime: Duration = Duration::from_mins(30),
    /// How long to wait for another agent's run of the same check
    wait: Duration = Duration::from_mins(10),
    /// The size past which a workspace's store is trimmed
    store_cap: u64 = 1 << 30,
    /// Processes that run a long Python suite side by side; 0 for one on each core
    jobs: u32 = 0,
}

impl Settings {
    pub fn processes(&self) -> usize {
        match self.jobs {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            jobs => jobs as usize,
        }
    }

    /// For settings that cannot be read: whatever the user meant, these do no harm.
    pub fn careful() -> Self {
        Self {
            output: OutputStyle::Full,
            reuse: false,
            split: false,
            function_level: false,
            shorten_failures: false,
            read_memory: false,
            outlines: false,
            narrow: false,
            new_errors: false,
            pass_lifetime: Duration::ZERO,
            failure_lifetime: Duration::ZERO,
            unobserved_lifetime: Duration::ZERO,
            store_cap: 1 << 40,
            jobs: 1,
            ..Self::default()
        }
    }
}

impl Setting {
    /// Looks a key up, taking `-` for `_`.
    pub fn named(name: &str) -> Result<&'static Setting, String> {
        let wanted = name.to_ascii_lowercase().replace('-', "_");
        Self::ALL.iter().find(|setting| setting.name == wanted).ok_or_else(|| {
            let begins_alike = |name: &&str| wanted.get(..3).is_some_and(|start| name.contains(start));
            let similar: Vec<_> = Self::ALL.iter().map(|setting| setting.name).filter(begins_alike).collect();
            match similar.as_slice() {
                [] => format!("there is no setting {name:?}; `click config list` shows them all"),
                _ => format!("there is no setting {name:?}; did you mean {}?", similar.join(" or ")),
            }
        })
    }

    /// Its value in `settings`, as the user would write it.
    pub fn value(&self, settings: &Settings) -> String {
        (self.show)(settings)
    }

    /// Its value as TOML.
    pub fn literal(&self, settings: &Settings) -> toml_edit::Value {
        let text = self.value(settings);
        text.parse().unwrap_or_else(|_| text.into())
    }

    pub(super) fn copy(&self, from: &Settings, to: &mut Settings) {
        (self.copy)(from, to);
    }

    pub(super) fn assign(&self, settings: &mut Settings, text: &str) -> Result<(), String> {
        (self.read)(settings, text.trim()).map_err(|why| format!("{}: {why}", self.name))
    }
}
