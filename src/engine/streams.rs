//! Putting Click's standard streams back, so that a command can run as if for the first time.

use std::{
    fs::File,
    io::{self, IsTerminal, Seek, SeekFrom},
};

/// Those of stdin, stdout and stderr that are files, each with where it stood.
pub struct Streams {
    stdin: Option<(File, u64)>,
    outputs: [Option<(File, u64)>; 2],
}

impl Streams {
    pub fn mark() -> Self {
        let with_length = |file: File| Some(file.metadata().ok()?.len()).map(|length| (file, length));
        Self {
            stdin: file_behind(io::stdin())
                .and_then(|file| Some((&file).stream_position().ok()?).map(|at| (file, at))),
            outputs: [file_behind(io::stdout()), file_behind(io::stderr())].map(|file| with_length(file?)),
        }
    }

    pub fn can_rewind_stdin(&self) -> bool {
        self.stdin.is_some()
    }

    /// Takes back what was printed to a file, unless something else wrote there too. Returns whether
    /// another run would get its input: a person at a terminal can type it again.
    pub fn rewind(&mut self, read_stdin: bool, printed: [u64; 2]) -> bool {
        for (output, own) in self.outputs.iter_mut().zip(printed) {
            let Some((file, start)) = output.as_mut().map(|(file, start)| (file, *start)) else { continue };
            let grown = file.metadata().map_or(0, |found| found.len().saturating_sub(start));
            if grown == own || grown == printed.iter().sum::<u64>() {
                let _ = file.set_len(start).and_then(|()| file.seek(SeekFrom::Start(start)));
            }
        }
        match &mut self.stdin {
            Some((file, start)) => file.seek(SeekFrom::Start(*start)).is_ok(),
            None => !read_stdin || io::stdin().is_terminal(),
        }
    }
}

#[cfg(unix)]
fn file_behind(stream: impl std::os::fd::AsFd) -> Option<File> {
    let file = File::from(stream.as_fd().try_clone_to_owned().ok()?);
    file.metadata().is_ok_and(|found| found.is_file()).then_some(file)
}

/// Windows does not tell a pipe from a file by its metadata, so nothing is taken back there.
#[cfg(not(unix))]
fn file_behind<S>(_stream: S) -> Option<File> {
    None
}
