use crate::guard::Draft;

/// Propose what will change and how it will be checked
#[derive(clap::Args)]
#[command(
    override_usage = "click contract stage --goal <TEXT> --allow <GLOB>... --check <CMD>... [OPTIONS]",
    after_help = "Example:
  click contract stage --goal 'Round totals half to even' \\
    --allow 'src/billing/**' 'tests/test_billing.py' --deny 'src/billing/schema.py' \\
    --keep 'The public API stays as it is' --check 'pytest -q' 'mypy src'"
)]
pub struct Args {
    /// What the work is for, in a sentence
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    goal: Option<String>,
    /// The files that may change, from the workspace's root
    #[arg(long, value_name = "GLOB", num_args = 1..)]
    allow: Vec<String>,
    /// Exceptions to --allow
    #[arg(long, value_name = "GLOB", num_args = 1..)]
    deny: Vec<String>,
    /// What must stay true
    #[arg(long, value_name = "TEXT", num_args = 1..)]
    keep: Vec<String>,
    /// A command, in quotes, that must pass whole at the end
    #[arg(long, value_name = "CMD", num_args = 1..)]
    check: Vec<String>,
}

impl From<Args> for Draft {
    fn from(Args { goal, allow, deny, keep, check }: Args) -> Self {
        Self { goal: goal.unwrap_or_default(), allow, deny, keep, checks: check }
    }
}
