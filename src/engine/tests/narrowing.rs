//! Putting off the test files that nothing is known of, and that do not import the uncommitted changes.

use super::plan::Tests;
use crate::{
    engine::{Options, session::Session, view::Judgement},
    lang,
    model::Reason,
    reuse::selection::{Plan, Selection},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Narrowing {
    /// They are skipped if another file fails.
    AfterFailure,
    Always,
}

/// The files that are put off.
pub struct Unreached {
    pub positions: Vec<usize>,
    /// What the agent is told if they are skipped.
    pub line: String,
}

impl Narrowing {
    /// A run of the whole command has told of every file, even where no single result is left of it.
    pub fn wanted(session: &Session, options: &Options, whole: &Judgement) -> Option<Self> {
        let wants_all =
            |name: &&str| std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0");
        let skips = options.narrow || session.settings.narrow_skip;
        let is_wanted = (options.narrow || (options.auto && session.settings.narrow))
            && (session.settings.split || skips)
            && !options.no_split
            && options.shard.is_none()
            && !["CLICK_ALL_TESTS", "AGENTVERA_ALL_TESTS"].iter().any(wants_all)
            && !whole.last_failed
            && whole.cause.reason != Reason::InputChanged;
        is_wanted.then_some(if skips { Self::Always } else { Self::AfterFailure })
    }

    pub(super) fn unreached(
        self,
        session: &Session,
        tests: &Tests,
        selection: &Selection,
    ) -> Option<Unreached> {
        let is_unknown = |position: &usize| {
            matches!(&selection.plans()[*position],
                Plan::Run(cause) if matches!(cause.reason, Reason::NoReceipt | Reason::UntrustedSigner))
        };
        let mut positions: Vec<_> = (0..tests.list.len()).filter(is_unknown).collect();
        positions.first()?;
        let (workspace, settings) = (&session.workspace, &session.settings);
        let snapshot = workspace.snapshot().ok()?;
        let changed = workspace.uncommitted(&snapshot).ok()?;
        let (depth, limit) = (settings.narrow_depth, settings.narrow_limit);
        let affected =
            lang::affected_tests(workspace.root(), &snapshot, &changed, &tests.files, depth, limit);
        let affected = affected.inspect_err(|why| tracing::debug!(why, "the suite is not narrowed")).ok()?;
        positions.retain(|&position| !affected.tests.contains(tests.file_of(position)));
        let distant = match affected.too_distant {
            0 => String::new(),
            count => format!(", up to {count} of which import them from further away"),
        };
        let why = if self == Self::Always { "" } else { " after a failure" };
        let line = format!(
            "narrowed to the tests of the uncommitted changes{why}: skipped {} of {} test files{distant}; CLICK_ALL_TESTS=1 runs everything",
            positions.len(),
            tests.list.len()
        );
        (!positions.is_empty()).then_some(Unreached { positions, line })
    }
}
