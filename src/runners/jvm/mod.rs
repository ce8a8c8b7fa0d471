//! What Maven and Gradle share.

use crate::{
    command::{Stop, strings},
    observe::Rules,
    runners::Purpose,
};

/// The tests run in `java` too, so it is no builder: only the build folder is excused, and not to the tests' own JVM.
pub fn rules(products: &str, scratch: Vec<String>) -> Rules {
    Rules {
        products: strings(products),
        scratch,
        tests: vec!["surefirebooter|ForkedBooter|Gradle Test Executor".into()],
        ..Rules::default()
    }
}

/// The purpose of a list of goals, each of which must be a check or `clean`.
pub fn purpose<'a>(
    goals: impl Iterator<Item = &'a str>,
    of: fn(&str) -> Option<Purpose>,
) -> Result<Purpose, Stop> {
    let purposes: Option<Vec<_>> = goals.filter(|goal| *goal != "clean").map(of).collect();
    let purposes = purposes.filter(|purposes| !purposes.is_empty()).ok_or(Stop::Unknown)?;
    Ok(if purposes.contains(&Purpose::Test) { Purpose::Test } else { Purpose::Analysis })
}
