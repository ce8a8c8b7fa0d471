//! Maven and Gradle.

use super::{Adapted, INFORMS, INTERACTS, WRITES, folders};
use crate::observe::Rules;
use crate::runners::{
    Purpose,
    command::{Command, Stop},
    options::{self, listed, strings},
    profile::{Profile, last_line},
};

/// The tests run in `java` too, so it is no builder: only the build folder is excused, and not to the tests' own JVM.
fn rules(products: &str, scratch: Vec<String>) -> Rules {
    Rules {
        products: strings(products),
        scratch,
        tests: vec!["surefirebooter|ForkedBooter|Gradle Test Executor".into()],
        ..Rules::default()
    }
}

/// The purpose of a list of goals, each of which must be a check or `clean`.
fn purpose<'a>(
    goals: impl Iterator<Item = &'a str>,
    of: fn(&str) -> Option<Purpose>,
) -> Result<Purpose, Stop> {
    let purposes: Option<Vec<_>> = goals.filter(|goal| *goal != "clean").map(of).collect();
    let purposes = purposes.filter(|purposes| !purposes.is_empty()).ok_or(Stop::Unknown)?;
    Ok(if purposes.contains(&Purpose::Test) { Purpose::Test } else { Purpose::Analysis })
}

pub(super) fn maven(command: &Command) -> Adapted {
    let valued = "-f --file -pl --projects -P --activate-profiles -s --settings -gs --global-settings -T --threads \
        -rf --resume-from -D --define -l --log-file -t --toolchains -b --builder --color";
    let goals = options::operands(command.args(), valued).map(|(_, goal)| goal);
    let purpose = purpose(goals, |goal| match goal {
        "test" | "package" | "verify" | "integration-test" | "surefire:test" => Some(Purpose::Test),
        "validate" | "compile" | "test-compile" => Some(Purpose::Analysis),
        _ => goal.ends_with(":check").then_some(Purpose::Analysis),
    })?;
    command.refuse("-Dmaven.surefire.debug -Dmaven.failsafe.debug", INTERACTS)?;
    command.refuse("-v", INFORMS)?;
    Ok(Profile {
        rules: rules("./**/target", strings("~/.m2 {/tmp,$TMPDIR}/{surefire,jansi,libjansi}*")),
        always_runs: options::find(command.args(), "-U --update-snapshots")
            .map(|it| format!("{it} asks for new dependencies")),
        summary: |tail| {
            let line = last_line(tail, |line| line.contains("Tests run:") && !line.contains("Time elapsed"))
                .or_else(|| last_line(tail, |line| line.contains("] BUILD ")))?;
            Some(line.split_once("] ").map_or(line.as_str(), |(_, text)| text).to_owned())
        },
        ..Profile::new("mvn", purpose)
    })
}

pub(super) fn gradle(command: &Command) -> Adapted {
    let valued = "--tests -x --exclude-task -p --project-dir -b --build-file -c --settings-file -g --gradle-user-home \
        -I --init-script -D -P --console --warning-mode --max-workers --include-build --project-cache-dir";
    let tasks = options::operands(command.args(), valued).filter_map(|(_, path)| path.rsplit(':').next());
    let purpose = purpose(tasks, |task| {
        let starts = |stems: &str| stems.split(' ').any(|stem| task.starts_with(stem));
        if task.ends_with("Fix") || starts("connected install publish update record") {
            None
        } else if starts("compile assemble lint checkstyle")
            || listed("classes testClasses", task)
            || task.ends_with("Check")
        {
            Some(Purpose::Analysis)
        } else {
            (listed("test check build", task) || task.ends_with("Test")).then_some(Purpose::Test)
        }
    })?;
    command.refuse("-t --continuous --debug-jvm -Dorg.gradle.debug --scan", INTERACTS)?;
    command.refuse("--write-locks --update-locks -M --write-verification-metadata", WRITES)?;
    command.refuse("-v -m --dry-run", INFORMS)?;
    let fresh = options::find(command.args(), "--rerun --rerun-tasks -U --refresh-dependencies");
    let scratch = [
        strings("./**/.gradle ./**/.kotlin ~/.gradle {/tmp,$TMPDIR}/gradle*"),
        folders::set_by("GRADLE_USER_HOME", ""),
    ]
    .concat();
    Ok(Profile {
        rules: rules("./**/build", scratch),
        always_runs: fresh.map(|flag| format!("{flag} asks for a new run")),
        summary: |tail| last_line(tail, |line| line.starts_with("BUILD ")),
        ..Profile::new("gradle", purpose)
    })
}
