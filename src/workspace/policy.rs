//! Reading the repository's policy.

use bstr::ByteSlice;

use super::Workspace;
use crate::reuse::{POLICY_PATH, Policy};

impl Workspace {
    /// The committed policy, with warnings for the user. Under one that has a mistake or cannot be
    /// read, every check runs.
    pub fn policy(&self) -> (Policy, Vec<String>) {
        let committed = match self.read_committed(POLICY_PATH) {
            Ok(committed) => committed,
            Err(error) => {
                let warning = format!(
                    "{POLICY_PATH} cannot be read from HEAD: {error:#}; every check runs until \
                     `git show HEAD:{POLICY_PATH}` has fetched it or the repository is mended"
                );
                return (Policy::broken(), vec![warning]);
            }
        };
        let on_disk = std::fs::read(self.root().join(POLICY_PATH)).ok();
        let text = |bytes: &Option<Vec<u8>>| bytes.as_ref().map(|bytes| bytes.replace("\r\n", "\n"));
        let mut warnings = Vec::new();
        if text(&committed) != text(&on_disk) && (on_disk.is_some() || !self.is_sparse()) {
            warnings.push(format!("{POLICY_PATH} has uncommitted changes, which count only once committed"));
        }
        let policy = committed.map_or_else(|| Ok(Policy::default()), |bytes| Policy::parse(&bytes));
        let policy = policy.unwrap_or_else(|mistake| {
            warnings.push(format!("{mistake}; every check runs until it is mended"));
            Policy::broken()
        });
        (policy, warnings)
    }
}
