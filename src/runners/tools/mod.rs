//! Each tool's forms that are checks, and its caches and products.

mod cargo;
mod dotnet;
mod folders;
mod go;
mod go_cache;
pub mod javascript;
mod jvm;
mod native;
pub mod python;

pub use self::go_cache::GoVerdicts;
use super::{
    Adapter, Launch, Purpose,
    combined::merge,
    command::{Command, Stop},
    profile::Profile,
};

pub const WRITES: &str = "rewrites files";
pub const INTERACTS: &str = "watches for changes or waits for the user";
const INFORMS: &str = "only prints information";
const READS_INPUT: &str = "reads standard input";

/// Files that a tool passes over on its way to the sources.
const DOCUMENTS: &str = "*.md *.rst *.txt *.adoc README LICENSE* CHANGELOG .gitignore";

type Adapted = Result<Profile, Stop>;

/// The tool's usual name and its adapter.
pub(super) fn adapter(program: &str, command: &Command) -> Result<(&'static str, Box<dyn Adapter>), Stop> {
    let (name, adapt): (_, fn(&Command) -> Adapted) = match program {
        "pytest" | "py.test" => return Ok(("pytest", python::pytest(command)?)),
        "ruff" => ("ruff", python::ruff),
        "mypy" => ("mypy", python::mypy),
        "vitest" => ("vitest", javascript::vitest),
        "jest" => ("jest", javascript::jest),
        "eslint" => ("eslint", javascript::eslint),
        "tsc" => ("tsc", javascript::tsc),
        "biome" => ("biome", javascript::biome),
        "cargo" => ("cargo", cargo::cargo),
        "go" => ("go", go::go),
        "mvn" | "mvnw" => ("mvn", jvm::maven),
        "gradle" | "gradlew" => ("gradle", jvm::gradle),
        "dotnet" => ("dotnet", dotnet::dotnet),
        "make" | "gmake" => ("make", native::make),
        "cmake" => ("cmake", native::cmake),
        "ctest" => ("ctest", native::ctest),
        _ => return Err(Stop::Unknown),
    };
    let profile = adapt(command)?;
    command.refuse("-h --help -help --version", INFORMS)?;
    Ok((name, Box::new(profile)))
}

/// For a command that may start any tool.
pub fn generic() -> Box<dyn Adapter> {
    Box::new(any_tool("command"))
}

fn any_tool(name: &str) -> Profile {
    let rules = [python::rules(), javascript::rules(), cargo::rules(), go::rules(), native::rules()];
    Profile { rules: merge(rules), prepare: prepare_any_tool, ..Profile::new(name, Purpose::Test) }
}

/// Such a command may act on any variable, so it gets none if that can be helped. npm checks for an
/// update once a week, but in every run where it cannot note the date, as in a sandbox.
fn prepare_any_tool(launch: &mut Launch) {
    let folder = std::env::current_dir().unwrap_or_default();
    let uses_npm = folder.ancestors().any(|folder| folder.join("package.json").exists());
    if uses_npm && tempfile::tempfile_in(folders::home()).is_err() {
        javascript::stay_offline(launch);
    }
}

/// Whoever asks for a random order wants a new one each time.
fn unseeded(shuffle: Option<&str>, seed: Option<&str>) -> Option<String> {
    shuffle.filter(|_| seed.is_none()).map(|flag| format!("{flag} orders the tests at random"))
}
