//! Only the new errors after an edit, from the real checkers.

mod eslint;
mod python;
mod typescript;
mod worker;

use crate::{
    context::agent::Agent,
    support::{Repo, host::Host, toolbox},
};

const TSCONFIG: &str = r#"{"compilerOptions": {"strict": true, "noEmit": true, "noUnusedLocals": true,
    "target": "es2022", "lib": ["es2022"], "types": [], "skipLibCheck": true,
    "module": "esnext", "moduleResolution": "bundler"}, "include": ["src"]}"#;

fn project(packages: &str, files: &[(&str, &str)]) -> Repo {
    let mut repo = Repo::new(files);
    toolbox::use_node(&mut repo, packages);
    repo
}

/// An agent whose checkers have loaded. On a busy machine that can take longer than one hook waits.
#[track_caller]
fn warm_agent<'a>(repo: &'a Repo, file: &str) -> Agent<'a> {
    let agent = Agent::new(repo, Host::Claude);
    let mut told = agent.write(file, &repo.read(file));
    for _ in 0..told
        .lines()
        .filter(|line| line.contains("later reply"))
        .flat_map(|line| line.split(" or "))
        .count()
    {
        told = next_reply(&agent);
        assert!(told.starts_with("click: no new errors"), "{told}");
        if told.contains(" or ") {
            break;
        }
    }
    assert!(told.is_empty() || told.starts_with("click: no new errors"), "{told}");
    agent
}

/// What the agent is next told, as it goes on with calls that have nothing to do with its edit.
fn next_reply(agent: &Agent) -> String {
    let mut replies = (0..600).map(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        agent.after("Bash", &serde_json::json!({"command": "true"}), serde_json::json!({"stdout": ""}))
    });
    replies.find(|told| !told.is_empty()).expect("a late result comes")
}

/// Asserts that the agent was told of exactly these errors, each as `file:line code`.
#[track_caller]
fn assert_errors(told: &str, expected: &[&str]) {
    let summary = |line: &str| {
        let (place, _) = line.split_once(": ")?;
        Some(format!("{place} {}", line.strip_suffix(')')?.rsplit_once('(')?.1))
    };
    let found: Vec<String> = told.lines().skip(1).map(|line| summary(line).unwrap_or(line.into())).collect();
    assert_eq!(found, expected, "{told}");
    assert!(told.starts_with(&format!("click: {} new error", expected.len())), "{told}");
}
