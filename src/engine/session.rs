//! What every group of one request shares.

use std::{
    collections::BTreeSet,
    fmt::Display,
    path::Path,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use ed25519_dalek::SigningKey;
use parking_lot::Mutex;

use super::{Asker, console::Console, process};
use crate::{
    model::{Check, CheckNotes, LogEvent, ObjectId, PublicKey, Request, Time},
    observe::{self, Backend},
    reuse::{Lifetimes, Policy, Rule, Stdin},
    settings::{Home, Settings},
    store::{Store, Writer},
    workspace::{self, Variables, Workspace, secrets::Secrets},
};

pub struct Session<'a> {
    pub workspace: Arc<Workspace>,
    pub store: Store,
    pub settings: Settings,
    pub policy: Policy,
    /// The error says why nothing can be signed.
    pub key: Result<SigningKey, String>,
    pub trusted: Vec<PublicKey>,
    pub variables: Variables,
    pub head: Option<String>,
    pub sandbox: String,
    pub stdin: Stdin,
    pub is_explaining: bool,
    /// No single test may be reused.
    pub needs_every_test_run: bool,
    pub asker: Asker,
    pub console: &'a Console,
    started: Instant,
    secrets: OnceLock<Secrets>,
    observer: OnceLock<Option<Backend>>,
    warned: Mutex<BTreeSet<String>>,
}

impl<'a> Session<'a> {
    pub fn open(
        root: &Path,
        home: &Home,
        settings: Settings,
        asker: Asker,
        console: &'a Console,
    ) -> anyhow::Result<Self> {
        let started = Instant::now();
        let workspace = Workspace::open(root)?;
        let (policy, warnings) = workspace.policy();
        settings.problems.iter().chain(&warnings).for_each(|warning| console.say(warning));
        let key = home.signing_key().map_err(|error| format!("{error:#}"));
        // With no key of its own this machine can match no secret variable, and can sign nothing.
        let variables =
            Variables::capture(workspace.places(), key.as_ref().unwrap_or(&SigningKey::from_bytes(&[0; 32])));
        Ok(Self {
            store: Store::open(root).with_siblings(workspace.siblings()),
            head: workspace.head(),
            workspace: Arc::new(workspace),
            settings,
            policy,
            key,
            trusted: home.trusted(),
            variables,
            sandbox: workspace::sandbox(),
            stdin: process::stdin(),
            is_explaining: false,
            needs_every_test_run: false,
            asker,
            console,
            started,
            secrets: OnceLock::new(),
            observer: OnceLock::new(),
            warned: Mutex::default(),
        })
    }

    pub fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| Secrets::present(self.workspace.root()))
    }

    /// The observer that a check with these notes runs under.
    pub fn observer(&self, notes: &CheckNotes) -> Option<Backend> {
        let backend = || if why_runtime_observer().is_some() { Backend::Runtime } else { Backend::Seccomp };
        let chosen = self.observer.get_or_init(|| observer_off(&self.settings).is_none().then(backend));
        chosen.filter(|_| notes.unobserved.is_none())
    }

    pub fn uses_function_level(&self, rule: &Rule) -> bool {
        self.settings.function_level && rule.function_level != Some(false)
    }

    pub fn lifetimes(&self) -> Lifetimes {
        let settings = &self.settings;
        Lifetimes {
            pass: settings.pass_lifetime,
            failure: settings.failure_lifetime,
            unobserved: settings.unobserved_lifetime,
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Says it once, however many groups meet the same trouble.
    pub fn warn(&self, text: impl Display) {
        let text = text.to_string();
        if self.warned.lock().insert(text.clone()) {
            self.console.say(text);
        }
    }

    /// What is left of a saving that reckons only with the time that the request's commands took.
    pub fn net_saving(&self, request: &Request) -> i64 {
        /// Click's process starts before its clock does, and ends after the log is written.
        const UNCLOCKED_MS: u64 = 5;
        let own_ms = (self.elapsed().as_millis() as u64).saturating_sub(request.duration_ms) + UNCLOCKED_MS;
        request.saved_ms.saturating_sub_unsigned(own_ms)
    }

    /// Logs the request. Its `duration_ms` and `saved_ms` come as if Click itself had taken no time.
    pub fn log(&self, mut request: Request) -> Option<ObjectId> {
        request.saved_ms = self.net_saving(&request);
        let ran_ms = request.duration_ms;
        request.duration_ms = self.elapsed().as_millis() as u64;
        request.overhead_ms = request.duration_ms.saturating_sub(ran_ms);
        let mut secrets = self.secrets().clone();
        secrets.add_arguments(&request.check);
        let causes = request.groups.iter().map(|group| group.cause.detail.to_string().into_bytes());
        let words = request.check.argv.iter().map(|word| word.to_vec());
        let found = secrets.found_in(&bstr::join("\n", words.chain(causes)));
        let append = |writer: Writer| {
            let id = writer.append(&self.asker.agent, LogEvent::Request(request))?;
            if !found.is_empty() {
                writer.put_masks(id, &found)?;
            }
            Ok(id)
        };
        let logged = self.store.writer().and_then(append);
        if let Err(error) = &logged
            && self.warned.lock().is_empty()
        {
            self.warn(format_args!("not logged: {error:#}"));
        }
        logged.ok()
    }

    pub fn save_notes(&self, check: &Check, notes: CheckNotes) {
        let notes = CheckNotes { updated: Some(Time::now()), ..notes };
        if let Err(error) = self.store.writer().and_then(|writer| writer.set_notes(check.id(), &notes)) {
            tracing::debug!(%error, "the notes were not saved");
        }
    }

    /// Upkeep, once the answer has been given.
    pub fn close(&self) {
        if let Err(error) = self.store.ensure().and_then(|()| self.workspace.cache().save()) {
            tracing::debug!(%error, "the stat cache was not saved");
        }
        self.store.collect_if_over(self.settings.store_cap, &self.trusted);
    }
}

/// Why the runtime observer takes the place of seccomp, if it does.
pub fn why_runtime_observer() -> Option<String> {
    match std::env::var("CLICK_OBSERVER").is_ok_and(|name| name.eq_ignore_ascii_case("runtime")) {
        true => Some("CLICK_OBSERVER asks for it".into()),
        false => observe::probe().err().map(|why| format!("seccomp cannot be used: {why}")),
    }
}

/// Why runs go without the observer, if that is the user's choice.
pub fn observer_off(settings: &Settings) -> Option<String> {
    let variable = std::env::var("CLICK_OBSERVER").unwrap_or_default().to_ascii_lowercase();
    if ["off", "0", "false", "no"].contains(&variable.as_str()) {
        return Some("CLICK_OBSERVER switches it off".into());
    }
    (!settings.observer).then(|| "the setting `observer` switches it off".into())
}
