//! The helper that Go starts in place of one package's test binary.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
    time::Instant,
};

use bstr::ByteSlice;

use super::{
    board::{self, Board, Orders, Run},
    child,
    engine::mark,
};
use crate::model::{Digest, bytes_of};

/// The flags with which Go's cache works, from `go help test`, and those that Go adds by itself.
const CACHEABLE: &str = "benchtime coverprofile cpu failfast fullpath gocoverdir list outputdir paniconexit0 \
                         parallel run short skip timeout v";
/// These only say where products go, mostly in a folder that is new each time.
const PLACES: &str = "coverprofile gocoverdir outputdir";

pub fn run(binary: &Path, args: &[OsString]) -> ExitCode {
    let mut command = Command::new(binary);
    // Unless a log is left, Go keeps nothing of this run.
    let Ok((board, orders)) = Board::inherited() else {
        command.args(args);
        return child::replace_with(command);
    };
    // SAFETY: it is the board's, which nothing else in this process uses.
    unsafe { libc::close(board::DESCRIPTOR) };
    let Ok(mut run) = describe(binary, args, &orders) else {
        command.args(args);
        return child::replace_with(command);
    };
    if orders.is_left_to_others(&run.package) && board.report(&run).is_ok() {
        // Go then prints `[no tests to run]`.
        println!("testing: warning: no tests to run\nPASS");
        return ExitCode::SUCCESS;
    }

    let work_folder = binary.parent().filter(|folder| folder.join("_testmain.go").exists());
    let is_cacheable = orders.names_packages && args.iter().all(|arg| is_among(CACHEABLE, arg));
    let draft = work_folder.filter(|_| is_cacheable).map(|folder| folder.join("testlog.draft"));
    command.args(
        draft.iter().map(|draft| OsString::from_iter(["-test.testlogfile=".as_ref(), draft.as_os_str()])),
    );
    command.args(args);

    let lane = format!("lane\n{}", run.segment);
    let (is_followed, start) = (mark(&lane).is_ok(), Instant::now());
    let ended = child::run(&mut command);
    run.microseconds = start.elapsed().as_micros() as u64;
    run.passed = Some(ended.as_ref().is_ok_and(|status| status.success()));
    if is_followed
        && mark(&lane).and_then(|()| board.report(&run)).is_ok()
        && let Some(draft) = draft
    {
        let _ = leave_log(&board, &run, &draft);
    }
    child::end_like(&command, ended)
}

fn is_among(flags: &str, arg: &OsString) -> bool {
    let name = arg.to_str().and_then(|arg| arg.strip_prefix("-test.")?.split('=').next());
    name.is_some_and(|name| crate::command::listed(flags, name))
}

/// An id is the package's folder, then `@` and a digest of the binary and its arguments.
fn describe(binary: &Path, args: &[OsString], orders: &Orders) -> anyhow::Result<Run> {
    let package = std::env::current_dir()?;
    let mut words = vec![content_id(binary)?];
    words.extend(args.iter().filter(|arg| !is_among(PLACES, arg)).map(|arg| bytes_of(arg).to_vec()));
    let digest = Digest::of(&words.join(&0));
    let folder = package.strip_prefix(&orders.root).unwrap_or(&package);
    let id = format!("{}@{}", folder.display(), hex::encode(&digest.0[..8]));
    let serial = board::new_serial()?;
    // A process id could come again in a long run. The highest segment and 0 are the suite's.
    let segment = (serial >> 29) as u32 + 1;
    Ok(Run { id, package, passed: None, microseconds: 0, segment, serial })
}

/// The folder of a package by its id, from the workspace's root.
pub fn folder_of(id: &str) -> PathBuf {
    id.rsplit_once('@').map_or(id, |(folder, _)| folder).into()
}

/// The last part of a build id hashes all the rest of the binary, so an edit that changes no code leaves
/// it alone. Go's cache goes by the same.
fn content_id(binary: &Path) -> anyhow::Result<Vec<u8>> {
    /// Go's own reader looks this far.
    const HEAD: u64 = 32 << 10;
    let mut head = Vec::new();
    File::open(binary)?.take(HEAD).read_to_end(&mut head)?;
    let in_note = |at: usize| {
        let parts: Vec<_> = head.get(at + 4..at + 4 + 83)?.split_str("/").collect();
        (parts.len() == 4 && parts.iter().all(|part| part.len() == 20)).then(|| parts[3].to_vec())
    };
    match head.find_iter(b"Go\0\0").find_map(in_note) {
        Some(id) => Ok(id),
        None => Ok(Digest::of(&fs::read(binary)?).0.to_vec()),
    }
}

/// With `-exec`, Go asks for no log, but still takes one that it finds. It must never find one without
/// the ticket.
fn leave_log(board: &Board, run: &Run, draft: &Path) -> anyhow::Result<()> {
    let mut log = fs::read(draft)?;
    anyhow::ensure!(log.ends_with(b"\n"), "the log is cut short");
    log.extend(board::log_line(&run.id).bytes());
    board.lay_out(&run.id, run.serial)?;
    fs::write(draft, log)?;
    Ok(fs::rename(draft, draft.with_extension("txt"))?)
}
