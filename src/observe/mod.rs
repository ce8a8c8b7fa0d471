//! What a run read and wrote.
//!
//! An observer hands each call that takes a path or an address to a supervisor thread, which notes it
//! in a trace. At the end the trace is held against the disk and becomes an observation. One observer is a
//! seccomp filter. The other lies inside Python and Node.js, and needs nothing of the system.
//!
//! Neither sees clocks, randomness, `/proc`, `/sys`, devices, System V IPC, or reads
//! from a duplicate of an inherited descriptor. `docs/reuse.md` has the rules.

pub mod bytecode;
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only seccomp tells of some calls"))]
mod calls;
mod findings;
mod inputs;
mod rules;
mod runtime;
mod zones;

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod seccomp;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[path = "unavailable.rs"]
mod seccomp;

use std::{path::PathBuf, sync::Arc};

pub use calls::Question;
pub use findings::{Disturbance, Findings, Share, Shares};
pub use inputs::{found::key_of, segments::LOADING, shares::Followed};
pub use rules::{KindProbe, Resolver, Rules};
pub use runtime::Watch;
pub use seccomp::{ObservedRun, Observer, is_observed, probe, respond_until_hangup, send_marker};
pub use zones::{Zone, Zones};

use crate::workspace::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    Seccomp,
    Runtime,
}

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
