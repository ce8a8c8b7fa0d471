//! Commands that only choose which tools the rest of the shell finds, or ask which packages there are.

use super::Execution;

pub(super) fn is_one(run: Execution) -> bool {
    let args: Vec<_> = run.args.iter().map(String::as_str).collect();
    match (run.name(), &args[..]) {
        ("source" | ".", [script]) => is_activation_script(run, script),
        ("deactivate", [])
        | ("conda" | "mamba" | "micromamba", ["activate" | "deactivate", ..])
        | ("nvm" | "fnm", ["use"] | ["use", _])
        | ("pyenv", ["shell" | "activate" | "deactivate", ..])
        | ("npm" | "pnpm", ["ls" | "list" | "why", ..]) => true,
        ("pip" | "pip3", [query, ..])
        | ("uv", ["pip", query, ..])
        | ("python" | "python3", ["-m", "pip", query, ..]) => matches!(*query, "list" | "show" | "freeze"),
        _ => false,
    }
}

/// Any script could be called `activate`, so it has to lie in a virtual environment.
fn is_activation_script(run: Execution, word: &str) -> bool {
    let script = run.locate(word).filter(|script| script.ends_with("activate"));
    script.is_some_and(|script| script.ancestors().nth(2).is_some_and(|it| it.join("pyvenv.cfg").is_file()))
}
