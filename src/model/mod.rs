//! Ids, paths, causes and the working types of every record. `store::wire` has their stored forms.

mod check;
pub mod contract;
mod environment;
pub mod help;
pub mod hook;
mod id;
mod log;
mod observation;
mod path;
pub mod quote;
mod reason;
mod receipt;
mod record;
mod results;
pub mod spelling;
pub mod text;
mod time;
mod tree;
mod wide_globs;

pub use check::{Check, CheckNotes};
pub use environment::{Environment, Variable};
pub use id::{CheckId, Digest, ObjectId, PublicKey};
pub use log::{Decision, Edit, GroupDecision, GroupEntry, LogEntry, LogEvent, Request, TestCounts};
pub use observation::{
    CodeUse, Condition, Entry, EntryKind, Filter, Function, Input, Listing, Lookup, Observation, Pin, State,
};
pub use path::{Anchor, HELPERS_FOLDER, Places, StoredPath, bytes_of, is_absence, os_string_of};
pub use reason::{Cause, Detail, Reason};
pub use receipt::{Executable, Exit, Exposure, OutputInfo, Receipt, StdinUse, Stream, Watched};
pub use record::{Kind, Signature, Signed};
pub use results::{Dependency, Member, Outcome, Results, Suite, TestResult, Unit};
pub use time::{Time, human_duration};
pub use tree::{Tree, TreeEntry, TreeEntryKind};
pub use wide_globs::WideGlobs;
