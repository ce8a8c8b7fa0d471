//! Gradle.

use crate::{
    command::{Command, Flags, INFORMS, INTERACTS, Names, WRITES, listed, strings},
    runners::{
        Purpose, folders, jvm,
        profile::{Profile, last_line},
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool::check(Names { scripts: "gradlew", ..Names::program("gradle") }, gradle);

const FLAGS: Flags = Flags::words(
    "--tests -x --exclude-task -p --project-dir -b --build-file -c --settings-file -g --gradle-user-home \
        -I --init-script -D -P --console --warning-mode --max-workers --include-build --project-cache-dir",
);

fn gradle(command: &Command) -> Adapted {
    let tasks = FLAGS.operands(command.args()).filter_map(|(_, path)| path.rsplit(':').next());
    let purpose = jvm::purpose(tasks, |task| {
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
    let fresh = command.flag("--rerun --rerun-tasks -U --refresh-dependencies");
    let scratch = [
        strings("./**/.gradle ./**/.kotlin ~/.gradle {/tmp,$TMPDIR}/gradle*"),
        folders::set_by("GRADLE_USER_HOME", ""),
    ]
    .concat();
    Ok(Profile {
        rules: jvm::rules("./**/build", scratch),
        always_runs: fresh.map(|flag| format!("{flag} asks for a new run")),
        summary: |tail| last_line(tail, |line| line.starts_with("BUILD ")),
        ..Profile::new("gradle", purpose)
    })
}
