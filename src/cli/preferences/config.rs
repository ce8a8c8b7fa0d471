use std::io::{self, Write};

use crate::{
    guard,
    settings::{Home, Setting, Settings},
    workspace::require_root,
};

/// Show or change your settings, which apply to every workspace
#[derive(clap::Args)]
#[command(after_help = "Examples:
  click config list
  click config set narrow false
  click config set pass_lifetime 12h")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print every setting with its value and meaning
    List,
    /// Print one setting's value
    Get {
        #[arg(value_parser = Setting::named)]
        key: &'static Setting,
    },
    /// Change a setting
    Set {
        #[arg(value_parser = Setting::named)]
        key: &'static Setting,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Give a setting its default again
    Unset {
        #[arg(value_parser = Setting::named)]
        key: &'static Setting,
    },
    /// Print where the settings file is
    Path,
}

impl Args {
    pub fn execute(self, home: &Home) -> anyhow::Result<()> {
        let mut out = io::stdout().lock();
        match self.action.unwrap_or(Action::List) {
            Action::List => list(&mut out, &home.settings())?,
            Action::Get { key } => writeln!(out, "{}", key.value(&home.settings()))?,
            Action::Set { key, value } => change(home, || home.set(key, &value))?,
            Action::Unset { key } => change(home, || home.unset(key))?,
            Action::Path => writeln!(out, "{}", home.config_file().display())?,
        }
        super::warn_of_problems(home);
        Ok(())
    }
}

fn change(home: &Home, write: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<()> {
    guard::require_user(home, "change Click's settings")?;
    write()?;
    // Reading the default mode notes whether it is Guarded, for when the file cannot be read.
    let _ = home.default_mode();
    // The default mode is a setting, and this workspace may follow it.
    if let Ok(root) = require_root() {
        guard::mode_changed(home, &root);
    }
    Ok(())
}

/// Valid as a settings file.
fn list(out: &mut impl Write, settings: &Settings) -> io::Result<()> {
    let defaults = Settings::default();
    for setting in Setting::ALL {
        let (value, default) =
            (setting.literal(settings).to_string(), setting.literal(&defaults).to_string());
        let note = if value == default { String::new() } else { format!(" (default: {default})") };
        writeln!(out, "{:<28} # {}{note}", format!("{} = {value}", setting.name), setting.about)?;
    }
    Ok(())
}
