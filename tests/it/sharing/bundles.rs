//! What `click export` sends and `click import` keeps.

use click::{model::*, store::Store};

use super::{export, import, mark_searched};
use crate::store::samples::{Run, contents, days_ago, edit, object_path, public_key, repo_and_store};

fn has_output(store: &Store, receipt: ObjectId) -> bool {
    let output = store.get::<Signed<Receipt>>(receipt).unwrap().body.output.id;
    store.read_output(output, |_, _| Ok(())).is_ok()
}

#[test]
fn a_bundle_carries_receipts_whole_and_importing_it_twice_changes_nothing() {
    let ((here, store), (there, far)) = (repo_and_store(), repo_and_store());
    // More than a check keeps, so that some can be found by their tree alone.
    let runs = (0..15).map(|day| Run { started: days_ago(day), content: format!("{day}"), ..Run::default() });
    let runs: Vec<_> = runs.collect();
    let ids: Vec<_> = runs.iter().rev().map(|run| run.record(&store)).collect();
    store.writer().unwrap().append("test", edit("private.txt")).unwrap();
    mark_searched(&store, store.published());
    let bundle = export(&here, &["--with-output"]);

    let said = import(&there, &bundle).ok().stdout;
    assert!(said.starts_with("Imported 15 receipts\n"), "{said}");
    assert!(said.contains(&format!("click trust add {}", public_key(1))), "{said}");
    assert!(runs.iter().all(|run| run.candidates(&far) == run.candidates(&store)));
    assert!(ids.iter().all(|&id| has_output(&far, id)));
    assert!(there.click(&["fsck"]).ok().stdout.contains("15 receipts and 0 log records"));
    assert!(export(&there, &["--with-output"]) == bundle);

    for _ in ["loose", "packed"] {
        let before = contents(far.dir());
        assert!(import(&there, &bundle).ok().stdout.starts_with("Imported 0 receipts (15 known already)"));
        assert!(contents(far.dir()) == before);
        there.click(&["gc"]).ok();
    }
}

#[test]
fn a_bundle_streams_through_a_pipe() {
    let ((here, store), (there, far)) = (repo_and_store(), repo_and_store());
    let id = Run::default().record(&store);
    for name in ["-", "/dev/stdout"] {
        here.sh(&format!(
            "set -o pipefail; click export {name} | (cd {} && click import -)",
            there.root.display()
        ));
        assert_eq!(Run::default().candidates(&far), [id]);
    }
    assert!(here.click(&["export", "missing/out"]).exits(1).stderr.contains("cannot write missing/out"));
    assert!(here.click(&["export", "/dev/full"]).exits(1).stderr.contains("No space left"));
    assert_eq!(here.sh("git status --porcelain"), "");
}

#[test]
fn filters_choose_by_age_and_check_and_can_add_output() {
    let (here, store) = repo_and_store();
    let old = Run { started: days_ago(3), ..Run::default() }.record(&store);
    let new = Run::default().record(&store);
    let lint = Run { check: "lint all", ..Run::default() }.record(&store);
    mark_searched(&store, store.published());
    let cases: [(&[&str], &[ObjectId]); 6] = [
        (&["--since", "1d"], &[new, lint]),
        (&["--check", "make test"], &[old, new]),
        (&["--check", "*lint a*", "--check", "nothing"], &[lint]),
        (&["--check", "nothing"], &[]),
        (&["--no-output"], &[old, new, lint]),
        (&["--with-output"], &[old, new, lint]),
    ];
    for (flags, expected) in cases {
        let (there, far) = repo_and_store();
        import(&there, &export(&here, flags)).ok();
        assert_eq!(far.published(), expected.iter().copied().collect(), "{flags:?}");
        assert!(expected.iter().all(|&id| has_output(&far, id) == flags.contains(&"--with-output")));
        there.click(&["fsck"]).ok();
    }
}

#[test]
fn a_pass_does_not_travel_without_the_failure_that_followed_it() {
    let ((here, store), (there, far)) = (repo_and_store(), repo_and_store());
    Run { started: days_ago(1), ..Run::default() }.record(&store);
    let failure = Run { exit: 1, content: "two".into(), ..Run::default() }.record(&store);
    let other = Run { check: "other", ..Run::default() }.record(&store);
    let tree = store.get::<Signed<Receipt>>(failure).unwrap().body.tree_after;
    std::fs::remove_file(object_path(&store, tree)).unwrap();
    import(&there, &export(&here, &[])).ok();
    assert_eq!(far.published(), [other].into());
}

#[test]
fn another_signers_flood_displaces_nothing() {
    let ((here, store), (there, far)) = (repo_and_store(), repo_and_store());
    let own = Run { started: days_ago(1), ..Run::default() }.record(&far);
    for number in 0..20 {
        Run { signer: 2, output: vec![number], ..Run::default() }.record(&store);
    }
    import(&there, &export(&here, &[])).ok();
    there.click(&["gc"]).ok();
    assert!(Run::default().candidates(&far).contains(&own));
}
