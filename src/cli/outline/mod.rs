//! Outlines of source files.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, ensure};

use crate::{lang, workspace};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a file's symbols with their signatures and line ranges
    ///
    /// This is what an agent gets when it first reads the whole of a large file. It covers
    /// TypeScript, JavaScript, Python, Rust, Go, Java, C, C++, C# and Markdown.
    #[command(after_help = "Example:\n  click outline src/parser.ts")]
    Outline {
        /// The source file
        file: PathBuf,
    },
}

impl Command {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        let Self::Outline { file } = self;
        let text = outline(&file).with_context(|| format!("no outline of {}", file.display()))?;
        io::stdout().write_all(text.as_bytes())?;
        Ok(ExitCode::SUCCESS)
    }
}

fn outline(file: &Path) -> anyhow::Result<String> {
    let stat = std::fs::metadata(file)?;
    ensure!(stat.is_file(), "it is not a regular file");
    ensure!(
        stat.len() <= lang::MAX_SOURCE_BYTES,
        "it is over the limit of {} MiB",
        lang::MAX_SOURCE_BYTES >> 20
    );
    let cache = lang::Cache::of(workspace::find_root(file).as_deref());
    Ok(lang::outline(&cache, file, &std::fs::read(file)?)?.text)
}
