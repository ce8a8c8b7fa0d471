//! Bundles, trust and git remotes.

mod bad_bundles;
mod bundles;
mod keys;
mod remotes;
mod teams;

use crate::support::{Done, Repo};

fn export(repo: &Repo, flags: &[&str]) -> Vec<u8> {
    repo.click(&[&["export", "../out.bundle"], flags].concat()).ok();
    std::fs::read(repo.root.join("../out.bundle")).unwrap()
}

fn import(repo: &Repo, bundle: &[u8]) -> Done {
    repo.write("../in.bundle", bundle);
    repo.click(&["import", "../in.bundle"])
}
