//! The files that patches name, held against those that they were made from.

use std::collections::BTreeSet;

use click::host::patch;
use proptest::prelude::*;

use super::targets::patches::written_by;
use crate::{support::Repo, test_cases::seeded};

#[derive(Clone, Copy, Debug)]
enum Change {
    Add,
    Edit,
    Delete,
    Rename,
}

/// Names that git writes bare, ends with a tab, and quotes.
fn changes() -> impl Strategy<Value = Vec<(String, Change)>> {
    let change = prop::sample::select(&[Change::Add, Change::Edit, Change::Delete, Change::Rename][..]);
    prop::collection::btree_map("(d/|d e/)?f[a é\"+-]{0,3}\\.py", change, 1..7).prop_map(Vec::from_iter)
}

fn touched(changes: &[(String, Change)]) -> BTreeSet<String> {
    let renamed = changes.iter().filter(|(_, change)| matches!(change, Change::Rename));
    changes.iter().map(|(name, _)| name.clone()).chain(renamed.map(|(name, _)| format!("{name}i"))).collect()
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_patch_for_codex_lists_exactly_its_files(changes in changes(), text in "[ -~]{0,9}|\\*\\*\\* Add File: x") {
        let section = |(name, change): &(String, Change)| match change {
            Change::Add => format!("*** Add File: {name}\n+{text}\n"),
            Change::Edit => format!("*** Update File: {name}\n@@\n-{text}\n+new\n*** End of File\n"),
            Change::Delete => format!("*** Delete File: {name}\n"),
            Change::Rename => format!("*** Update File: {name}\n*** Move to: {name}i\n@@\n-old\n+{text}\n"),
        };
        let patch = format!("*** Begin Patch\n{}*** End Patch", changes.iter().map(section).collect::<String>());
        prop_assert_eq!(patch::paths(&patch).map(String::from).collect::<BTreeSet<_>>(), touched(&changes));
    }
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn a_diff_from_git_lists_exactly_its_files(changes in changes()) {
        let repo = Repo::without_git();
        for (name, _) in changes.iter().filter(|(_, change)| !matches!(change, Change::Add)) {
            repo.write(name, format!("{name}\n"));
        }
        repo.sh("git init -q && git add -A && git commit -q --allow-empty -m before");
        for (name, change) in &changes {
            let path = repo.root.join(name);
            match change {
                Change::Add | Change::Edit => repo.write(name, "new\n"),
                Change::Delete => std::fs::remove_file(path).unwrap(),
                Change::Rename => std::fs::rename(path, repo.root.join(format!("{name}i"))).unwrap(),
            }
        }
        repo.sh("git add -A && git diff --cached > ../diff && git diff --cached --no-prefix > ../bare");
        repo.sh("git reset -q --hard && git apply --check ../diff && git apply --check -p0 ../bare");
        let expected: BTreeSet<_> = touched(&changes).iter().map(|name| repo.root.join(name)).collect();
        for line in ["git apply ../diff", "git apply -p0 ../bare", "patch -p1 -i ../diff"] {
            prop_assert_eq!(&BTreeSet::from_iter(written_by(line, &repo.root)), &expected);
        }
    }
}
