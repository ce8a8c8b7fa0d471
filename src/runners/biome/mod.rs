//! Biome.

use crate::{
    command::{Command, INTERACTS, Names, READS_INPUT, Stop, WRITES, listed},
    runners::{
        Purpose, javascript,
        profile::{Profile, joined, last_line},
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool {
    routine: &[r"Checked \d+ files? in \S+ No fixes applied\."],
    ..Tool::check(Names::node("biome"), biome)
};

fn biome(command: &Command) -> Adapted {
    let verb =
        command.args().first().filter(|verb| listed("check lint format ci", verb)).ok_or(Stop::Unknown)?;
    command.refuse("--write --fix --apply --apply-unsafe --suppress", WRITES)?;
    command.refuse("--watch", INTERACTS)?;
    command.refuse("--stdin-file-path", READS_INPUT)?;
    Ok(Profile {
        summary: |tail| {
            let checked = last_line(tail, |line| line.starts_with("Checked "));
            let found = tail.lines().filter_map(|line| line.strip_prefix("Found "));
            let checked = checked.and_then(|line| Some(line.split_once(" in ")?.0.to_owned()));
            joined([checked].into_iter().chain(found.map(|it| Some(it.trim_end_matches('.').to_owned()))))
        },
        ..javascript::profile(&format!("biome {verb}"), Purpose::Analysis)
    })
}
