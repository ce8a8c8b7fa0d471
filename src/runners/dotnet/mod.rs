//! The .NET SDK.

use crate::{
    command::{Command, INTERACTS, Names, Stop, strings},
    observe::Rules,
    runners::{
        Launch, Purpose,
        profile::{Profile, joined, last_line, set_default},
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool::check(Names::program("dotnet"), dotnet);

fn dotnet(command: &Command) -> Adapted {
    let (name, purpose) = match command.args().first().map_or("", String::as_str) {
        "test" => ("dotnet test", Purpose::Test),
        "build" => ("dotnet build", Purpose::Analysis),
        _ => return Err(Stop::Unknown),
    };
    command.refuse("--interactive", INTERACTS)?;
    if command.variable("VSTEST_HOST_DEBUG").is_some_and(|value| value == "1") {
        return Err(Stop::Untouched("VSTEST_HOST_DEBUG waits for a debugger".into()));
    }
    let rules = Rules {
        products: strings("./**/{bin,obj,artifacts,TestResults}"),
        scratch: strings(
            "~/.dotnet ~/.nuget ~/.local/share/NuGet \
             {/tmp,$TMPDIR}/{.dotnet,MSBuild*,NuGetScratch*,clr-debug-pipe-*,dotnet-diagnostic-*}",
        ),
        // Tests run in `dotnet` too.
        builders: strings(if purpose == Purpose::Analysis { "dotnet" } else { "" }),
        tests: vec![r"testhost\.(dll|exe)".into()],
        ..Rules::default()
    };
    Ok(Profile {
        rules,
        prepare: without_servers,
        summary: |tail| {
            last_line(tail, |line| line.starts_with("Passed!") || line.starts_with("Failed!")).or_else(|| {
                joined([" Warning(s)", " Error(s)"].map(|end| last_line(tail, |it| it.ends_with(end))))
            })
        },
        ..Profile::new(name, purpose)
    })
}

/// Build servers work where the observer cannot see, and telemetry is an outside service.
fn without_servers(launch: &mut Launch) {
    set_default(launch, "MSBUILDDISABLENODEREUSE", "1");
    set_default(launch, "DOTNET_CLI_USE_MSBUILD_SERVER", "0");
    set_default(launch, "UseSharedCompilation", "false");
    set_default(launch, "UseRazorBuildServer", "false");
    set_default(launch, "DOTNET_CLI_TELEMETRY_OPTOUT", "1");
    set_default(launch, "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "1");
}
