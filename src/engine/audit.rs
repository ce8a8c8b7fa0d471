//! Running for real what would have been reused, to see whether the receipts tell the truth.

use std::ffi::OsString;

use anyhow::ensure;
use bstr::BString;

use super::{
    execute::execute,
    explain::{subject_of, with_view},
    tests::{Claim, Wishes},
    view::Judgement,
};
use crate::{
    model::{Cause, Exit, GroupEntry, ObjectId, Reason},
    reuse::OutputNeed,
    workspace::require_root,
};

/// What real runs said of the results that would have been reused.
#[derive(Default)]
pub struct Audit {
    pub commands: Vec<Audited>,
    pub tests: Vec<Claim>,
    /// The run that checked the tests.
    pub receipt: Option<ObjectId>,
}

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

impl Audit {
    pub fn agrees(&self) -> bool {
        self.commands.iter().all(Audited::agrees) && self.tests.iter().all(Claim::agrees)
    }
}

/// The real runs are recorded, so a result that one of them contradicts is not reused again.
pub fn audit(argv: &[OsString], agent: &str) -> anyhow::Result<Audit> {
    with_view(&require_root()?, agent, |session, view| {
        let subject = subject_of(session, argv, &std::env::current_dir()?)?;
        let mut judgement = view.judge(&subject, &subject.whole, OutputNeed::Any);
        let mut audit = Audit::default();
        if subject.must_run(session, &subject.whole).is_some() {
            return Ok(audit);
        }
        let evidence = judgement.reuse.take();
        let mut request = None;
        if evidence.is_some() || (!judgement.processes.is_empty() && subject.may_select(session)) {
            let (route, cause) = (judgement.cause.clone(), Reason::Forced.because("audit"));
            let wishes = Wishes { cause: cause.clone(), runs_all: true, shard: None, narrowing: None };
            let (real, claims) = execute(session, &subject, view, Judgement { cause, ..judgement }, &wishes);
            audit.receipt = real.groups.iter().find_map(|group| group.receipt);
            audit.tests = claims.into_iter().filter(|claim| claim.real.is_some()).collect();
            let run = GroupEntry { exit: Some(real.exit), ..real.groups[0].clone() };
            let claimed = evidence.map(|evidence| evidence.receipt.exit);
            audit.commands.extend(claimed.map(|claimed| Audited { files: Vec::new(), route, claimed, run }));
            request = Some(real);
        }
        ensure!(super::process::interruption().is_none(), "the audit was interrupted");
        if let Some(request) = request {
            session.log(request);
        }
        session.close();
        Ok(audit)
    })
}
