//! The user's home: switches, modes, the signing key and trust.
//!
//! All of it lies outside the workspace, where a sandboxed command cannot write. Hooks read it on
//! every call, so reading takes no lock and creates nothing; every write is a rename.

mod config;
mod files;
mod home;
pub mod hosts;
mod key;
mod mode;
mod reading;
mod schema;
mod transcript;
mod trust;
mod value;

pub use files::{hashed_name, remove_idle, write_atomically};
pub use home::Home;
pub use key::new_key;
pub use mode::Mode;
pub use schema::{OutputStyle, Setting, Settings};
pub use transcript::TranscriptPlace;
pub use trust::TrustedKey;
