//! The dashboard: one static page, built from the log.
//!
//! Its figures cover the whole log. Single requests and receipts are embedded newest first up to
//! fixed budgets, so that the page's size does not grow with the history. Outside text reaches the
//! page only through the template's escaping, or as JSON that the script puts into text nodes.

mod advice;
mod cache;
mod charts;
mod details;
mod embed;
mod excerpt;
mod losses;
mod receipts;
mod secrets;
mod server;
mod summary;
mod tables;
mod tests;
mod top;

use std::path::Path;

use anyhow::anyhow;
use askama::Template;

use self::{advice::Obstacle, charts::Charts, details::Details, tables::Tables};
use super::text::{Inert, count, date, grouped};
use crate::{
    model::{PublicKey, Time},
    store::Store,
};

pub use server::Server;

#[derive(Template)]
#[template(path = "page.html", config = "src/report/dashboard/askama.toml")]
struct Page {
    workspace: String,
    built: String,
    /// Of the log, for a page that is served and so can ask for a newer one.
    version: Option<String>,
    requests: u64,
    /// Why the log ends before its start.
    damage: Option<String>,
    /// `None` while there is no request.
    charts: Option<Charts>,
    obstacles: Vec<Obstacle>,
    tables: Tables,
    /// How many of the requests `details` holds.
    embedded: u64,
    details: String,
    /// Lets the page's own script, and no other, run.
    nonce: String,
}

impl Page {
    const STYLE: &str = include_str!("page.css");
    const SCRIPT: &str = include_str!("page.js");
}

/// Which outputs a page holds. Secrets are masked in any.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outputs {
    None,
    /// Of the runs whose secrets are known, for a page that may be passed on.
    Searched,
    /// Also of earlier runs in which none was seen, for the user's own browser.
    All,
}

/// The page for the workspace at `root`, as one file that needs nothing else.
pub fn build(root: &Path, store: &Store, trusted: &[PublicKey], outputs: Outputs) -> anyhow::Result<String> {
    let version = (outputs == Outputs::All).then(|| self::version(store));
    let (summary, damage) = cache::summarise(store);
    let secrets = secrets::of_history(root, store, &summary);
    let details = Details::gather(store, trusted, &secrets, outputs);
    let page = Page {
        workspace: Inert(root.file_name().unwrap_or(root.as_os_str()).display()).to_string(),
        built: date(Time::now()),
        version,
        requests: summary.total.requests(),
        damage: damage.map(|error| error.to_string()),
        charts: Charts::of(&summary),
        obstacles: advice::obstacles(&summary, &secrets),
        tables: Tables::of(&summary, store, &secrets),
        embedded: details.len() as u64,
        details: embed::script_text(&details),
        nonce: random_token()?,
    };
    Ok(page.render()?)
}

/// It changes whenever the log grows.
pub fn version(store: &Store) -> String {
    store.log().next().and_then(Result::ok).map(|(id, _)| id.short()).unwrap_or_default()
}

fn random_token() -> anyhow::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("no randomness: {error}"))?;
    Ok(hex::encode(bytes))
}
