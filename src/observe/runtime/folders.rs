//! A folder that the run makes anew holds no input, and ties the tests that meet there by their writes.
//! What one of them writes in a gap would tie nobody, so whoever comes there afterwards is doubted.

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use crate::observe::inputs::{
    found::as_path,
    segments::{LOADING, SegmentId},
    trace::Trace,
};

#[derive(Default)]
pub struct Folders {
    /// For each, how many gaps came before it, and who made it.
    made: FxHashMap<Vec<u8>, (u32, Vec<SegmentId>)>,
}

impl Folders {
    pub fn note_making(&mut self, trace: &Trace, path: &[u8]) {
        if trace.is_own(path) {
            self.made.entry(path.to_vec()).or_insert((trace.segments.gaps, trace.segments.current.clone()));
        }
    }

    /// `path` may be a listed folder with a slash after it.
    pub fn note_visit(&self, trace: &mut Trace, path: &[u8]) {
        let above = || path.rfind_iter("/").find_map(|at| self.made.get_key_value(&path[..at]));
        let Some((folder, (gaps, makers))) = (trace.segments.gaps > 0).then(above).flatten() else { return };
        if *gaps < trace.segments.gaps && trace.context.may_hold_results(as_path(folder)) {
            let segments = &mut trace.segments;
            for id in
                segments.current.iter().filter(|id| (1..LOADING).contains(&id.number) && !makers.contains(id))
            {
                segments.all.entry(*id).or_default().doubted_folders.insert(folder.clone());
            }
        }
    }
}
