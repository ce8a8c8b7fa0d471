//! Carrying out a plan beside running checks.

use std::{
    collections::{BTreeMap, HashSet},
    fs::File,
    io,
    path::Path,
    time::{Duration, Instant},
};

use super::{Collected, Survey, history::History, marks::Marks, plan::Plan};
use crate::{
    model::ObjectId,
    store::{
        ReadError, Store, folder,
        lock::Lock,
        log::gap_name,
        refs::{LOG, LOG_GAPS, LOG_START, LockedRefs, PACKED},
        writer::WRITERS,
    },
};

/// How long writers are kept out at a time.
const TURN: Duration = Duration::from_millis(100);
/// How many files are removed between looks at the clock.
const BATCH: usize = 256;
/// Longer than a waiting writer sleeps.
const BETWEEN_TURNS: Duration = Duration::from_millis(10);
/// A request's scratch folder has no lock, so it is left for this long.
const LONGEST_REQUEST: Duration = Duration::from_secs(24 * 60 * 60);

pub fn carry_out(store: &Store, mut plan: Plan, patience: Duration) -> anyhow::Result<Collected> {
    cut_log(store, &store.refs.lock()?, &plan.history)?;
    let packed = pack_refs(store, &plan)?;
    for &id in packed.values() {
        plan.marks.keep(id)?;
    }

    let mut garbage = plan.garbage.chunks(BATCH).peekable();
    let mut objects = 0;
    loop {
        let alone = Lock::exclusive(&store.dir, WRITERS, patience)?;
        catch_up(store, &mut plan.marks)?;
        let start = Instant::now();
        while let Some(batch) = garbage.next_if(|_| start.elapsed() < TURN) {
            let dead: Vec<_> = batch.iter().filter(|&&id| !plan.marks.has(id)).collect();
            side_by_side(&dead, |&&id| remove(&store.objects.path(id)))?;
            objects += dead.len();
        }
        if garbage.peek().is_none() {
            remove_abandoned(&store.dir.join(folder::TEMP), |_| true);
            remove_abandoned(&store.dir.join(folder::LOCKS), |name| name.parse::<ObjectId>().is_ok());
            store.remove_orphaned_masks();
            for fan in std::fs::read_dir(store.dir.join(folder::OBJECTS)).into_iter().flatten().flatten() {
                let _ = std::fs::remove_dir(fan.path());
            }
            break;
        }
        drop(alone);
        std::thread::sleep(BETWEEN_TURNS);
    }
    plan.stale_files.iter().try_for_each(|path| remove(path))?;
    Ok(Collected { objects, bytes_after: Survey::of(store)?.total_bytes(), ..plan.forecast })
}

/// Makes the log consist of the entries that stay, and of any that were appended meanwhile.
fn cut_log(store: &Store, refs: &LockedRefs, history: &History) -> anyhow::Result<()> {
    if history.opaque {
        return Ok(());
    }
    let mut chain: Vec<_> = history.entries.iter().map(|entry| (entry.id, entry.previous)).collect();
    let newest = chain.first().map(|&(id, _)| id);
    let is_new = |&(id, _): &(ObjectId, _)| Some(id) != newest && Some(id) != history.head;
    let appended = store.log().map_while(Result::ok).take_while(is_new);
    chain.splice(..0, appended.map(|(id, entry)| (id, entry.previous)));

    let gaps = chain.windows(2).filter(|pair| pair[0].1 != Some(pair[1].0));
    let mut edits: Vec<_> = gaps.map(|pair| (gap_name(pair[0].0), Some(pair[1].0))).collect();
    let bridges: HashSet<_> = edits.iter().map(|(name, _)| name.clone()).collect();
    edits.push((LOG_START.to_owned(), chain.last().map(|&(id, _)| id)));
    edits.push((LOG.to_owned(), chain.first().map(|&(id, _)| id)));
    if chain.is_empty() {
        // The head must not outlast the start, without which the last cut looks like damage.
        edits.reverse();
    }
    edits.chunks(1).try_for_each(|edit| refs.edit(edit))?;
    let unused = store.refs.loose_files(LOG_GAPS).into_iter().filter(|name| !bridges.contains(name));
    Ok(unused.map(|name| store.refs.path(&name)).try_for_each(|path| remove(&path))?)
}

/// Moves the refs that stay into `packed-refs`, which it returns, and removes all other files.
fn pack_refs(store: &Store, plan: &Plan) -> anyhow::Result<BTreeMap<String, ObjectId>> {
    let dropped = |name: &str, id| plan.dropped_refs.get(name) == Some(&id);
    let refs = store.refs.lock()?;
    refs.mend_packed()?;
    let all = store.refs.list("refs/").sound.into_iter().map(|(name, listed)| (name, listed.target));
    let packed: BTreeMap<_, _> =
        all.filter(|(name, id)| !name.starts_with(LOG) && !dropped(name, *id)).collect();
    refs.write_packed(&packed)?;
    remove(&store.refs.path(&format!("{PACKED}.lock")))?;
    let mut loose = store.refs.loose_files("refs/");
    drop(refs);

    loose.retain(|name| !name.starts_with(LOG) || name.ends_with(".lock"));
    // Oldest first within a check, so that a kill never leaves a pass without the failure after it.
    loose.sort();
    let retire = |name: &String| {
        let done_with = |id| packed.get(name) == Some(&id) || dropped(name, id);
        if name.ends_with(".lock") || store.refs.find_loose(name).ok().flatten().is_none_or(done_with) {
            let path = store.refs.path(name);
            remove(&path)?;
            let folders = path.ancestors().skip(1).take(name.matches('/').count().saturating_sub(2));
            folders.take_while(|folder| std::fs::remove_dir(folder).is_ok()).for_each(drop);
        }
        Ok(())
    };
    for names in loose.chunks(BATCH) {
        let refs = store.refs.lock()?;
        let folders: Vec<_> = names.chunk_by(|a, b| Path::new(a).parent() == Path::new(b).parent()).collect();
        side_by_side(&folders, |names| names.iter().try_for_each(retire))?;
        drop(refs);
        std::thread::sleep(BETWEEN_TURNS);
    }
    Ok(packed)
}

/// Marks what writers have added since the refs were packed. It may lead to planned garbage.
fn catch_up(store: &Store, marks: &mut Marks) -> Result<(), ReadError> {
    for item in store.log() {
        match item {
            Ok((id, _)) if !marks.has(id) => marks.keep(id)?,
            Err(error @ ReadError::Unreadable(..)) => return Err(error),
            _ => break,
        };
    }
    let listing = store.refs.list_loose("refs/");
    listing.sound.values().try_for_each(|listed| marks.keep(listed.target).map(drop))
}

/// Where a disk discards freed blocks at once, each removal waits milliseconds for it. Many threads
/// can wait together, however few cores there are.
fn side_by_side<T: Sync>(items: &[T], work: impl Fn(&T) -> io::Result<()> + Sync) -> io::Result<()> {
    const PER_THREAD: usize = 16;
    let share = |items: &[T]| items.iter().try_for_each(&work);
    std::thread::scope(|scope| {
        let (own, rest) = items.split_at(items.len().min(PER_THREAD));
        let start = |items| std::thread::Builder::new().spawn_scoped(scope, move || share(items));
        let threads = rest.chunks(PER_THREAD).map(start).collect::<io::Result<Vec<_>>>()?;
        share(own)?;
        threads.into_iter().try_for_each(|thread| thread.join().expect("removing a file does not panic"))
    })
}

fn remove(path: &Path) -> io::Result<()> {
    match fs_err::remove_file(path) {
        Err(error) if !folder::is_absence(&error) && !folder::remove_unless_file(path)? => Err(error),
        _ => Ok(()),
    }
}

/// Removes old scratch folders, and the files that a live process would hold a lock on. An empty file
/// may be about to be locked.
fn remove_abandoned(folder: &Path, eligible: impl Fn(&str) -> bool) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(found) = entry.metadata() else { continue };
        let age = found.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default();
        if found.is_dir() && age > LONGEST_REQUEST {
            let _ = std::fs::remove_dir_all(entry.path());
        } else if found.is_file()
            && (found.len() > 0 || age > Duration::from_secs(60))
            && eligible(&entry.file_name().to_string_lossy())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
