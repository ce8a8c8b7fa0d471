use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use crate::{
    report::dashboard::{Outputs, Server, build, version},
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
    /// [default: a private file outside the workspace, whose path is printed]
    #[arg(long, value_name = "FILE", conflicts_with = "port")]
    out: Option<Option<PathBuf>>,
    /// Put what the checks printed into the written page, with secrets masked
    #[arg(long, requires = "out")]
    with_output: bool,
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
        let outputs = match (&self.out, self.with_output) {
            (None, _) => Outputs::All,
            (Some(_), true) => Outputs::Searched,
            (Some(_), false) => Outputs::None,
        };
        let page = || build(&root, &store, &Home::locate().trusted(), outputs);
        match &self.out {
            Some(Some(path)) if path.as_os_str() == "-" => Ok(io::stdout().write_all(page()?.as_bytes())?),
            Some(Some(path)) => Ok(fs_err::write(path, page()?)?),
            Some(None) => {
                let path = save_privately(&root, "dashboard.html", &page()?)?;
                Ok(writeln!(io::stdout(), "{}", path.display())?)
            }
            None => {
                let server = Server::bind(self.port.unwrap_or(0))?;
                writeln!(io::stdout(), "{}", server.url())?;
                let opened = !self.no_open && open_browser(&server, &root).is_ok();
                let hint = if opened { "" } else { "; open that address in a browser" };
                let _ = writeln!(io::stderr(), "click: serving the dashboard until Ctrl-C{hint}");
                server.serve(page, || version(&store))
            }
        }
    }
}

/// Any user can read a process's arguments, so the browser gets the token through a private file.
fn open_browser(server: &Server, root: &Path) -> io::Result<()> {
    open::that_detached(save_privately(root, "open-dashboard.html", &server.forwarding_page())?)
}

/// In the workspace a formatter would find the page. A sandbox allows only the temp folder.
fn save_privately(root: &Path, name: &str, page: &str) -> io::Result<PathBuf> {
    let path = Home::locate().workspace_dir(root).join(name);
    write_atomically(&path, page).map(|()| path).or_else(|_| {
        let mut file = tempfile::Builder::new().prefix("click-").suffix(&format!("-{name}")).tempfile()?;
        file.write_all(page.as_bytes())?;
        Ok(file.into_temp_path().keep()?)
    })
}
