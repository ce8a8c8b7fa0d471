use std::{
    io::{self, Write},
    path::PathBuf,
};

use crate::{
    report::dashboard::{Server, build},
    settings::{Home, write_atomically},
    workspace::require_root,
};

/// Open a page that shows what Click saved, what happened and why
#[derive(clap::Args)]
#[command(after_help = "Examples:
  click dashboard
  click dashboard --no-open --port 8123
  click dashboard --out /tmp/click.html")]
pub struct Args {
    /// Write the page as one self-contained file, or - for stdout, and serve nothing
    /// [default: .click/cache/dashboard.html, whose path is printed]
    #[arg(long, value_name = "FILE", conflicts_with = "port")]
    out: Option<Option<PathBuf>>,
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
        let store = super::store_with_siblings(&root);
        let page = || build(&root, &store, &Home::locate().trusted());
        match &self.out {
            Some(Some(path)) if path.as_os_str() == "-" => Ok(io::stdout().write_all(page()?.as_bytes())?),
            Some(Some(path)) => Ok(fs_err::write(path, page()?)?),
            Some(None) => {
                store.ensure()?;
                let path = store.dir().join("cache").join("dashboard.html");
                write_atomically(&path, page()?)?;
                Ok(writeln!(io::stdout(), "{}", path.display())?)
            }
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
