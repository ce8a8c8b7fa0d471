//! The TypeScript compiler.

use crate::{
    command::{Command, INFORMS, INTERACTS, Names, WRITES, arguments},
    runners::{
        Purpose, javascript,
        profile::{Profile, counted},
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool::check(Names::node("tsc"), tsc);

fn tsc(command: &Command) -> Adapted {
    // The compiler ignores the case of its flags, and takes one dash for two.
    let normal = |arg: &String| arg.to_ascii_lowercase().replacen("--", "-", 1);
    let args: Vec<_> = command.args().iter().map(normal).collect();
    let informing = match arguments::find(&args, "-b -build") {
        Some(_) => "-dry",
        None => "-v -all -showconfig",
    };
    for (flags, effect) in
        [("-w -watch -lsp -api", INTERACTS), ("-init -clean", WRITES), (informing, INFORMS)]
    {
        if let Some(flag) = arguments::find(&args, flags) {
            let dash = if flag.len() > 2 { "-" } else { "" };
            return Err(command.untouched(&format!("{dash}{flag}"), effect));
        }
    }
    Ok(Profile {
        summary: |tail| counted(tail.lines().filter(|line| line.contains("error TS")).count(), "error"),
        ..javascript::profile("tsc", Purpose::Analysis)
    })
}
