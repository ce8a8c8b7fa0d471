//! Standard output as `git` treats it: colour and a pager on a terminal, plain text elsewhere.

use std::{
    env,
    io::{self, BufWriter, IsTerminal, Write},
    process::{Child, Command, Stdio},
};

use anstream::{AutoStream, ColorChoice};

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum Colour {
    #[default]
    Auto,
    Always,
    Never,
}

#[derive(Clone, Copy, Debug)]
pub struct Screen {
    pub colour: Colour,
    pub pager: bool,
}

impl Screen {
    /// For data, whose bytes must arrive as they are.
    pub const VERBATIM: Self = Self { colour: Colour::Always, pager: false };

    /// Lets `write` fill the screen. A reader that leaves early is no error.
    pub fn print<T: Default>(
        self,
        write: impl FnOnce(&mut dyn Write) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let choice = match self.colour {
            Colour::Auto => AutoStream::choice(&io::stdout()),
            Colour::Always => ColorChoice::AlwaysAnsi,
            Colour::Never => ColorChoice::Never,
        };
        let mut pager = if self.pager { start_pager() } else { None };
        let sink: Box<dyn Write> = match pager.as_mut().and_then(|pager| pager.stdin.take()) {
            Some(pipe) => Box::new(BufWriter::new(pipe)),
            None => Box::new(BufWriter::new(io::stdout().lock())),
        };
        let mut out = AutoStream::new(sink, choice);
        let written = write(&mut out).and_then(|value| Ok(out.flush().map(|()| value)?));
        drop(out);
        if let Some(mut pager) = pager {
            pager.wait()?;
        }
        let reader_left = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
        match written {
            Err(error) if error.downcast_ref().is_some_and(reader_left) => Ok(T::default()),
            written => written,
        }
    }
}

/// `None` if there is no terminal, or the user wants no pager, or it cannot be started.
fn start_pager() -> Option<Child> {
    if !io::stdout().is_terminal() || env::var_os("TERM").is_some_and(|term| term == "dumb") {
        return None;
    }
    let line = env::var("CLICK_PAGER").or_else(|_| env::var("PAGER")).unwrap_or_else(|_| "less".to_owned());
    let words = shlex::split(&line)?;
    let mut command = Command::new(words.first()?);
    if env::var_os("LESS").is_none() {
        // Quit if one screen is enough, show colours, and leave the text on the terminal.
        command.env("LESS", "FRX");
    }
    let pager = command.args(&words[1..]).stdin(Stdio::piped()).spawn().ok()?;
    // Ctrl-C is the pager's: dying first would leave it fighting the shell for the terminal.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGINT, std::sync::Arc::default());
    Some(pager)
}
