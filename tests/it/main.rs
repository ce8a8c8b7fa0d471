//! Every integration test, in one binary so that there is one link step.

mod checks;
mod context;
mod diagnostics;
mod functions;
mod guard;
mod history;
mod hosts;
mod sharing;
mod store;
mod suites;
pub mod support;
mod tools;
