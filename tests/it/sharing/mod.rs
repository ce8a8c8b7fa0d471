//! Bundles, trust and git remotes.

mod bad_bundles;
mod bundles;
mod keys;
mod remotes;
mod results;
mod secrets;
mod teams;

use click::{model::ObjectId, store::Store};

use crate::support::{Done, Repo};

fn export(repo: &Repo, flags: &[&str]) -> Vec<u8> {
    repo.click(&[&["export", "../out.bundle"], flags].concat()).ok();
    std::fs::read(repo.root.join("../out.bundle")).unwrap()
}

/// Says of sample receipts what a real run says of its own: that their outputs hold no known secret.
pub fn mark_searched(store: &Store, receipts: impl IntoIterator<Item = ObjectId>) {
    for receipt in receipts {
        store.writer().unwrap().put_masks(receipt, &<_>::default()).unwrap();
    }
}

fn import(repo: &Repo, bundle: &[u8]) -> Done {
    repo.write("../in.bundle", bundle);
    repo.click(&["import", "../in.bundle"])
}
