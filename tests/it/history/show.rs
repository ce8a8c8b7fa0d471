use click::model::Time;

use super::{
    dashboard::{details, page},
    past::{delete_object, edit, record},
};
use crate::support::Repo;

const CHECK: &[&str] = &["./check"];

fn repo() -> Repo {
    let check = "#!/bin/sh\ncat a b\nprintf '\\033[31mwarning\\033[0m\\n' >&2\ntest ! -e missing\n";
    Repo::new(&[("check", check), ("a", "first\n"), ("b", "second\n"), ("notes", "")])
}

#[track_caller]
fn show(repo: &Repo, args: &[&str]) -> String {
    repo.click(&[&["show"], args].concat()).ok().stdout
}

#[test]
fn a_request_and_its_receipt_are_found_by_the_start_of_their_ids() {
    let repo = repo();
    repo.ask(CHECK);
    let answer = repo.ask(CHECK).reused();
    let (request, receipt) =
        (answer.entry["id"].as_str().unwrap(), answer.groups()[0]["receipt"].as_str().unwrap());

    let of_receipt = show(&repo, &[&receipt[..8]]);
    assert!(of_receipt.starts_with(&format!("receipt {receipt}\nCommand: ./check\n")), "{of_receipt}");
    for part in ["(trusted)", "\nfirst\n", "\nwarning\n"] {
        assert!(of_receipt.contains(part), "{part} is not in {of_receipt}");
    }
    for of_request in [show(&repo, &[&request[..8]]), show(&repo, &[])] {
        assert!(of_request.starts_with(&format!("request {request}")) && of_request.ends_with(&of_receipt));
    }
    assert!(!show(&repo, &["--no-output"]).contains("second"));
    let raw = repo.click(&["show", "--raw"]).ok();
    assert_eq!((raw.stdout.as_str(), raw.stderr.as_str()), ("first\nsecond\n", "\x1b[31mwarning\x1b[0m\n"));

    delete_object(&repo, receipt);
    assert!(show(&repo, &[]).contains("is missing"));
    repo.click(&["show", "--raw"]).exits(1);
}

#[test]
fn a_wrong_id_is_explained() {
    let repo = repo();
    assert!(repo.click(&["show"]).exits(1).stderr.contains("the log is empty"));
    let tree = repo.ask(CHECK).entry["tree"].as_str().unwrap().to_owned();
    for (id, cause) in
        [("HEAD", "not an id"), ("0000000000", "nothing in the store"), (&tree, "not a request")]
    {
        assert!(repo.click(&["show", id]).exits(1).stderr.contains(cause), "{id}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn inputs_are_listed_on_request() {
    let repo = repo();
    repo.ask(CHECK);
    let text = show(&repo, &["--inputs"]);
    assert!(
        text.contains("    read    a\n    read    b\n") && text.contains("    absent  missing\n"),
        "{text}"
    );
    assert!(!text.contains("notes") && !show(&repo, &[]).contains("absent"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_rerun_names_the_agents_whose_edits_caused_it() {
    let repo = repo();
    let edit_as = |agent, path| {
        repo.write(path, agent);
        record(&repo, Time::now().0, agent, edit(path));
    };
    edit_as("claude:before", "a");
    repo.ask(CHECK);
    edit_as("claude:1", "a");
    edit_as("codex:2", "b");
    edit_as("codex:elsewhere", "notes");
    repo.ask(CHECK).ran("input-changed");
    edit_as("codex:after", "a");

    let text = show(&repo, &["--no-output"]);
    let edits: Vec<_> = text.lines().filter(|line| line.ends_with(" earlier")).collect();
    let edits: Vec<_> = edits.iter().map(|line| line.trim().split_once(',').unwrap().0).collect();
    assert_eq!(edits, ["b by codex:2", "a by claude:1"], "{text}");
}

#[test]
fn a_receipt_from_a_sibling_worktree_is_shown_too() {
    let repo = repo();
    repo.sh("git worktree add -q ../sibling; cd ../sibling; click run -- ./check");
    repo.ask(CHECK).reused();
    assert!(show(&repo, &[]).contains("\nsecond\n"));
    assert!(page(&repo).contains(r"second\n"));
}

#[test]
fn the_page_cuts_a_long_output_and_masks_a_secret() {
    let mut repo = repo();
    repo.set("DEPLOY_TOKEN", "made-up-for-this-test-1234");
    let output = |script| {
        let answer = repo.ask(&["sh", "-c", script]);
        let id = &answer.groups()[0]["receipt"].as_str().unwrap()[..10];
        details(&page(&repo))["receipts"][id]["output"].as_str().unwrap().to_owned()
    };
    assert_eq!(output(r"printf '10%%\r\033[32m100%%\033[0m\r\ndone'"), "100%\ndone");
    let long = output("seq 100000");
    assert!(long.starts_with("1\n2\n") && long.ends_with("\n100000\n") && long.len() < 25_000);
    assert_eq!(output("echo with $DEPLOY_TOKEN"), "with [masked]\n");
    assert!(!page(&repo).contains("made-up-for-this-test"));
}
