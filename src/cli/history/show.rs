use crate::{
    report::{Parts, Subject},
    settings::Home,
    workspace::require_root,
};

/// Show one request or receipt, with its output
#[derive(clap::Args)]
#[command(after_help = "Examples:
  click show
  click show 3fa94c21d0 --inputs
  click show 3fa94c21d0 --raw > output.txt")]
pub struct Args {
    /// The start of a request's or a receipt's id [default: the newest request]
    id: Option<String>,
    /// List what each run read, listed, found absent, contacted and wrote
    #[arg(long)]
    inputs: bool,
    /// Leave the output out
    #[arg(long)]
    no_output: bool,
    /// Print only the recorded stdout and stderr, byte for byte
    #[arg(long, conflicts_with_all = ["inputs", "no_output"])]
    raw: bool,
    #[command(flatten)]
    screen: super::ScreenArgs,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<()> {
        let store = super::store_with_siblings(&require_root()?);
        let subject = Subject::find(&store, self.id.as_deref())?;
        if self.raw {
            return subject.replay(&store);
        }
        let parts = Parts { inputs: self.inputs, output: !self.no_output };
        subject.print(&store, &Home::locate().trusted(), parts, self.screen.into())
    }
}
