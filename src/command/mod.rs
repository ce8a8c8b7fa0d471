//! Reading a command line: its flags, and what its wrappers and package scripts start.
//!
//! No tool is known here. `runners` supplies them through [`Tools`].

pub mod arguments;
mod context;
mod lexer;
mod managers;
mod package;
mod python;
mod resolver;
mod script;
mod spellings;
mod wrappers;

pub use arguments::Arguments;
pub use context::{Command, INFORMS, INTERACTS, READS_INPUT, Stop, WRITES, program_name, words_of};
pub use lexer::{Flag, Flags, Token, listed, strings};
pub use resolver::{Found, Names, Part, Resolver, Route, Tools};
pub use script::is_named_like_check;
