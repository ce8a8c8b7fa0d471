use std::{
    io::{self, Write},
    process::ExitCode,
};

use super::HostName;
use crate::{host, settings::Home};

/// Answer one hook call of an agent's host
///
/// The plugin runs this. It reads one JSON payload on stdin, writes the reply, if any, to stdout,
/// and always exits with 0.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  click hook claude < payload.json")]
pub struct Args {
    #[arg(required_unless_present_any = ["identify", "locate"])]
    host: Option<HostName>,
    /// Lets the plugin tell Click from other programs of the same name
    #[arg(long, hide = true)]
    identify: bool,
    /// Lets `click doctor` see which binary a launcher starts
    #[arg(long, hide = true)]
    locate: bool,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<ExitCode> {
        // A panic's message goes into the note for `click doctor`, and not to the host.
        std::panic::set_hook(Box::new(|info| tracing::error!("{info}")));
        let reply = match self.host {
            Some(name) => {
                host::answer(name.into(), &Home::locate(), io::stdin().lock()).map(|reply| reply.to_string())
            }
            None if self.locate => Some(std::env::current_exe()?.display().to_string()),
            None => Some(env!("CARGO_PKG_NAME").to_owned()),
        };
        if let Some(reply) = reply {
            writeln!(io::stdout(), "{reply}")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
