//! A project's own `runtests.py`, which by custom sets Django or unittest up and runs it.

use crate::{
    command::{Command, Names},
    observe::Rules,
    runners::{
        django,
        profile::Profile,
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool =
    Tool::check(Names { programs: "", scripts: "runtests.py", ..Names::program("runtests.py") }, runtests);

fn runtests(command: &Command) -> Adapted {
    let profile = django::tests("runtests.py", command)?;
    let script =
        command.words.first().and_then(|name| std::fs::read_to_string(command.folder.join(name)).ok());
    Ok(match script.is_some_and(|text| text.contains("django.test")) {
        true => profile,
        false => Profile { starts_anything: true, rules: Rules::default(), load_helper: None, ..profile },
    })
}
