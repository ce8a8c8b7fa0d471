//! Read memory and outlines: the two reasons to turn a read down, once.
//!
//! Lines are remembered only after they are found in what the host says it delivered, and
//! repeating a refused call always passes. So the worst that a mistake costs is one call.

mod memory;
mod permissions;
mod request;
mod text_file;
mod transcript;

use std::path::{Path, PathBuf};

use self::{
    memory::{Delivery, Memory, Refusal},
    request::{Read, ReadCall, Span},
    text_file::TextFile,
};
use super::{
    Hook,
    conversation::{Note, note_path},
};
use crate::{
    lang,
    model::{
        Digest, bytes_of,
        help::Help,
        hook::{Call, Host, Tool, ToolResult, Verdict},
        text::some_of,
    },
    settings::TranscriptPlace,
};

/// A file gets an outline if it is over both.
const OUTLINE_LINES: usize = 800;
const OUTLINE_BYTES: u64 = 24 * 1024;

/// An agent that insists pays one more turn: some 3,500 tokens, with 30,000 of context sent again
/// at a cache's tenth of the price. At even odds, a refusal has to save about half of that.
const MIN_SAVED_BYTES: usize = 8 * 1024;

pub(super) fn before(hook: &Hook, call: &Call) -> anyhow::Result<Verdict> {
    let is_on = hook.settings.read_memory || hook.settings.outlines;
    let request = is_on.then(|| ReadCall::of(&call.tool, &hook.event.cwd)).flatten();
    let Some(reads) = request.filter(|request| request.only_reads).and_then(|it| resolved(it.reads)) else {
        return Ok(Verdict::default());
    };
    let first = &reads[0];
    let may_outline = hook.settings.outlines && reads.len() == 1 && is_outline_candidate(hook.root, first);
    let memory_path = memory_path(hook, &first.path);
    if !may_outline && !memory_path.exists() {
        return Ok(Verdict::default());
    }
    let key = Digest::of(format!("{reads:?}").as_bytes());
    let path = hook.name_of(&first.path);

    let mut note = Note::<Memory>::open(&memory_path)?;
    if let Some(refusal) = note.value.take_refusal(key) {
        note.save()?;
        hook.log(Help::ReadRepeated { path, bytes: refusal.saved_bytes });
        return Ok(Verdict::default());
    }
    let may_outline = may_outline && !note.value.outline_settled;
    drop(note);

    let (text, help, saved_bytes) = if let Some((text, bytes)) = already_given(hook, &reads) {
        let saved_bytes = (bytes - text.len()) as u64;
        (text, Help::ReadRefused { path, saved_bytes }, saved_bytes)
    } else if may_outline && let Some((text, bytes)) = outline(hook, call, &first.path) {
        let (file_bytes, outline_bytes) = (bytes as u64, text.len() as u64);
        (
            text,
            Help::OutlineGiven { path, file_bytes, outline_bytes },
            file_bytes.saturating_sub(outline_bytes),
        )
    } else {
        return Ok(Verdict::default());
    };
    // A refusal that could not be saved could not be overcome either, so an error lets the call pass.
    let mut note = Note::<Memory>::open(&memory_path)?;
    note.value.outline_settled |= first.span == Span::Whole;
    note.value.refuse(Refusal { call: key, saved_bytes });
    note.save()?;
    hook.log(help);
    Ok(Verdict::refuse(text))
}

pub(super) fn after(hook: &Hook, call: &Call, outcome: &ToolResult) -> anyhow::Result<Verdict> {
    // A host cuts the output of a failure too, and does not say so.
    let is_cut = outcome.truncated && outcome.lines.is_none();
    if !hook.settings.read_memory || outcome.succeeded == Some(false) || is_cut {
        return Ok(Verdict::default());
    }
    for read in ReadCall::of(&call.tool, &hook.event.cwd).unwrap_or_default().reads {
        let Ok(path) = dunce::canonicalize(&read.path) else { continue };
        let Some(file) = TextFile::read(&path) else { continue };
        let lines = file.range(match outcome.lines {
            Some((first, count)) => {
                Span::Lines(first as usize, first.saturating_add(count).saturating_sub(1) as usize)
            }
            None => read.span,
        });
        if !file.printed(&lines, read.numbered).is_some_and(|text| outcome.text.contains(&text)) {
            continue;
        }
        // Codex gives such ids to the calls that a script makes, whose output is the script's to pass on.
        let mut unconfirmed = None;
        if hook.event.host == Host::Codex && call.id.starts_with("exec-") {
            let Some(transcript) = hook.event.transcript.as_deref().filter(|path| path.is_file()) else {
                continue;
            };
            unconfirmed = Some(TranscriptPlace::end_of(transcript));
        }
        let mut note = Note::<Memory>::open(&memory_path(hook, &path))?;
        note.value.record(&file, Delivery { lines, numbered: read.numbered, unconfirmed });
        note.save()?;
    }
    Ok(Verdict::default())
}

/// The reads with every spelling of a path made the same. `None` if a file is missing.
fn resolved(reads: Vec<Read>) -> Option<Vec<Read>> {
    reads.into_iter().map(|read| Some(Read { path: dunce::canonicalize(&read.path).ok()?, ..read })).collect()
}

fn memory_path(hook: &Hook, file: &Path) -> PathBuf {
    note_path(hook.event, hook.home, "read", bytes_of(file))
}

/// The note for a call that would bring much and nothing new, and how many bytes it would bring.
fn already_given(hook: &Hook, reads: &[Read]) -> Option<(String, usize)> {
    let (mut parts, mut bytes) = (Vec::new(), 0);
    for read in reads {
        let memory_path =
            Some(memory_path(hook, &read.path)).filter(|path| hook.settings.read_memory && path.exists())?;
        let file = TextFile::read(&read.path)?;
        let wanted = file.range(read.span);
        let mut note = Note::<Memory>::open(&memory_path).ok()?;
        note.value.holds(&file, &wanted).then(|| note.save().ok())??;
        bytes += file.lines(&wanted).len();
        let name = hook.name_of(&read.path);
        parts.push(match wanted.len() == file.line_count() {
            true => name.to_string(),
            false => format!("{name}:{}-{}", wanted.start + 1, wanted.end),
        });
    }
    let subject = format!("{} {}", some_of(&parts, 3), if parts.len() == 1 { "is" } else { "are" });
    let text = format!(
        "click: {subject} already in your context, unchanged. Repeat the same call to read it anyway."
    );
    (bytes >= text.len() + MIN_SAVED_BYTES).then_some((text, bytes))
}

/// What can be told without reading the file. The host may have to ask before a read outside the
/// workspace, so such a file is never shown.
fn is_outline_candidate(root: &Path, read: &Read) -> bool {
    read.span == Span::Whole
        && read.path.starts_with(root)
        && lang::Language::of(&read.path).is_some()
        && read.path.metadata().is_ok_and(|stat| stat.len() > OUTLINE_BYTES)
}

/// The text that stands in for a large file, and the file's size.
fn outline(hook: &Hook, call: &Call, path: &Path) -> Option<(String, usize)> {
    let file = TextFile::read(path).filter(|file| file.line_count() > OUTLINE_LINES)?;
    let by_shell = matches!(call.tool, Tool::Shell { .. });
    if permissions::may_withhold(hook.event.host, &hook.event.cwd, path, by_shell) {
        return None;
    }
    let outline = lang::outline(&lang::Cache::of(Some(hook.root)), path, file.text.as_bytes()).ok()?;
    let how = if by_shell { "sed -n 'FIRST,LASTp'" } else { "offset and limit" };
    let text = format!(
        "click: this file is large, so here is its outline, with line ranges. Read the ranges you need \
         ({how}), or repeat the same call for the whole file.\n\n{}",
        outline.text
    );
    outline.is_useful.then_some((text, file.text.len()))
}
