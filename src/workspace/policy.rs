//! Reading the repository's policy.

use bstr::ByteSlice;

use super::Workspace;
use crate::reuse::{POLICY_PATH, Policy};

impl Workspace {
    /// The committed policy, with warnings for the user. One with a mistake grants nothing.
    pub fn policy(&self) -> (Policy, Vec<String>) {
        let committed = self.committed(POLICY_PATH);
        let on_disk = std::fs::read(self.root().join(POLICY_PATH)).ok();
        let text = |bytes: &Option<Vec<u8>>| bytes.as_ref().map(|bytes| bytes.replace("\r\n", "\n"));
        let mut warnings = Vec::new();
        if text(&committed) != text(&on_disk) {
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
