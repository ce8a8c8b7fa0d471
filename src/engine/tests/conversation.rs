//! Answering the helpers of one command.

use std::{fs, io::Write, thread::Scope, time::Instant};

use anyhow::Context;
use rustc_hash::FxHashMap;

use super::{
    process::Process,
    protocol::{Answer, Message},
    runner::{Runner, Wishes},
};
use crate::{
    engine::{Shard, estimate::Timeline, session::Session, subject::Subject},
    model::{Cause, ObjectId, Reason},
    observe::Question,
    runners,
};

pub struct Conversation<'a> {
    session: &'a Session<'a>,
    subject: &'a Subject,
    wishes: &'a Wishes,
    tree: ObjectId,
    runners: FxHashMap<u32, Runner<'a>>,
    told: Told,
}

/// What the helpers have said by the end of the command.
#[derive(Default)]
pub struct Told {
    pub processes: Vec<Process>,
    /// Why the command's own receipt cannot stand for all its tests.
    pub obstacle: Option<Cause>,
    pub timeline: Timeline,
}

impl<'a> Conversation<'a> {
    pub fn new(session: &'a Session<'a>, subject: &'a Subject, wishes: &'a Wishes, tree: ObjectId) -> Self {
        Self { session, subject, wishes, tree, runners: <_>::default(), told: <_>::default() }
    }

    /// Work that nothing waits for yet goes on in `background`.
    pub fn answer<'scope>(&mut self, question: &Question, background: &'scope Scope<'scope, 'a>) {
        let _span = tracing::debug_span!("question").entered();
        let asked = Instant::now();
        let answer = self.answer_to(question, asked, background).unwrap_or_else(|error| {
            self.session.warn(format_args!("single tests are not recorded: {error:#}"));
            Answer::Refused { error: error.to_string() }
        });
        let write = || anyhow::Ok(open(question, true)?.write_all(&serde_json::to_vec(&answer)?)?);
        write().unwrap_or_else(|error| tracing::debug!(%error, "a helper got no answer"));
        self.told.timeline.answered(question.runner(), asked, Instant::now());
    }

    fn answer_to<'scope>(
        &mut self,
        question: &Question,
        asked: Instant,
        background: &'scope Scope<'scope, 'a>,
    ) -> anyhow::Result<Answer> {
        let text = std::io::read_to_string(open(question, false)?)?;
        let message = serde_json::from_str(&text).context("the helper's question is malformed")?;
        drop(text);
        let id = question.runner();
        if let Message::Recall(recall) = &message {
            let runner = Runner::new(self.session, self.subject, recall, &question.folder()?, self.tree)?;
            let is_serial = runners::is_step(&recall.runner)
                || (runners::source_reader(&recall.runner).is_some() && !recall.has_workers);
            self.told.timeline.begin(id, is_serial, asked, question.observer_delay());
            let facts = runner.recalled_facts(recall);
            if let Some(unfinished) = self.runners.insert(id, runner) {
                self.abandon(&unfinished);
            }
            return Ok(Answer::Recalled { facts, shard: self.wishes.shard.map(Shard::parts) });
        }
        let runner = self.runners.get_mut(&id).context("the helper did not say what its runner is")?;
        Ok(match message {
            Message::Recall(_) => Answer::Recorded {},
            Message::Describe { texts } => Answer::Described { descriptions: runner.sources.lines(&texts)? },
            Message::Choose(choose) => {
                let answer = runner.choose(choose, self.wishes)?;
                background.spawn(runner.describer(question.imported()));
                answer
            }
            Message::Reach(reach) => Answer::Reached { tests: runner.reach(&reach, question)? },
            Message::Attempt {} => {
                question.begin_attempt();
                Answer::Recorded {}
            }
            Message::Undo { segments } => {
                let undone = question.undo_attempt(&segments);
                if !undone {
                    runner.obstacle = Some(Reason::SharedState.because("a discarded attempt changed a file"));
                    self.told.obstacle.clone_from(&runner.obstacle);
                }
                Answer::Undone { undone }
            }
            Message::Cross { first } => Answer::Crossed { segments: question.crossed(first) },
            Message::Seen { segment, files } => Answer::Seen { seen: question.seen_by(segment, &files) },
            Message::Record(mut record) => {
                let took = record.tests.iter().map(|test| test.microseconds).fold(0, u64::saturating_add);
                let own =
                    self.told.timeline.tests_took(id, took, record.overlap, asked, question.observer_delay());
                record
                    .tests
                    .iter_mut()
                    .for_each(|it| it.microseconds = (it.microseconds as f64 * own) as u64);
                runner.close_list(&record, self.wishes);
                let process = Process::of(runner, &record, question)?;
                // What a runner's own cache has answered, it answers without Click too.
                if process.tally.open.is_none() {
                    self.told.timeline.spared(id, process.tally.spared_microseconds);
                }
                self.told.processes.push(process);
                self.runners.remove(&id);
                Answer::Recorded {}
            }
        })
    }

    /// Results may have been handed to it, and nothing says which.
    fn abandon(&mut self, runner: &Runner) {
        if runner.spares_any() {
            self.told.obstacle = Some(Reason::ObservationIncomplete.because("a runner ended without a word"));
        }
    }

    pub fn finish(mut self) -> Told {
        std::mem::take(&mut self.runners).values().for_each(|runner| self.abandon(runner));
        self.told
    }
}

/// The command can name any path, and must not have Click write where it cannot itself.
fn open(question: &Question, to_answer: bool) -> anyhow::Result<fs::File> {
    let file = dunce::canonicalize(question.file())?;
    anyhow::ensure!(crate::engine::helpers::is_helpers(&file), "a question lies outside the helper's folder");
    Ok(fs::File::options().read(true).write(to_answer).truncate(to_answer).open(file)?)
}
