//! What a run read and wrote.
//!
//! A seccomp filter hands every system call that takes a path or an address to a supervisor
//! thread, which notes it in a [`Trace`] and lets it go on. At the end the trace is held against
//! the disk and becomes an observation.
//!
//! The observer does not see clocks, randomness, `/proc`, `/sys`, devices, System V IPC, or reads
//! from a duplicate of an inherited descriptor. `docs/reuse.md` has the rules.

pub mod bytecode;
mod calls;
mod findings;
mod inputs;
mod rules;
mod zones;

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod seccomp;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[path = "unavailable.rs"]
mod seccomp;

use std::{path::PathBuf, sync::Arc};

pub use calls::Question;
pub use findings::{Disturbance, Findings, Share, Shares};
pub use rules::{KindProbe, Resolver, Rules};
pub use seccomp::{ObservedRun, Observer, is_observed, probe, respond_until_hangup, send_marker};
pub use zones::{Zone, Zones};

use crate::workspace::Workspace;

/// What an observed run needs besides its command.
pub struct Setup {
    pub workspace: Arc<Workspace>,
    pub rules: Rules,
    /// The folder that the command starts in.
    pub folder: PathBuf,
    /// Whether a helper may speak up in it, so that its accesses are worth sorting into segments.
    pub has_helper: bool,
}

/// Called before each write to stderr goes ahead, so that two pipes can be read in the order in
/// which they were written.
pub type BeforeStderr = Box<dyn Fn() + Send>;
