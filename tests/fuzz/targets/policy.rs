//! A mistake in a policy is placed on one of its lines, and no entry undoes a more careful one.

use std::{ffi::OsString, time::Duration};

use bstr::ByteSlice;
use click::reuse::{Policy, STARTER_POLICY};

const CAREFUL: &str =
    "\n[[check]]\ncommand = '*'\nalways_run = true\nsplit = false\nmax_age = '1s'\ninputs = ['src']\n";

pub fn samples() -> Vec<Vec<u8>> {
    super::as_bytes(&[
        STARTER_POLICY,
        "[[check]]\ncommand = \"make t*\"\nsafe_changes = [\"docs/**\", \"*.{md,c}\"]\nmax_age = \"7d\"\nsplit = true\n",
        "[[check]]\ncommand = '*'\nfiles = ['t/']\ninputs = ['./a']\nservices = ['localhost:1']\n[env]\nignore = ['A*']\n",
    ])
}

pub fn check(input: &[u8]) -> bool {
    if let Err(error) = Policy::parse(input) {
        let line: usize = error.split(':').nth(1).unwrap().parse().unwrap();
        assert!((1..=input.split_str("\n").count()).contains(&line), "{error}");
        return false;
    }
    // An inline `check = [...]` cannot be added to.
    if let Ok(policy) = Policy::parse(&[input, CAREFUL.as_bytes()].concat()) {
        let rule = policy.rule(&["make", "test"].map(OsString::from), &[]);
        assert!(rule.always_run && rule.split == Some(false) && !rule.is_safe(b"src/a.c"));
        assert!(rule.max_age.is_some_and(|age| age <= Duration::from_secs(1)));
    }
    true
}
