//! Every integration test, in one binary so that there is one link step.
//!
//! Only `portable` runs on macOS and Windows. The others need the observer or a GNU userland.

#[cfg(target_os = "linux")]
mod checks;
#[cfg(target_os = "linux")]
mod context;
#[cfg(target_os = "linux")]
mod diagnostics;
#[cfg(target_os = "linux")]
mod functions;
#[cfg(target_os = "linux")]
mod guard;
#[cfg(target_os = "linux")]
mod history;
#[cfg(target_os = "linux")]
mod hosts;
#[cfg(target_os = "linux")]
mod javascript;
#[cfg(target_os = "linux")]
mod manual;
#[cfg(target_os = "linux")]
mod names;
#[cfg(target_os = "linux")]
mod observers;
#[cfg(target_os = "linux")]
mod parsers;
mod portable;
#[cfg(target_os = "linux")]
mod python;
#[cfg(target_os = "linux")]
mod sharing;
#[cfg(target_os = "linux")]
mod shipping;
#[cfg(target_os = "linux")]
mod store;
pub mod support;
#[cfg(target_os = "linux")]
mod systems;
#[cfg(target_os = "linux")]
#[path = "../../src/test_cases.rs"]
mod test_cases;
#[cfg(target_os = "linux")]
mod tools;
