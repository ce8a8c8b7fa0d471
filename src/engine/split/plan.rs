//! Which groups a suite's files fall into, and which of those have a receipt that holds.

#![expect(clippy::result_large_err, reason = "a settled group is larger than a stale one")]

use std::collections::{BTreeMap, BTreeSet};

use bstr::BString;
use rayon::prelude::*;

use super::{NEED, Splitter};
use crate::{
    engine::{
        replay::{recorded_output, unavailable},
        subject::Group,
        view::{Judgement, View},
    },
    lang,
    model::{Cause, Digest, Reason, Stream},
    reuse::Evidence,
    runners::suite::{Output, Report, Step},
};

#[derive(Default)]
pub struct Plan {
    pub settled: Vec<Settled>,
    pub stale: Vec<Stale>,
    pub skipped: Vec<(Vec<BString>, Cause)>,
    /// Files that the changes do not reach. They run last, and only if nothing has failed.
    pub unreached: Vec<Stale>,
    /// What the agent is told if narrowing skips files.
    pub narrowing: Option<String>,
}

impl Plan {
    pub fn skip_unreached(&mut self) {
        let files: Vec<_> = self.unreached.drain(..).flat_map(|stale| stale.files).collect();
        self.skipped.extend((!files.is_empty()).then(|| (files, Reason::Narrowed.into())));
    }
}

pub struct Settled {
    pub group: Group,
    pub evidence: Evidence,
    pub route: Cause,
    pub output: Output,
    pub report: Report,
}

#[derive(Clone)]
pub struct Stale {
    pub files: Vec<BString>,
    pub cause: Cause,
    /// How long these files took as one group; `None` if they have not been one.
    pub took_ms: Option<u64>,
    /// They must stay one group, with no other file.
    pub is_bound: bool,
    /// Whether earlier runs on these inputs passed.
    pub verdicts: BTreeSet<bool>,
}

type Judged = Result<Settled, Stale>;

impl Splitter<'_> {
    /// The suite's units, if a receipt of the search for them holds.
    pub(super) fn recorded_units(&self, view: &View) -> Option<Result<Vec<BString>, String>> {
        let evidence = view.judge(self.subject, &self.group(&self.suite.discovery(), &[]), NEED).reuse?;
        Some(self.units_in(&self.output_of(&evidence).ok()?))
    }

    fn output_of(&self, evidence: &Evidence) -> Result<Output, Cause> {
        let mut output = Output { exit: evidence.receipt.exit.code(), ..Output::default() };
        let read = recorded_output(self.session, evidence, |stream, bytes| {
            if stream == Stream::Stdout { &mut output.stdout } else { &mut output.stderr }
                .extend_from_slice(bytes);
            Ok(())
        });
        read.map(drop).map_err(|error| unavailable(&error))?;
        if evidence.receipt.output.terminal && !self.session.console.layout.terminals[0] {
            output.stdout = anstream::adapter::strip_bytes(&output.stdout).into_vec();
        }
        Ok(output)
    }

    /// The step that runs these files.
    pub(super) fn step_for(&self, files: &[BString], cores: usize) -> Step {
        self.suite.group(&self.all_located(files), cores)
    }

    pub(super) fn plan(&self, view: &View, units: &[BString]) -> Plan {
        let mut loose: BTreeSet<_> = units.iter().cloned().collect();
        let mut groups = Vec::new();
        let mut gather = |files: &[BString], took_ms: Option<u64>, is_bound: bool| {
            let present: Vec<_> = files.iter().filter(|file| loose.remove(*file)).cloned().collect();
            groups.extend((!present.is_empty()).then_some((present, took_ms, is_bound)));
        };
        let took =
            |files: &[BString]| self.notes.groups.iter().find(|(known, _)| known == files).map(|(_, ms)| *ms);
        for files in self.notes.together.iter().chain(&self.named_groups(units)) {
            gather(files, took(files), true);
        }
        match self.options.shard {
            Some(_) => portable_groups(units).iter().for_each(|files| gather(files, took(files), true)),
            None => self.notes.groups.iter().for_each(|(files, ms)| gather(files, Some(*ms), false)),
        }
        groups.extend(loose.into_iter().map(|file| (vec![file], None, false)));

        let judge = |(files, took_ms, is_bound): (Vec<BString>, Option<u64>, bool)| match self
            .judge_files(view, &files)
        {
            Err(stale) if files.len() > 1 && !is_bound => {
                self.without_files_run_alone(view, Stale { took_ms, ..stale })
            }
            judged => vec![judged.map_err(|stale| Stale { took_ms, is_bound, ..stale })],
        };
        let mut plan = Plan::default();
        for judged in groups.into_par_iter().flat_map_iter(judge).collect::<Vec<_>>() {
            match judged {
                Ok(settled) => plan.settled.push(settled),
                Err(stale) => plan.stale.push(stale),
            }
        }
        self.adopt_shards(view, units, &mut plan);
        plan
    }

    /// The files that the same policy entries name.
    fn named_groups(&self, units: &[BString]) -> Vec<Vec<BString>> {
        let mut named = BTreeMap::<_, Vec<_>>::new();
        for unit in units {
            named.entry(self.session.policy.entries_naming(unit)).or_default().push(unit.clone());
        }
        named.into_iter().filter(|(entries, _)| !entries.is_empty()).map(|(_, files)| files).collect()
    }

    /// Takes out of a stale group the files that have since been run alone.
    fn without_files_run_alone(&self, view: &View, mut stale: Stale) -> Vec<Judged> {
        let alone: Vec<_> = stale
            .files
            .iter()
            .filter_map(|file| self.judge_files(view, std::slice::from_ref(file)).ok())
            .collect();
        stale.files.retain(|file| !alone.iter().any(|settled| settled.group.files.contains(file)));
        alone.into_iter().map(Ok).chain((!stale.files.is_empty()).then_some(Err(stale))).collect()
    }

    /// Shards on other machines made groups of which there is no note here.
    fn adopt_shards(&self, view: &View, units: &[BString], plan: &mut Plan) {
        let unsettled: BTreeSet<_> =
            plan.stale.iter().filter(|stale| !stale.is_bound).flat_map(|stale| stale.files.clone()).collect();
        for files in portable_groups(units) {
            if files.len() > 1
                && files.iter().all(|file| unsettled.contains(file))
                && let Ok(settled) = self.judge_files(view, &files)
            {
                plan.stale.iter_mut().for_each(|stale| stale.files.retain(|file| !files.contains(file)));
                plan.settled.push(settled);
            }
        }
        plan.stale.retain(|stale| !stale.files.is_empty());
    }

    fn judge_files(&self, view: &View, files: &[BString]) -> Judged {
        let (step, units) = (self.step_for(files, 1), self.all_located(files));
        let own = self.judge_step(view, &step, files);
        let other = |step: Step| self.judge_step(view, &step, files);
        match (own, &units[..]) {
            (Err(mut stale), [unit]) if stale.verdicts.is_empty() => {
                for argv in self.suite.spellings(unit) {
                    match other(Step { argv, ..Step::default() }) {
                        Err(missed) if stale.cause.reason == Reason::NoReceipt => stale = missed,
                        Err(_) => {}
                        settled => return settled,
                    }
                }
                Err(stale)
            }
            (own, _) => own,
        }
    }

    pub(super) fn judge_step(&self, view: &View, step: &Step, files: &[BString]) -> Judged {
        let group = self.group(step, files);
        let Judgement { reuse, cause, verdicts, .. } = view.judge(self.subject, &group, NEED);
        let stale = |cause| Stale {
            files: files.to_vec(),
            cause,
            took_ms: None,
            is_bound: false,
            verdicts: verdicts.clone(),
        };
        let evidence = match (self.subject.must_run(self.session, &group), reuse) {
            (Some(cause), _) => return Err(stale(cause)),
            (None, None) => return Err(stale(cause)),
            (None, Some(evidence)) => evidence,
        };
        let output = self.output_of(&evidence).map_err(stale)?;
        let report = self
            .suite
            .read(&output)
            .ok_or_else(|| stale(Reason::OutputUnavailable.because("it is no group's report")))?;
        Ok(Settled { group, evidence, route: cause, output, report })
    }

    /// Whether the user asked that files be skipped even if all the others pass.
    fn skips_unreached(&self) -> bool {
        self.options.narrow || self.session.settings.narrow_skip
    }

    /// Narrowing only skips files of which Click knows nothing, and a whole run tells of them all.
    pub(super) fn narrows(&self, whole: &Judgement) -> bool {
        let wants_all =
            |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0");
        (self.options.narrow || (self.options.auto && self.session.settings.narrow))
            && (self.session.settings.split || self.skips_unreached())
            && self.suite.may_narrow()
            && !["CLICK_ALL_TESTS", "AGENTVERA_ALL_TESTS"].iter().any(wants_all)
            && !whole.last_failed
            && whole.cause.reason != Reason::InputChanged
    }

    pub(super) fn narrow(&self, view: &View, units: &[BString], plan: &mut Plan) {
        let is_unknown = |stale: &Stale| {
            stale.took_ms.is_none()
                && matches!(stale.cause.reason, Reason::NoReceipt | Reason::UntrustedSigner)
        };
        if !plan.stale.iter().any(is_unknown) {
            return;
        }
        let (workspace, settings) = (&self.session.workspace, &self.session.settings);
        let affected =
            workspace.uncommitted(&view.snapshot).map_err(|error| error.to_string()).and_then(|changed| {
                lang::affected_tests(
                    workspace.root(),
                    &view.snapshot,
                    &changed,
                    units,
                    settings.narrow_depth,
                    settings.narrow_limit,
                )
            });
        let Ok(affected) = affected.inspect_err(|why| tracing::debug!(why, "the suite is not narrowed"))
        else {
            return;
        };
        let is_spared = |stale: &mut Stale| {
            is_unknown(stale) && !stale.files.iter().any(|file| affected.tests.contains(file))
        };
        plan.unreached = plan.stale.extract_if(.., is_spared).collect();
        if plan.unreached.is_empty() {
            return;
        }
        let distant = match affected.too_distant {
            0 => String::new(),
            count => format!(", up to {count} of which import them from further away"),
        };
        let why = if self.skips_unreached() { "" } else { " after a failure" };
        plan.narrowing = Some(format!(
            "narrowed to the tests of the uncommitted changes{why}: skipped {} of {} test files{distant}; CLICK_ALL_TESTS=1 runs everything",
            plan.unreached.iter().map(|stale| stale.files.len()).sum::<usize>(),
            units.len()
        ));
        if self.skips_unreached() {
            plan.skip_unreached();
        }
    }
}

/// Groups that every machine arrives at from the suite's files alone.
pub fn portable_groups(units: &[BString]) -> Vec<Vec<BString>> {
    const MOST: usize = 16;
    if units.len() <= MOST {
        return units.iter().map(|unit| vec![unit.clone()]).collect();
    }
    let mut groups = vec![Vec::new(); MOST];
    for unit in units {
        groups[usize::from(Digest::of(unit).0[0]) % MOST].push(unit.clone());
    }
    groups.retain(|files| !files.is_empty());
    groups
}
