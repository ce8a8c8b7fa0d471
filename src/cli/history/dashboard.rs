use std::{
    io::{self, Write},
    path::PathBuf,
};

use crate::{
    report::dashboard::{Server, build},
    settings::Home,
    workspace::require_root,
};

/// Open a page that shows what Click saved, what happened and why
#[derive(clap::Args)]
#[command(after_help = "Examples:
  click dashboard
  click dashboard --no-open --port 8123
  click dashboard --out /tmp/click.html")]
pub struct Args {
    /// Write the page as one self-contained file (- for stdout) and serve nothing
    #[arg(long, value_name = "FILE", conflicts_with = "port")]
    out: Option<PathBuf>,
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long)]
    port: Option<u16>,
    /// Print the address without opening a browser
    #[arg(long)]
    no_open: bool,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<()> {
        let root = require_root()?;
        let page = || build(&root, &super::store_with_siblings(&root), &Home::locate().trusted());
        match &self.out {
            Some(path) if path.as_os_str() == "-" => Ok(io::stdout().write_all(page()?.as_bytes())?),
            Some(path) => Ok(fs_err::write(path, page()?)?),
            None => {
                let server = Server::bind(self.port.unwrap_or(0))?;
                writeln!(io::stdout(), "{}", server.url())?;
                let opened = !self.no_open && open::that_detached(server.url()).is_ok();
                let hint = if opened { "" } else { "; open that address in a browser" };
                let _ = writeln!(io::stderr(), "click: serving the dashboard until Ctrl-C{hint}");
                server.serve(page)
            }
        }
    }
}
