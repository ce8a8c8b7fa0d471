//! Whether anything in a project may look at `PYTHONPATH` before a runner has restored it.
//!
//! No other way into every interpreter exists: a virtual environment ignores the user's site folder,
//! and Click writes nothing into one. So a project that spells the variable runs without the helper.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use rayon::prelude::*;

use crate::{
    command::listed,
    model::bytes_of,
    runners::Project,
    workspace::{find_program, secrets::is_dotenv},
};

/// With one of these a `.pth` file starts coverage.py, before the helper can keep out of its sight.
pub const EARLY_COVERAGE: [&str; 3] =
    ["COVERAGE_PROCESS_START", "COVERAGE_PROCESS_CONFIG", "COV_CORE_SOURCE"];

/// Reading more would hold a short command up.
const MAX_FILES: usize = 20_000;
/// A larger file is data.
const MAX_BYTES: u64 = 1 << 20;

/// What no local command takes orders from.
const PROSE: &str = "md rst txt adoc html log po";
const ELSEWHERE: &str = "Dockerfile .gitlab-ci.yml .circleci .devcontainer .idea .vscode";

/// Which files can act before a runner starts.
#[derive(Clone, Copy)]
pub enum Readers {
    Any,
    /// Python code other than tests, and files of variables.
    BeforeTests,
}

/// Fails unless the project has Python code and neither it nor the command's `words` spell the variable.
pub fn rule_out(words: &[String], project: &Project, readers: Readers) -> io::Result<()> {
    let refuse = |why: String| Err(io::Error::other(why));
    let files = project.snapshot.files();
    if !files.iter().any(|(path, _)| path.ends_with(b".py")) {
        return refuse("the workspace has no Python file".into());
    }
    if words.iter().any(|word| spells(word.as_bytes(), false)) {
        return refuse("the command spells PYTHONPATH".into());
    }
    let unignored = files.iter().map(|(path, _)| project.root.join(path.to_path_lossy()));
    let may_act = |path: &PathBuf| may_act(path.strip_prefix(project.root).unwrap_or(path), readers);
    let mut paths: Vec<_> =
        unignored.chain(project.snapshot.ignored().iter().cloned()).filter(may_act).collect();
    if paths.len() > MAX_FILES {
        return refuse(format!("over {MAX_FILES} files may spell PYTHONPATH"));
    }
    // The command may name a script outside the workspace, or in an ignored folder.
    let named = words.iter().flat_map(|word| word.split([' ', '=']).chain([word.as_str()]));
    paths.extend(
        named
            .flat_map(|word| [Some(project.folder.join(word)), find_program(word.as_ref(), project.folder)])
            .flatten(),
    );
    match paths.par_iter().find_any(|path| file_spells(path)) {
        Some(path) => refuse(format!("{} spells PYTHONPATH", path.display())),
        None => Ok(()),
    }
}

fn may_act(path: &Path, readers: Readers) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    match readers {
        Readers::BeforeTests if extension == "py" => {
            !listed("test tests", stem) && !stem.starts_with("test_")
        }
        Readers::BeforeTests => is_dotenv(bytes_of(path)),
        Readers::Any => {
            let is_elsewhere = path.starts_with(".github/workflows")
                || path.iter().any(|part| listed(ELSEWHERE, &part.to_string_lossy()));
            !is_elsewhere && (!listed(PROSE, extension) || stem == "CMakeLists")
        }
    }
}

fn file_spells(path: &Path) -> bool {
    let is_python = path.extension().is_some_and(|extension| extension == "py");
    path.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_BYTES)
        // Every interpreter has the name among its strings.
        && fs::read(path).is_ok_and(|text| spells(&text, is_python) && !text.contains(&0))
}

/// In Python a name between spaces is part of a message, as in every `manage.py`.
fn spells(text: &[u8], is_python: bool) -> bool {
    ["PYTHONPATH"].iter().chain(&EARLY_COVERAGE).any(|name| {
        let is_in_sentence = |at: usize| {
            text[..at].ends_with(b" ") && matches!(&text[at + name.len()..], [b' ', b'a'..=b'z', ..])
        };
        text.find_iter(name).any(|at| !(is_python && is_in_sentence(at)))
    })
}
