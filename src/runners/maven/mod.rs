//! Maven.

use crate::{
    command::{Command, Flags, INFORMS, INTERACTS, Names, strings},
    runners::{
        Purpose, jvm,
        profile::{Profile, last_line},
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool::check(Names { scripts: "mvnw", ..Names::program("mvn") }, maven);

const FLAGS: Flags = Flags::words(
    "-f --file -pl --projects -P --activate-profiles -s --settings -gs --global-settings -T --threads \
        -rf --resume-from -D --define -l --log-file -t --toolchains -b --builder --color",
);

fn maven(command: &Command) -> Adapted {
    let goals = FLAGS.operands(command.args()).map(|(_, goal)| goal);
    let purpose = jvm::purpose(goals, |goal| match goal {
        "test" | "package" | "verify" | "integration-test" | "surefire:test" => Some(Purpose::Test),
        "validate" | "compile" | "test-compile" => Some(Purpose::Analysis),
        _ => goal.ends_with(":check").then_some(Purpose::Analysis),
    })?;
    command.refuse("-Dmaven.surefire.debug -Dmaven.failsafe.debug", INTERACTS)?;
    command.refuse("-v", INFORMS)?;
    Ok(Profile {
        rules: jvm::rules("./**/target", strings("~/.m2 {/tmp,$TMPDIR}/{surefire,jansi,libjansi}*")),
        always_runs: command
            .flag("-U --update-snapshots")
            .map(|it| format!("{it} asks for new dependencies")),
        summary: |tail| {
            let line = last_line(tail, |line| line.contains("Tests run:") && !line.contains("Time elapsed"))
                .or_else(|| last_line(tail, |line| line.contains("] BUILD ")))?;
            Some(line.split_once("] ").map_or(line.as_str(), |(_, text)| text).to_owned())
        },
        ..Profile::new("mvn", purpose)
    })
}
