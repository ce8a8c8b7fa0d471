//! The TypeScript compiler.

use crate::{
    command::{Command, INFORMS, INTERACTS, WRITES, arguments},
    runners::{
        javascript,
        profile::{Profile, counted},
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = javascript::step_tool("tsc", tsc);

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
        ..javascript::step("tsc", command)
    })
}
