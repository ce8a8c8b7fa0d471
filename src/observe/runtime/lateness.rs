//! A probe does not wait after it has told of a read, so Click looks at the path a moment after the run did.
//! What changed in that moment is not known to be as the run saw it.

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use crate::{
    observe::{
        calls::Place,
        inputs::{
            found::{Found, as_path},
            trace::Trace,
        },
    },
    workspace::Stamp,
};

/// The file system's clock lags behind by up to this many nanoseconds.
const TICK: i64 = 20_000_000;

pub struct Lateness {
    run_began: i64,
    /// When the log was read last, and the time before. The records at hand were told between the two.
    readings: [i64; 2],
    /// The folders whose times the run has moved itself.
    written_into: FxHashSet<Vec<u8>>,
}

impl Lateness {
    pub fn new() -> Self {
        let now = Stamp::now();
        Self { run_began: now, readings: [now; 2], written_into: <_>::default() }
    }

    pub fn begin_reading(&mut self) {
        self.readings = [Stamp::now(), self.readings[0]];
    }

    pub fn note_write(&mut self, path: &[u8]) {
        self.written_into.extend([folder_of(path), path].map(<[u8]>::to_vec));
    }

    pub fn is_before_run(&self, stamp: &Stamp) -> bool {
        stamp.changed < self.run_began - TICK
    }

    fn moment(&self) -> i64 {
        self.run_began.max(self.readings[1] - TICK)
    }

    pub fn check(&self, trace: &mut Trace, place: &Place) {
        match place {
            (path, Found::Absent) if !trace.touched.contains_key(path) => {
                self.check_folder(trace, folder_of(path))
            }
            _ => check_file(trace, place, self.moment()),
        }
    }

    /// For a read that is told of afterwards.
    pub fn check_since_start(&self, trace: &mut Trace, place: &Place) {
        check_file(trace, place, self.run_began);
    }

    pub fn check_listing(&self, trace: &mut Trace, (path, _): &Place) {
        if !trace.listed.contains_key(path) {
            self.check_folder(trace, path);
        }
    }

    /// Folders outside the workspace change all the time, and where there is a gap, the run may write unseen.
    fn check_folder(&self, trace: &mut Trace, folder: &[u8]) {
        if trace.gap.is_none()
            && as_path(folder).starts_with(trace.context.setup.workspace.root())
            && !self.written_into.contains(folder)
            && matches!(Found::at(folder), Found::Directory(stamp) if has_changed(&stamp, self.moment()))
            && !trace.context.is_scratch(as_path(folder))
        {
            trace.note_gap(format!(
                "{} changed as the run looked into it",
                trace.context.zone(as_path(folder)).0
            ));
        }
    }
}

fn check_file(trace: &mut Trace, (path, found): &Place, since: i64) {
    if matches!(found, Found::File(stamp) if has_changed(stamp, since)) {
        let touch = trace.touch(path, found);
        touch.disturbed |= touch.write.is_none();
    }
}

/// Where a change time is the modification time, it can lie in the future.
fn has_changed(stamp: &Stamp, since: i64) -> bool {
    stamp.changed >= since && stamp.changed <= Stamp::now() + TICK
}

fn folder_of(path: &[u8]) -> &[u8] {
    path.rsplit_once_str("/").map_or(path, |(folder, _)| folder)
}
