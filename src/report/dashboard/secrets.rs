//! The secrets that the page's text may hold.

use std::path::Path;

use super::summary::Summary;
use crate::{
    model::{Exposure, Receipt, Signed},
    store::Store,
    workspace::secrets::Secrets,
};

pub fn of_history(root: &Path, store: &Store, summary: &Summary) -> Secrets {
    let mut secrets = Secrets::known(root, store);
    summary.checks.keys().for_each(|check| secrets.add_arguments(check));
    let unsearched = store.published().into_iter().filter(|&id| !store.was_searched(id));
    for Signed { body, .. } in unsearched.filter_map(|id| store.get::<Signed<Receipt>>(id).ok()) {
        // It says that it holds a secret, and not which word that is.
        if body.exposure == Exposure::Receipt {
            body.check.argv.iter().skip(1).for_each(|word| secrets.add_value(word));
        }
    }
    secrets
}
