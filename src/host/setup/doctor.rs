//! What stands between the user and a working Click, each with its fix.

use std::{
    ffi::OsString,
    path::Path,
    process::{Command, Stdio},
};

use super::{Program, codex_trust, install::hooks_start_another_binary};
use crate::{
    engine,
    host::{
        intercept::{self, codex_rules::Rules},
        notes,
    },
    model::{Time, hook::Host, os_string_of},
    runners::{self, Recognition},
    settings::{Home, Mode},
    shell,
    store::Store,
    workspace::{Workspace, find_root},
};

const SHOWN_TROUBLES: usize = 5;

pub struct Finding {
    pub subject: &'static str,
    pub health: Health,
    pub text: String,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Good,
    /// Click works, but does less than it could.
    Warning,
    Failure,
}

fn good(subject: &'static str, text: impl Into<String>) -> Finding {
    Finding { subject, health: Health::Good, text: text.into(), fix: None }
}

fn warning(subject: &'static str, text: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding { health: Health::Warning, fix: Some(fix.into()), ..good(subject, text) }
}

fn failure(subject: &'static str, text: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding { health: Health::Failure, ..warning(subject, text, fix) }
}

pub fn diagnose(home: &Home, cwd: &Path) -> Vec<Finding> {
    let mut findings = vec![binary(), key(home), observer(home)];
    let fix_setting = "correct that line; `click config list` shows every setting";
    findings.extend(
        home.settings().problems.into_iter().map(|problem| warning("settings", problem, fix_setting)),
    );
    findings.extend(hosts(home, cwd));
    findings.extend(troubles(home));
    match find_root(cwd) {
        Some(root) => findings.extend([mode(home, &root), store(&root)].into_iter().chain(policy(&root))),
        None => findings.push(good("store", "none, as this folder is not in a git repository")),
    }
    findings
}

/// Whether `click` on `PATH` is this binary.
pub fn binary() -> Finding {
    let own = std::env::current_exe().and_then(dunce::canonicalize).unwrap_or_default();
    let fix = format!("put {} first on PATH", own.parent().unwrap_or(&own).display());
    // npm puts a launcher there.
    let starts_own = |found: &Path| {
        let asked = Command::new(found).args(["hook", "--locate"]).stdin(Stdio::null()).output();
        asked.is_ok_and(|said| {
            dunce::canonicalize(os_string_of(said.stdout.trim_ascii_end())).is_ok_and(|it| it == own)
        })
    };
    match which::which("click").ok().filter(|found| found.is_absolute()) {
        Some(found) if dunce::canonicalize(&found).is_ok_and(|it| it == own) || starts_own(&found) => {
            good("binary", format!("{} at {}", env!("CARGO_PKG_VERSION"), own.display()))
        }
        Some(found) => {
            warning("binary", format!("`click` on PATH is another file, {}", found.display()), fix)
        }
        None => warning("binary", "`click` is not on PATH, so agents cannot run it by name", fix),
    }
}

fn key(home: &Home) -> Finding {
    match home.existing_signing_key() {
        Ok(Some(_)) => good("key", "receipts can be signed"),
        Ok(None) => {
            warning("key", "there is none yet, and a sandboxed command cannot create it", "click install")
        }
        Err(error) => failure("key", format!("{error:#}"), "remove the bad key, then run `click install`"),
    }
}

fn observer(home: &Home) -> Finding {
    let cost = "so a result is reused only while the whole workspace is unchanged";
    if let Some(why) = engine::observer_off(&home.settings()) {
        let fix = "run `click config set observer true`, and unset CLICK_OBSERVER";
        return warning("observer", format!("{why}, {cost}"), fix);
    }
    match engine::why_runtime_observer() {
        None => good("observer", "seccomp, which records what any check reads"),
        Some(why) => good("observer", format!("runtime, which records what Python and Node.js read ({why})")),
    }
}

fn hosts(home: &Home, cwd: &Path) -> Vec<Finding> {
    let programs: Vec<_> = Host::ALL.into_iter().filter_map(Program::find).collect();
    if programs.is_empty() {
        let fix =
            "install Claude Code or Codex CLI, then run `click install`; `click run` works without them";
        return vec![warning("hosts", "neither `claude` nor `codex` is on PATH", fix)];
    }
    let plugins: Vec<_> = programs.iter().map(Program::plugin).collect();
    let used_elsewhere = plugins.iter().any(|plugin| matches!(plugin, Ok(Some(_))));
    let mut findings = Vec::new();
    for (program, plugin) in programs.iter().zip(plugins) {
        let (host, name) = (program.host, program.host.name());
        let install = format!("click install {name}");
        let last = match plugin {
            Err(error) => {
                failure(name, format!("{error:#}"), format!("update {}, then run `{install}`", host.title()))
            }
            Ok(None) if used_elsewhere => warning(name, "the plugin is not installed", install),
            Ok(None) => failure(name, "the plugin is not installed", install),
            Ok(Some(plugin)) if !plugin.enabled => failure(name, "the plugin is disabled", install),
            Ok(Some(plugin)) if plugin.version != env!("CARGO_PKG_VERSION") => {
                warning(name, format!("the plugin is from release {}", plugin.version), install)
            }
            Ok(Some(_)) if host == Host::Claude && hooks_start_another_binary(home) => {
                failure(name, "the hooks start another copy of Click", install)
            }
            Ok(Some(_)) => {
                findings.push(good(name, "the plugin is installed"));
                if host == Host::Codex {
                    findings.push(trust(program, cwd));
                    findings.extend(allow_rules(home, cwd));
                }
                first_call(home, host)
            }
        };
        findings.push(last);
    }
    findings
}

fn first_call(home: &Home, host: Host) -> Finding {
    match notes::last_start(home, host) {
        Some(time) => good(host.name(), format!("a conversation last started {}", time.ago(Time::now()))),
        None => {
            let fix =
                format!("start a new conversation in {}; if this stays, see `/hooks` there", host.title());
            warning(host.name(), "the hooks have never fired", fix)
        }
    }
}

fn trust(codex: &Program, cwd: &Path) -> Finding {
    let approve = "start `codex`, type `/hooks` and approve Click's hooks";
    match codex_trust::hooks_that_run(codex, cwd) {
        Err(error) => {
            warning("codex", format!("cannot tell whether the hooks are trusted: {error:#}"), approve)
        }
        Ok(hooks) if hooks.is_empty() => {
            failure("codex", "Codex has loaded none of the hooks", "click install codex")
        }
        Ok(hooks) if hooks.contains(&false) => {
            let skipped = hooks.iter().filter(|runs| !**runs).count();
            failure(
                "codex",
                format!("{skipped} of {} hooks are not trusted, so Codex skips them", hooks.len()),
                approve,
            )
        }
        Ok(_) => good("codex", "the hooks are trusted"),
    }
}

/// The allow rules for which a check's line is left alone, lest it lose its allowance.
fn allow_rules(home: &Home, cwd: &Path) -> Vec<Finding> {
    let rules = Rules::read(cwd);
    let Ok(functions) = notes::shell_path(&intercept::codex_functions(home)) else { return Vec::new() };
    if rules.allows(&[".", &functions]) {
        return Vec::new();
    }
    let pattern = serde_json::json!([".", functions]);
    let report = |(file, prefix): (&Path, Vec<String>)| {
        let text = format!("the allow rule for `{}` keeps that check away from Click", shell::join(prefix));
        warning(
            "codex",
            text,
            format!("add to {}: prefix_rule(pattern={pattern}, decision=\"allow\")", file.display()),
        )
    };
    rules.prefixes().filter(|(_, prefix)| covers_a_check(prefix, cwd)).map(report).collect()
}

fn covers_a_check(prefix: &[String], cwd: &Path) -> bool {
    let endings: [&[&str]; 7] =
        [&[], &["test"], &["check"], &["pytest"], &["-m", "pytest"], &["run"], &["jest"]];
    let starts_check = |ending: &&[&str]| {
        let argv: Vec<OsString> =
            prefix.iter().map(Into::into).chain(ending.iter().map(Into::into)).collect();
        matches!(runners::recognise(&argv, cwd), Recognition::Check(_))
    };
    matches!(prefix, [program] if intercept::is_known_program(program)) || endings.iter().any(starts_check)
}

fn troubles(home: &Home) -> Option<Finding> {
    let troubles = notes::troubles(home);
    let latest = &troubles[troubles.len().saturating_sub(SHOWN_TROUBLES)..];
    let fix = format!("mend the cause or report it, then delete {}", notes::trouble_file(home).display());
    (!latest.is_empty()).then(|| warning("hooks", format!("calls went wrong:\n{}", latest.join("\n")), fix))
}

fn mode(home: &Home, root: &Path) -> Finding {
    match home.mode(root) {
        Ok(Mode::Off) => warning("mode", "Click is off in this workspace", "click mode evidence"),
        Ok(mode) => good("mode", mode.name()),
        Err(error) => {
            failure("mode", format!("{error:#}"), "set it with `click mode evidence` or `click mode guarded`")
        }
    }
}

fn policy(root: &Path) -> Vec<Finding> {
    match Workspace::open(root) {
        Ok(workspace) => {
            let report =
                |text| warning("policy", text, "make sure that HEAD has a correct .click/policy.toml");
            workspace.policy().1.into_iter().map(report).collect()
        }
        Err(error) => {
            vec![failure("git", format!("{error:#}"), "repair the repository, so that `git status` works")]
        }
    }
}

fn store(root: &Path) -> Finding {
    let store = Store::open(root);
    let folder = store.dir().display();
    if store.dir().symlink_metadata().is_err() {
        return good("store", "nothing has been recorded here yet");
    }
    if let Err(error) = store.ensure().and_then(|()| tempfile::tempfile_in(store.dir())) {
        return failure(
            "store",
            format!("{folder} cannot be written: {error}"),
            "make it a folder that you can write to",
        );
    }
    match store.verify() {
        Ok(findings) if findings.problems.is_empty() => good("store", format!("{folder} is sound")),
        Ok(_) => warning("store", format!("{folder} is damaged, which costs reuses"), "see `click fsck`"),
        Err(error) => failure("store", format!("{error:#}"), "see `click fsck`"),
    }
}
