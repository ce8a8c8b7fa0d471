//! pytest and unittest.

pub mod fingerprint;
mod helper;
mod pytest;
mod report;
mod unittest;

pub use pytest::pytest;
pub use report::RunnerReport;
pub use unittest::unittest;

use crate::observe::Rules;

/// coverage.py reads its last report only to spare itself writing the same pages again.
pub const COVERAGE_REPORT: &str = "./**/htmlcov";

/// Runners only ask whether these exist, and the observer controls the bytecode of the sources.
fn rules() -> Rules {
    let mut timeless = vec!["./**/*.{cfg,ini,toml}".to_owned()];
    if std::env::var_os("PYTHONPYCACHEPREFIX").is_none() {
        timeless.push("./**/*.py".into());
    }
    Rules { timeless, products: vec![COVERAGE_REPORT.into()], ..Rules::default() }
}
