//! Only the new errors after an edit, from the real TypeScript and ESLint.

mod eslint;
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
    let text = repo.read(file);
    let mut answers = (0..10).map(|_| agent.write(file, &text));
    assert_eq!(answers.find(|told| !told.contains("took more than")).as_deref(), Some(""));
    agent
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
