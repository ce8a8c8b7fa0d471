//! Offline, with only what the SDK ships.

use super::{check, project};
use crate::support::{Repo, toolbox};

/// The SDK has no test framework, so the program is its own test.
const PROJECT: &str = r#"<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><OutputType>Exe</OutputType><TargetFramework>net10.0</TargetFramework></PropertyGroup>
  <Target Name="SelfTest" BeforeTargets="VSTest" DependsOnTargets="Build">
    <Exec Command="dotnet &quot;$(TargetPath)&quot;" />
  </Target>
</Project>
"#;

fn calculator() -> Repo {
    let mut repo = project(&[
        ("calc.csproj", PROJECT),
        ("nuget.config", "<configuration><packageSources><clear /></packageSources></configuration>\n"),
        ("Program.cs", "int Add(int a, int b) => a + b;\nreturn Add(1, 2) == 3 ? 0 : 1;\n"),
    ]);
    repo.prepend_path(toolbox::dotnet());
    repo.sh("mkdir -p ~/.local/share");
    for switch in
        ["CLI_TELEMETRY_OPTOUT", "CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "SYSTEM_GLOBALIZATION_INVARIANT"]
    {
        repo.set(format!("DOTNET_{switch}"), "true");
    }
    repo.set("DOTNET_GENERATE_ASPNET_CERTIFICATE", "false");
    repo
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_build() {
    check(&calculator(), "dotnet build")
        .is_reused("0 Error(s)")
        .outlasts_a_readme_edit()
        .rebuilds("bin/Debug/net10.0/calc.dll")
        .catches("Program.cs", "a + b", "a + c");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_test() {
    check(&calculator(), "dotnet test").is_reused("").catches("Program.cs", "a + b", "a - b");
}
