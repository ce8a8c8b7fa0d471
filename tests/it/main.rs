//! Every integration test, in one binary so that there is one link step.

mod checks;
mod context;
mod diagnostics;
mod functions;
mod guard;
mod history;
mod hosts;
mod parsers;
mod sharing;
mod shipping;
mod store;
mod suites;
pub mod support;
#[path = "../../src/test_cases.rs"]
mod test_cases;
mod tools;
