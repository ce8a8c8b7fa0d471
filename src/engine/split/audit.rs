//! Running the groups that would have been reused.

use super::{Splitter, launcher::Launcher, plan::Settled};
use crate::{
    engine::{
        Audited,
        entries::ran_entry,
        process::interruption,
        record::record,
        view::{Judgement, View},
    },
    model::Reason,
};

impl Splitter<'_> {
    /// One at a time, so that no group can be disturbed by another.
    pub fn audit(&self, view: &View, whole: &Judgement) -> anyhow::Result<Vec<Audited>> {
        if self.must_run_whole(view, whole).is_some() {
            return Ok(Vec::new());
        }
        let launcher = Launcher::new(self, view);
        let units = self.recorded_units(view).unwrap_or_else(|| launcher.discover(&mut self.notes.clone()));
        let run = |Settled { group, evidence, route, .. }| {
            let finished = launcher.run(&self.step_for(&group.files, self.jobs()), &group.files)?;
            let mut run = ran_entry(
                &group,
                Reason::Forced.because("audit"),
                finished.ended.exit,
                finished.ended.duration_ms,
            );
            run.flaky = finished.ended.exit != evidence.receipt.exit;
            let (files, recordable) =
                (group.files.clone(), launcher.recordable(group, finished.ended, &finished.output));
            let after = self.session.workspace.snapshot()?;
            run.receipt = Some(record(self.session, self.subject, recordable, &view.snapshot, &after)?.id);
            Ok(Audited { files, route, claimed: evidence.receipt.exit, run })
        };
        let settled = self.plan(view, &units.unwrap_or_default()).settled;
        settled.into_iter().take_while(|_| interruption().is_none()).map(run).collect()
    }
}
