//! The table of commands and flags, held against `--help`.

use std::collections::BTreeSet;

use regex::Regex;

use super::read;
use crate::support::Repo;

/// The long flags of a command and of its subcommands, and the names of those.
fn described(repo: &Repo, command: &[&str]) -> (BTreeSet<String>, Vec<String>) {
    let help = repo.click(&[command, &["-h"]].concat()).ok().stdout;
    let first_words = |title: &str| {
        let section = help.lines().skip_while(|&line| line != title).skip(1).take_while(|it| !it.is_empty());
        let words = section.filter_map(|line| line.split_whitespace().find(|word| !word.ends_with(',')));
        words.filter(|word| !word.ends_with("help")).map(str::to_owned).collect::<Vec<_>>()
    };
    let mut flags = BTreeSet::from_iter(first_words("Options:"));
    let subcommands = first_words("Commands:");
    for subcommand in subcommands.iter().filter(|_| !command.is_empty()) {
        flags.extend(described(repo, &[command, &[subcommand]].concat()).0);
    }
    (flags, subcommands)
}

#[test]
fn it_has_each_command_with_exactly_its_flags() {
    let (repo, reference) = (Repo::without_git(), read("docs/reference.md"));
    let flag = Regex::new("--[a-z][a-z-]*").unwrap();
    let (_, commands) = described(&repo, &[]);
    assert!(commands.contains(&"run".into()), "{commands:?}");
    for command in commands {
        let is_its_row =
            |row: &&str| [' ', '`'].iter().any(|end| row.starts_with(&format!("| `{command}{end}")));
        let row = reference.lines().find(is_its_row).unwrap_or_else(|| panic!("no row for {command}"));
        let (flags, subcommands) = described(&repo, &[&command]);
        assert_eq!(
            flag.find_iter(row).map(|it| it.as_str().to_owned()).collect::<BTreeSet<_>>(),
            flags,
            "{row}"
        );
        assert!(subcommands.iter().all(|it| row.contains(it)), "{row} lacks one of {subcommands:?}");
    }
}
