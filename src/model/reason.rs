//! Why a group was reused, run or skipped.

use std::fmt;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::{StoredPath, text::some_of};

macro_rules! reasons {
    ($($variant:ident $code:literal $words:literal,)*) => {
        /// Codes are a contract: never rename one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Reason {
            $($variant,)*
        }

        impl Reason {
            pub const ALL: &[Reason] = &[$(Reason::$variant,)*];

            pub fn code(self) -> &'static str {
                match self {
                    $(Reason::$variant => $code,)*
                }
            }

            pub fn words(self) -> &'static str {
                match self {
                    $(Reason::$variant => $words,)*
                }
            }
        }
    };
}

reasons! {
    ExactState "exact-state" "the workspace and every input are the same",
    InputsUnchanged "inputs-unchanged" "nothing that the check looked at has changed",
    CodeUnchanged "code-unchanged" "only code that the group never ran has changed",
    OwnerPolicy "owner-policy" "the committed policy declares every change safe",
    Narrowed "narrowed" "it does not import the uncommitted changes",
    NoReceipt "no-receipt" "there is no earlier run to reuse",
    InputChanged "input-changed" "an input changed",
    WorkspaceChanged "workspace-changed" "the workspace changed, and the earlier run was not observed",
    EnvironmentChanged "environment-changed" "the environment changed",
    ExecutableChanged "executable-changed" "the program changed",
    OutputChanged "output-changed" "a file that the earlier run left behind changed",
    ExternalService "external-service" "it talks to an outside service",
    ObservationIncomplete "observation-incomplete" "not all that the earlier run did could be seen",
    ChangedDuringRun "changed-during-run" "an input changed while the earlier run was under way",
    Expired "expired" "the receipt is too old",
    Flaky "flaky" "it has both passed and failed on these inputs",
    Forced "forced" "a real run was asked for",
    Repeated "repeated" "it was repeated, in a loop or after a reuse",
    AlwaysRun "always-run" "this command always runs",
    UntrustedSigner "untrusted-signer" "the receipt's signer is not trusted",
    ReceiptDamaged "receipt-damaged" "the receipt could not be read",
    Interrupted "interrupted" "the earlier run did not finish by itself",
    ReadsStdin "reads-stdin" "it reads standard input",
    OutputUnavailable "output-unavailable" "the output that is needed was not recorded",
    SandboxChanged "sandbox-changed" "the earlier run was made under another sandbox",
    SplitUnsafe "split-unsafe" "running the suite in groups could change its verdict",
    OtherShard "other-shard" "it belongs to another shard",
    SharedState "shared-state" "it shares state with a test that ran",
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.code())
    }
}

/// A reason with the file, variable or address behind it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    pub reason: Reason,
    pub detail: Detail,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Detail {
    #[default]
    None,
    /// What has no parts that anything goes by, such as a tool's own message.
    Text(String),
    /// The first few, and how many more there are.
    Paths {
        first: Vec<StoredPath>,
        more: u32,
        remark: Option<String>,
    },
    Variables(Vec<BString>),
    Function {
        path: StoredPath,
        name: String,
    },
    Address(String),
    /// A name that a source defines, and the definition by way of which a test reaches it.
    Definition {
        path: StoredPath,
        name: String,
        through: Option<String>,
    },
}

impl Detail {
    const NAMED: usize = 3;

    pub fn paths(paths: impl IntoIterator<Item = StoredPath>) -> Self {
        let mut paths = paths.into_iter();
        let first = paths.by_ref().take(Self::NAMED).collect();
        Self::Paths { first, more: paths.count() as u32, remark: None }
    }

    pub fn path(path: &StoredPath) -> Self {
        Self::paths([path.clone()])
    }

    /// Adds to paths how they matter.
    pub fn remarking(mut self, how: impl fmt::Display) -> Self {
        if let Self::Paths { remark, .. } = &mut self {
            *remark = Some(how.to_string());
        }
        self
    }

    /// The files, variables or address that it names. A text is one subject, whole.
    pub fn subjects(&self) -> Vec<String> {
        match self {
            Self::None => Vec::new(),
            Self::Text(text) | Self::Address(text) => vec![text.clone()],
            Self::Variables(names) => names.iter().map(BString::to_string).collect(),
            Self::Paths { .. } | Self::Function { .. } | Self::Definition { .. } => {
                self.named_paths().iter().map(StoredPath::to_string).collect()
            }
        }
    }

    pub fn named_paths(&self) -> &[StoredPath] {
        match self {
            Self::Paths { first, .. } => first,
            Self::Function { path, .. } | Self::Definition { path, .. } => std::slice::from_ref(path),
            _ => &[],
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::None
    }
}

impl fmt::Display for Detail {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => Ok(()),
            Self::Text(text) | Self::Address(text) => f.write_str(text),
            Self::Paths { first, more, remark } => {
                f.write_str(&some_of(first, usize::MAX))?;
                if *more > 0 {
                    write!(f, " and {more} more")?;
                }
                remark.iter().try_for_each(|remark| write!(f, " ({remark})"))
            }
            Self::Variables(names) => f.write_str(&some_of(names, Self::NAMED)),
            Self::Function { path, name } => write!(f, "{path} (function {name})"),
            Self::Definition { path, name, through } => {
                write!(f, "{name} in {path}")?;
                through.iter().try_for_each(|through| write!(f, ", through {through}"))
            }
        }
    }
}

impl Reason {
    pub fn because(self, text: impl fmt::Display) -> Cause {
        let text = text.to_string();
        self.about(if text.is_empty() { Detail::None } else { Detail::Text(text) })
    }

    pub fn about(self, detail: Detail) -> Cause {
        Cause { reason: self, detail }
    }
}

impl From<Reason> for Cause {
    fn from(reason: Reason) -> Self {
        reason.about(Detail::None)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.reason.code())?;
        if !self.detail.is_empty() {
            write!(f, ": {}", self.detail)?;
        }
        Ok(())
    }
}
