//! `click key` and `click trust`.

use crate::{
    store::samples::{files_below, public_key},
    support::Repo,
};

#[test]
fn key_prints_the_public_key_alone_and_always_the_same() {
    let repo = Repo::without_git();
    let key = repo.click(&["key"]).ok().stdout;
    assert!(key.len() == 65 && hex::decode(key.trim()).is_ok(), "{key}");
    assert_eq!(repo.click(&["key"]).ok().stdout, key);
}

#[test]
fn a_generated_key_is_stored_nowhere_and_works_from_a_ci_secret() {
    let mut repo = Repo::without_git();
    let generated = repo.click(&["key", "--generate"]).ok();
    repo.set("CLICK_SIGNING_KEY", &generated.stdout);
    let key = repo.click(&["key"]).ok().stdout;
    assert!(generated.stderr.contains(&format!("click trust add {}", key.trim())), "{generated:?}");
    assert!(!generated.stderr.contains(generated.stdout.trim()));
    assert!(files_below(&repo.scratch.join("home")).is_empty());
}

#[test]
fn signers_are_added_listed_and_removed() {
    let repo = Repo::without_git();
    let [one, two, three] = [1, 2, 3].map(|seed| public_key(seed).to_string());
    repo.click(&["trust", "add", &format!("{one}\n"), "build", "server"]).ok();
    repo.click(&["trust", "add", &two.to_uppercase()]).ok();
    repo.click(&["trust", "add", &three]).ok();
    assert_eq!(repo.click(&["trust", "list"]).ok().stdout, format!("{one} build server\n{two}\n{three}\n"));

    assert!(repo.click(&["trust", "add", &one[1..]]).exits(1).stderr.contains("64 hex digits"));
    for unknown in ["", &two[..7], &public_key(4).to_string()] {
        repo.click(&["trust", "remove", unknown]).exits(1);
    }
    for name in ["build server", &two[..8], &three] {
        repo.click(&["trust", "remove", name]).ok();
    }
    assert_eq!(repo.click(&["trust", "list"]).ok().stdout, "");
}
