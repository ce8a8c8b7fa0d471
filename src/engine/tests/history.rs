//! Finding the earlier results of a runner in one setting.

use std::cmp::Reverse;

use bstr::{BString, ByteSlice};

use crate::{
    engine::session::Session,
    model::{Cause, Check, Executable, ObjectId, Reason, Receipt, Results, Signed},
    reuse::is_block_gone,
    store::ReadError,
};

/// A runner in one setting. Its receipts lie under two checks, so that many runs of a few tests do not
/// push out the last run of all.
#[derive(Clone)]
pub struct Key {
    whole: Check,
}

const WHOLE: &str = "(tests)";
const PART: &str = "(some tests)";

impl Key {
    /// The first word of `check` is the runner's name.
    pub fn new(mut check: Check) -> Self {
        check.argv.insert(1.min(check.argv.len()), WHOLE.into());
        Self { whole: check }
    }

    pub fn of(receipt: &Receipt) -> Option<Self> {
        let mut whole = receipt.check.clone();
        *whole.argv.get_mut(1)? = WHOLE.into();
        Some(Self { whole })
    }

    pub fn runner(&self) -> &str {
        self.whole.program()
    }

    pub fn check(&self, is_part: bool) -> Check {
        let mut check = self.whole.clone();
        if let (true, Some(word)) = (is_part, check.argv.get_mut(1)) {
            *word = PART.into();
        }
        check
    }
}

pub struct Earlier {
    pub id: ObjectId,
    pub receipt: Receipt,
    pub is_part: bool,
    results: Option<Result<Results, Cause>>,
}

impl Earlier {
    pub fn take_results(&mut self, session: &Session) -> Result<Results, Cause> {
        self.results.take().unwrap_or_else(|| results_of(session, &self.receipt))
    }
}

/// The trusted receipts that could speak for the present, newest first.
#[derive(Default)]
pub struct History {
    pub receipts: Vec<Earlier>,
    /// Why the newest of the others cannot.
    pub refusal: Option<Cause>,
}

impl History {
    pub fn of(session: &Session, key: &Key, interpreter: &Executable, tree: ObjectId) -> Self {
        let mut found = Vec::new();
        for is_part in [false, true] {
            let check = key.check(is_part);
            let candidates = session.store.receipts(check.id(), tree);
            if let Some(name) = candidates.damaged.first() {
                return Self { receipts: Vec::new(), refusal: Some(Reason::ReceiptDamaged.because(name)) };
            }
            found.extend(candidates.started.into_iter().map(|(id, started)| (Reverse(started), id, is_part)));
        }
        found.sort();
        let mut history = Self::default();
        for (_, id, is_part) in found {
            match load(session, id, &key.check(is_part), interpreter) {
                Ok(receipt) => history.receipts.extend(receipt.map(|receipt| Earlier {
                    id,
                    receipt,
                    is_part,
                    results: None,
                })),
                Err(cause) => {
                    // What cannot be read could be a failure that overrules all before it.
                    let ends_history = cause.reason == Reason::ReceiptDamaged;
                    history.refusal.get_or_insert(cause);
                    if ends_history {
                        break;
                    }
                }
            }
        }
        history.load_newest(session);
        history
    }

    /// The others wait until they are needed, since a large suite's records would fill the memory.
    fn load_newest(&mut self, session: &Session) {
        const ENOUGH_TESTS: usize = 50_000;
        let (mut tests, mut has_whole) = (0, false);
        for earlier in &mut self.receipts {
            if tests < ENOUGH_TESTS || !(has_whole || earlier.is_part) {
                let results = earlier.results.insert(results_of(session, &earlier.receipt));
                tests += results.as_ref().map_or(0, |results| results.tests.len());
                has_whole |= !earlier.is_part;
            }
        }
    }

    pub fn loaded(&self) -> impl Iterator<Item = &Results> {
        self.receipts.iter().filter_map(|earlier| earlier.results.as_ref()?.as_ref().ok())
    }

    pub fn suite_size(&self) -> usize {
        let newest = self.receipts.iter().find(|earlier| !earlier.is_part);
        newest.and_then(|it| it.results.as_ref()?.as_ref().ok()).map_or(0, |results| results.tests.len())
    }
}

/// `None` for a receipt of a later format, or of some other check: refs are not signed.
fn load(
    session: &Session,
    id: ObjectId,
    check: &Check,
    interpreter: &Executable,
) -> Result<Option<Receipt>, Cause> {
    let signed: Signed<Receipt> = match session.store.get(id) {
        Err(ReadError::Future(_)) => return Ok(None),
        signed => signed.map_err(|error| Reason::ReceiptDamaged.because(error))?,
    };
    let receipt = &signed.body;
    if receipt.check != *check {
        Ok(None)
    } else if !session.trusted.contains(&signed.signer) {
        Err(Reason::UntrustedSigner.because(signed.signer))
    } else if !signed.is_authentic() {
        Err(Reason::ReceiptDamaged.because(format_args!("receipt {} has a false signature", id.short())))
    } else if receipt.executable != *interpreter {
        Err(Reason::ExecutableChanged.because(&interpreter.path))
    } else if is_block_gone(&receipt.sandbox, &session.sandbox) {
        Err(Reason::SandboxChanged.because(format_args!("it passed under {}", receipt.sandbox)))
    } else {
        receipt.obstacle.clone().map_or(Ok(Some(signed.body)), Err)
    }
}

/// The receipt's signature covers them by their id.
pub fn results_of(session: &Session, receipt: &Receipt) -> Result<Results, Cause> {
    let id = receipt.results.ok_or(Reason::ReceiptDamaged)?;
    let results: Results = session.store.get(id).map_err(|error| Reason::ReceiptDamaged.because(error))?;
    results.is_consistent().then_some(results).ok_or(Reason::ReceiptDamaged.into())
}

/// The runner's reports, which are the lines of a process's output.
pub fn reports_of(session: &Session, receipt: &Receipt) -> Result<Vec<String>, ReadError> {
    let mut text = BString::default();
    let keep = |_, bytes: &[u8]| std::io::Write::write_all(&mut *text, bytes);
    let _never_fails = session.store.read_output(receipt.output.id, keep)?;
    Ok(text.lines().map(|line| line.to_str_lossy().into_owned()).collect())
}
