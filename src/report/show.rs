//! `click show`: one request or receipt, with its output.

use std::io::{self, Write};

use anyhow::{Context, bail};
use bytesize::ByteSize;

use super::{
    Filter, Screen, edits, log,
    receipt::{self, Observed},
    text::{BAD, FAINT, ID, Inert, STRONG, field, paint},
};
use crate::{
    model::{
        Kind, LogEntry, LogEvent, ObjectId, PublicKey, Receipt, Request, Signed, Stream, human_duration,
    },
    store::Store,
};

#[expect(clippy::large_enum_variant, reason = "a process makes one")]
pub enum Subject {
    Entry(ObjectId, LogEntry),
    Receipt(ObjectId, Signed<Receipt>),
}

/// What to show besides the header.
#[derive(Clone, Copy, Debug)]
pub struct Parts {
    pub inputs: bool,
    pub output: bool,
}

impl Subject {
    /// What the start of an id names; without one, the newest request.
    pub fn find(store: &Store, prefix: Option<&str>) -> anyhow::Result<Self> {
        let Some(prefix) = prefix else {
            let newest = Filter::default().entries(store).next();
            let (id, entry) = newest.context("the log is empty; `click run -- COMMAND` starts it")??;
            return Ok(Self::Entry(id, entry));
        };
        match store.resolve(prefix)? {
            (id, Kind::LogEntry) => Ok(Self::Entry(id, store.get(id)?)),
            (id, Kind::Receipt) => Ok(Self::Receipt(id, store.get(id)?)),
            (id, Kind::Contract) => bail!("{} is a contract; see `click contract show`", id.short()),
            (id, kind) => bail!("{} is not a request or a receipt, but of kind {kind:?}", id.short()),
        }
    }

    pub fn print(
        &self,
        store: &Store,
        trusted: &[PublicKey],
        parts: Parts,
        screen: Screen,
    ) -> anyhow::Result<()> {
        screen.print(|out| {
            let mut page = Page { out, store, trusted, parts };
            Ok(match self {
                Self::Entry(id, entry) => page.entry(*id, entry),
                Self::Receipt(id, receipt) => page.receipt(*id, receipt),
            }?)
        })
    }

    /// Writes only the recorded bytes, each to the stream that it came from.
    pub fn replay(&self, store: &Store) -> anyhow::Result<()> {
        let receipts = match self {
            Self::Receipt(id, _) => vec![*id],
            Self::Entry(_, LogEntry { event: LogEvent::Request(request), .. }) => {
                let is_process =
                    |id| store.get::<Signed<Receipt>>(id).is_ok_and(|it| it.body.results.is_some());
                receipts_of(request).into_iter().filter(|&id| !is_process(id)).collect()
            }
            Self::Entry(..) => Vec::new(),
        };
        anyhow::ensure!(!receipts.is_empty(), "no output was recorded");
        Screen::VERBATIM.print(|out| {
            for id in receipts {
                let output = store.get::<Signed<Receipt>>(id)?.body.output.id;
                let written = store.read_output(output, |stream, bytes| match stream {
                    Stream::Stdout => out.write_all(bytes),
                    Stream::Stderr => out.flush().and_then(|()| io::stderr().write_all(bytes)),
                });
                written.context("the output cannot be read")??;
            }
            Ok(())
        })
    }
}

/// Failures first.
fn receipts_of(request: &Request) -> Vec<ObjectId> {
    let mut groups: Vec<_> = request.groups.iter().collect();
    groups.sort_by_key(|group| log::importance(group));
    let mut seen = std::collections::HashSet::new();
    groups.iter().filter_map(|group| group.receipt).filter(|id| seen.insert(*id)).collect()
}

struct Page<'a> {
    out: &'a mut dyn Write,
    store: &'a Store,
    trusted: &'a [PublicKey],
    parts: Parts,
}

impl Page<'_> {
    fn entry(&mut self, id: ObjectId, entry: &LogEntry) -> io::Result<()> {
        log::write_entry(self.out, self.store, id, entry, usize::MAX)?;
        let LogEvent::Request(request) = &entry.event else { return Ok(()) };
        let edits = edits::behind(self.store, entry, request);
        if !edits.is_empty() {
            self.heading("Edits behind the change")?;
        }
        for edit in edits {
            let before = human_duration(entry.time.since(edit.time).as_millis() as u64);
            writeln!(self.out, "    {} by {}, {before} earlier", Inert(edit.path), Inert(edit.agent))?;
        }
        for id in receipts_of(request) {
            writeln!(self.out)?;
            match self.store.get(id) {
                Ok(receipt) => self.receipt(id, &receipt)?,
                Err(error) => self.trouble(format_args!("receipt {} cannot be read: {error}", id.short()))?,
            }
        }
        Ok(())
    }

    fn receipt(&mut self, id: ObjectId, signed: &Signed<Receipt>) -> io::Result<()> {
        let receipt = &signed.body;
        let observed = Observed::load(self.store, receipt);
        writeln!(self.out, "{}", paint(ID, format_args!("receipt {id}")))?;
        for (name, value) in receipt::facts(signed, &observed, self.trusted) {
            field(self.out, name, Inert(value))?;
        }
        if let (true, Ok(observed)) = (self.parts.inputs, &observed) {
            self.inputs(receipt, observed)?;
        }
        match &observed {
            _ if !self.parts.output => Ok(()),
            _ if receipt.results.is_none() => self.output(receipt),
            // A runner's process has reports for the runner as its output, and none for people.
            Ok(observed) => self.failed_tests(observed),
            Err(_) => Ok(()),
        }
    }

    fn failed_tests(&mut self, observed: &Observed) -> io::Result<()> {
        if observed.failed_tests().next().is_some() {
            self.heading("Failed tests")?;
        }
        observed.failed_tests().try_for_each(|id| writeln!(self.out, "    {}", Inert(id)))
    }

    fn inputs(&mut self, receipt: &Receipt, observed: &Observed) -> io::Result<()> {
        self.heading("Inputs")?;
        for input in observed.dependencies() {
            write!(self.out, "    {:<8}{}", input.role, Inert(&input.name))?;
            if !input.note.is_empty() {
                write!(self.out, "  {}", paint(FAINT, input.note))?;
            }
            writeln!(self.out)?;
        }
        receipt
            .watched
            .iter()
            .try_for_each(|watched| writeln!(self.out, "    watched {}", Inert(&watched.path)))
    }

    fn output(&mut self, receipt: &Receipt) -> io::Result<()> {
        if receipt.output.bytes == 0 {
            return self.heading("No output");
        }
        let exact = receipt.output.id;
        let copy = self.store.masked_copy(exact).filter(|_| self.store.open_verified(exact).is_err());
        let note = if copy.is_some() { "; an unsigned copy with secrets masked" } else { "" };
        self.heading(format_args!("Output ({}{note})", ByteSize(receipt.output.bytes)))?;
        let mut last = b'\n';
        let read = self.store.read_output(copy.unwrap_or(exact), |_, bytes| {
            last = bytes.last().copied().unwrap_or(last);
            self.out.write_all(bytes)
        });
        match read {
            Ok(written) => written?,
            Err(error) => return self.trouble(format_args!("the output cannot be read: {error}")),
        }
        // The reset also ends an escape sequence that the output left open.
        write!(self.out, "{}{}", anstyle::Reset, if last == b'\n' { "" } else { "\n" })
    }

    fn heading(&mut self, title: impl std::fmt::Display) -> io::Result<()> {
        writeln!(self.out, "\n{}", paint(STRONG, title))
    }

    fn trouble(&mut self, message: std::fmt::Arguments<'_>) -> io::Result<()> {
        writeln!(self.out, "{}", paint(BAD, message))
    }
}
