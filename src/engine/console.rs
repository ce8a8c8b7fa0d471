//! Where Click's own lines go, and how a recorded result is shown.

use std::{
    fmt::Display,
    fs::File,
    io::{self, Write},
};

use super::{
    Options,
    process::{self, Layout},
    shorten::Shortener,
};
use crate::{
    model::{
        Stream, Time,
        hook::Host,
        text::{Inert, shortened},
    },
    reuse::{Evidence, OutputNeed},
    runners::{Recognition, is_routine},
    settings::{OutputStyle, Settings},
};

const LINE_LIMIT: usize = 160;

/// Who takes the command's stdout.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Destination {
    /// An agent or a terminal.
    Reader,
    /// A pipe that may lead to a program, or only to the log of a CI job.
    Pipe,
    /// A file, an agent's own filter, or anything under `--output full`.
    Consumer,
}

pub struct Console {
    /// The agent's own output, which a line reaches past any pipe or redirection.
    agent: Option<File>,
    /// Whether stdout is that same output.
    is_direct: bool,
    /// A reused pass is one line, whatever it printed.
    pub is_brief: bool,
    destination: Destination,
    /// Whether the command is a known check, whose routine lines can be told from others.
    is_known: bool,
    pub layout: Layout,
    /// How much failing output the agent's host keeps.
    kept_bytes: Option<usize>,
    /// Repeating the command forces a run.
    offers_repeat: bool,
}

impl Console {
    pub fn new() -> Self {
        let (agent, is_direct) = process::take_agent_descriptor().unzip();
        let is_direct = is_direct.unwrap_or(false);
        Self {
            agent,
            is_direct,
            is_brief: true,
            destination: Destination::Reader,
            is_known: false,
            layout: Layout::default(),
            kept_bytes: None,
            offers_repeat: false,
        }
    }

    pub fn configure(
        &mut self,
        options: &Options,
        settings: &Settings,
        host: Option<Host>,
        recognition: &Recognition,
    ) {
        self.layout = Layout::of_this_process();
        let feeds_program = (self.agent.is_some() && !self.is_direct) || process::is_routed_blindly();
        self.is_brief = options.output == Some(OutputStyle::Brief) && !feeds_program;
        self.destination = if feeds_program || options.output.unwrap_or(settings.output) == OutputStyle::Full
        {
            Destination::Consumer
        } else if self.is_brief || self.is_direct || self.layout.terminals[0] {
            Destination::Reader
        } else if process::writes_to_file() {
            Destination::Consumer
        } else {
            Destination::Pipe
        };
        self.is_known = matches!(recognition, Recognition::Check(_));
        self.offers_repeat = options.auto && settings.repeat && host.is_some();
        // Claude Code keeps 10,000 characters of a failure, and Codex about 40,000.
        let kept = host.map(|host| if host == Host::Claude { 9_000 } else { 36_000 });
        self.kept_bytes = kept.filter(|_| self.is_direct && settings.shorten_failures);
    }

    /// For a question about a run that nobody has asked for yet.
    pub fn unattached() -> Self {
        Self { agent: None, is_direct: false, ..Self::new() }
    }

    pub fn need(&self) -> OutputNeed {
        if self.destination == Destination::Reader {
            OutputNeed::Any
        } else {
            OutputNeed::Exact { merged: self.layout.merged, terminal: self.layout.is_terminal() }
        }
    }

    /// Whether one line may stand in for a reused pass that printed this.
    pub fn spares(&self, output: impl FnOnce() -> Option<Vec<u8>>) -> bool {
        let says_nothing_more = |output: Vec<u8>| output.is_empty() || (self.is_known && is_routine(&output));
        self.is_brief || (self.destination == Destination::Reader && output().is_some_and(says_nothing_more))
    }

    /// Whether one line may answer from a receipt that came without its output.
    pub fn spares_missing_output(&self) -> bool {
        self.destination != Destination::Consumer
    }

    /// Says something beside the command's output, never in it.
    pub fn say(&self, text: impl Display) {
        let line = format!("click: {}\n", Inert(text));
        let _ = match self.agent.as_ref() {
            Some(mut agent) => agent.write_all(line.as_bytes()),
            None => io::stderr().write_all(line.as_bytes()),
        };
    }

    /// Says what stands in for a run's output, or comes with its replay.
    pub fn announce(&self, line: &ReuseLine, instead_of_output: bool) {
        let text = line.text(self.offers_repeat);
        if instead_of_output {
            let _ = process::write_all(Stream::Stdout, format!("click: {text}\n").as_bytes());
        } else {
            self.say(text);
        }
    }

    pub fn screen(&self) -> Screen {
        Screen { shortener: self.kept_bytes.map(Shortener::new) }
    }
}

/// The line for a result that comes from receipts.
pub struct ReuseLine {
    /// Starts with `reused` or `replayed`.
    pub what: String,
    pub summary: String,
    /// Who ran it and when, and the id to show.
    pub source: String,
}

impl ReuseLine {
    pub fn of(evidence: &Evidence) -> Self {
        let receipt = &evidence.receipt;
        let what = match receipt.exit.code() {
            0 => "reused pass".to_owned(),
            code => format!("replayed failure (exit {code})"),
        };
        Self {
            what,
            summary: receipt.summary.clone(),
            source: format!("{}, receipt {}", ran_by(evidence), evidence.id.short()),
        }
    }

    /// The summary gives way so that the line stays within its limit.
    fn text(&self, offers_repeat: bool) -> String {
        let end =
            format!("; {}{}", self.source, if offers_repeat { "; repeat the command to run it" } else { "" });
        let room =
            LINE_LIMIT.saturating_sub("click: : ".len() + self.what.chars().count() + end.chars().count());
        let summary =
            if self.summary.is_empty() { String::new() } else { format!(": {}", cut(&self.summary, room)) };
        format!("{}{summary}{end}", self.what)
    }
}

pub fn ran_by(evidence: &Evidence) -> String {
    let receipt = &evidence.receipt;
    let ended = Time(receipt.started.0.saturating_add(receipt.duration_ms));
    format!("run by {} {}", cut(&receipt.agent, 24), ended.ago(Time::now()))
}

/// At most `room` bytes, the ellipsis among them.
fn cut(text: &str, room: usize) -> String {
    shortened(&Inert(text).to_string(), room.saturating_sub('…'.len_utf8()))
}

/// Click's own stdout and stderr, as the place for a command's output.
pub struct Screen {
    shortener: Option<Shortener>,
}

impl Screen {
    pub fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        match &mut self.shortener {
            Some(shortener) => shortener.write(stream, bytes, &mut process::write_all),
            None => process::write_all(stream, bytes),
        }
    }

    /// `whole` is the command that shows all of a failure, if there is one.
    pub fn finish(self, passed: bool, whole: Option<String>) -> io::Result<()> {
        self.shortener
            .map_or(Ok(()), |shortener| shortener.finish(whole.filter(|_| !passed), &mut process::write_all))
    }
}
