//! The worker's loop: see what changed on disk, choose the files, and hand the edit to the lanes.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, Sender},
    },
    thread::{self, Scope},
    time::{Duration, Instant},
};

use bstr::{BStr, BString};

use super::{
    Checker, Edit, Mailbox, Query, Report, Ticket, helper, importers,
    lane::{Lane, Task},
    session::Changes,
};
use crate::{
    model::{Digest, TreeEntryKind},
    settings::Home,
    workspace::Workspace,
};

const IDLE_LIMIT: Duration = Duration::from_secs(10 * 60);
const POLL: Duration = Duration::from_millis(20);

/// Answers queries until it is idle or its mailbox is deleted. Returns at once if there is a worker.
pub fn serve(home: &Home, root: &Path) -> anyhow::Result<()> {
    // Outlive the hook's process group, and give project code no terminal.
    #[cfg(unix)]
    let _ = rustix::process::setsid();
    let mailbox = Mailbox::of(home, root);
    let Some(_lock) = mailbox.claim()? else { return Ok(()) };
    helper::install(&mailbox.folder)?;
    thread::scope(|scope| {
        let mut worker = Worker { root, mailbox: &mailbox, files: BTreeMap::new(), lanes: BTreeMap::new() };
        let mut last_asked = Instant::now();
        while let Ok(posted) = mailbox.take() {
            if let Some((query, tickets)) = posted {
                worker.hand_out(query, &tickets, scope);
                last_asked = Instant::now();
            } else if last_asked.elapsed() > IDLE_LIMIT {
                break;
            } else {
                thread::sleep(POLL);
            }
        }
    });
    Ok(())
}

struct Worker<'a> {
    root: &'a Path,
    mailbox: &'a Mailbox,
    /// The workspace as the lanes last heard of it.
    files: BTreeMap<BString, TreeEntryKind>,
    lanes: BTreeMap<Checker, Entrance>,
}

/// The way into a lane. A task with no ticket only tells of changes.
struct Entrance {
    tasks: Sender<(Arc<Task>, Option<Ticket>)>,
    is_outdated: Arc<AtomicBool>,
}

impl Drop for Entrance {
    fn drop(&mut self) {
        self.is_outdated.store(true, Relaxed);
    }
}

impl<'a> Worker<'a> {
    fn hand_out<'scope>(&mut self, query: Query, tickets: &[Ticket], scope: &'scope Scope<'scope, 'a>) {
        let edited: Vec<_> = query.edits.iter().map(|edit| edit.file.clone()).collect();
        let task = match self.prepare(query, &edited) {
            Ok(task) => Arc::new(task),
            Err(error) => {
                return tickets
                    .iter()
                    .for_each(|it| self.mailbox.answer(it, &Report::none(edited.clone(), &error)));
            }
        };
        for ticket in tickets {
            if !self.lanes.contains_key(&ticket.checker) {
                self.lanes.insert(ticket.checker, self.open_lane(ticket.checker, scope));
            }
        }
        for (checker, lane) in &self.lanes {
            if task.changes.paths().any(|path| checker.reloads_for(path)) {
                lane.is_outdated.store(true, Relaxed);
            }
            let _ =
                lane.tasks.send((task.clone(), tickets.iter().find(|it| it.checker == *checker).cloned()));
        }
    }

    fn open_lane<'scope>(&self, checker: Checker, scope: &'scope Scope<'scope, 'a>) -> Entrance {
        let (tasks, queued) = mpsc::channel::<(Arc<Task>, Option<Ticket>)>();
        let entrance = Entrance { tasks, is_outdated: Arc::default() };
        let (root, mailbox, is_outdated) = (self.root, self.mailbox, entrance.is_outdated.clone());
        scope.spawn(move || {
            let mut lane = Lane::new(checker, root, &mailbox.folder, &is_outdated);
            for (task, ticket) in queued {
                lane.notice(&task);
                match ticket {
                    Some(ticket) => mailbox.answer(&ticket, &lane.answer(&task)),
                    None => lane.pass_over(),
                }
            }
        });
        entrance
    }

    fn prepare(&mut self, query: Query, edited: &[String]) -> anyhow::Result<Task> {
        let workspace = Workspace::open(self.root)?;
        let snapshot = workspace.snapshot()?;
        let _ = workspace.cache().save();
        let before = std::mem::replace(&mut self.files, snapshot.files().into_iter().collect());
        let mut changes = Changes::default();
        for (path, kind) in &self.files {
            match before.get(path) {
                None => changes.added.push(path.to_string()),
                Some(old) if old != kind => changes.edited.push(path.to_string()),
                Some(_) => {}
            }
        }
        let removed = before.keys().filter(|path| !self.files.contains_key(*path));
        changes.removed.extend(removed.map(BString::to_string));
        let was_so = |edit: &Edit| match (before.get(BStr::new(&edit.file)), &edit.before) {
            (Some(TreeEntryKind::File(digest) | TreeEntryKind::Executable(digest)), Some(text)) => {
                *digest == Digest::of(text.as_bytes())
            }
            (known, text) => known.is_none() && text.is_none(),
        };
        let follows_last =
            changes.paths().all(|path| edited.contains(path)) && query.edits.iter().all(was_so);
        Ok(Task { files: importers::with_edited(self.root, &snapshot, edited), query, changes, follows_last })
    }
}
