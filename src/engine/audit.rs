//! Running for real what would have been reused, to see whether the receipts tell the truth.

use std::ffi::OsString;

use anyhow::ensure;
use bstr::BString;

use super::{
    Options, entries,
    explain::{subject_of, with_view},
    split::Splitter,
    view::Judgement,
    whole,
};
use crate::{
    model::{Cause, Exit, GroupEntry, Reason, Request},
    reuse::OutputNeed,
    workspace::require_root,
};

pub struct Audited {
    /// Empty for a whole command.
    pub files: Vec<BString>,
    /// The route by which it would have been reused, and with what status.
    pub route: Cause,
    pub claimed: Exit,
    pub run: GroupEntry,
}

impl Audited {
    pub fn agrees(&self) -> bool {
        self.run.exit == Some(self.claimed)
    }
}

/// The real runs are recorded, so a receipt that one of them contradicts is not reused again.
pub fn audit(argv: &[OsString], agent: &str) -> anyhow::Result<Vec<Audited>> {
    with_view(&require_root()?, agent, |session, view| {
        let subject = subject_of(session, argv, &std::env::current_dir()?)?;
        let mut judgement = view.judge(&subject, &subject.whole, OutputNeed::Any);
        let options = Options::default();
        let (audited, is_split) = match (subject.must_run(session, &subject.whole), judgement.reuse.take()) {
            (Some(_), _) => (Vec::new(), false),
            (None, Some(evidence)) => {
                let route = judgement.cause.clone();
                let request = whole::execute(
                    session,
                    &subject,
                    view,
                    Judgement { cause: Reason::Forced.because("audit"), ..judgement },
                );
                let audited = |run| Audited {
                    files: Vec::new(),
                    route: route.clone(),
                    claimed: evidence.receipt.exit,
                    run,
                };
                (request.groups.into_iter().map(audited).collect(), false)
            }
            (None, None) => match Splitter::new(session, &subject, &options) {
                Ok(splitter) => (splitter.audit(view, &judgement)?, true),
                Err(_) => (Vec::new(), false),
            },
        };
        ensure!(super::process::interruption().is_none(), "the audit was interrupted");
        if let Some(exit) = audited.iter().filter_map(|one| one.run.exit).max_by_key(|exit| exit.code() == 1)
        {
            let groups = audited.iter().map(|one| one.run.clone()).collect();
            let duration_ms = session.elapsed().as_millis() as u64;
            session.log(Request {
                duration_ms,
                split: is_split,
                ..entries::request_of(&subject, view, exit, groups)
            });
        }
        session.close();
        Ok(audited)
    })
}
