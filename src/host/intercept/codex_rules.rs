//! The commands that the user's Codex rules allow. Rules are Starlark, which Python's grammar reads.

use std::path::{Path, PathBuf};

use tree_sitter::{Node, Parser};

use crate::{
    command::program_name,
    model::hook::Host,
    settings::hosts,
    shell::{Command, Line, Target},
};

const MAX_PREFIXES_OF_A_RULE: usize = 1000;
const POWERSHELLS: [&str; 2] = ["powershell", "pwsh"];

pub struct Rules {
    files: Vec<(PathBuf, String)>,
}

/// A rule's prefix: for each word, its alternatives.
type Pattern = Vec<Vec<String>>;

/// Codex holds its rules against the commands of a line only if none redirects output or sets a variable.
pub fn may_apply_to(line: &Line) -> bool {
    let is_redirected = |command: &Command| {
        command
            .redirections
            .iter()
            .any(|it| it.written().is_some() || matches!(it.target, Target::Descriptor(_)))
    };
    !line.commands.iter().any(|command| is_redirected(command) || !command.assignments.is_empty())
}

impl Rules {
    /// The user's, the machine's and those of the project around `cwd`.
    pub fn read(cwd: &Path) -> Self {
        let folders = hosts::settings_folders(Host::Codex, cwd).into_iter();
        let entries =
            folders.filter_map(|folder| std::fs::read_dir(folder.join("rules")).ok()).flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|it| it == "rules") && path.is_file());
        paths.sort();
        paths.dedup();
        let read = |path| std::fs::read_to_string(&path).ok().map(|text| (path, text));
        Self { files: paths.into_iter().filter_map(read).collect() }
    }

    pub fn allows(&self, argv: &[&str]) -> bool {
        self.patterns().any(|(_, pattern)| matches(&pattern, argv))
    }

    /// Also true if a file that names the program has a rule that cannot be read.
    pub fn may_allow(&self, argv: &[String]) -> bool {
        let argv: Vec<_> = argv.iter().map(String::as_str).collect();
        let name = argv.first().and_then(|program| program.rsplit('/').next()).unwrap_or_default();
        let naming = self.files.iter().filter(|(_, text)| text.contains(name));
        naming
            .flat_map(|(_, text)| allow_rules(text))
            .any(|rule| rule.is_none_or(|pattern| matches(&pattern, &argv)))
    }

    /// Whether a rule of any decision may apply to a PowerShell line that starts these programs, or to
    /// its rewriting. Codex holds its rules against a line's commands, or else against PowerShell's own.
    pub fn may_judge_in_powershell<'a>(&self, programs: impl Iterator<Item = &'a str>) -> bool {
        let name = |word: &str| program_name(&word.to_lowercase()).to_owned();
        let names: Vec<_> = programs.chain(["click", "get-command", "test-path"]).map(name).collect();
        let mentions = |text: &str| names.iter().any(|name| text.to_lowercase().contains(name));
        let may_apply = |pattern: &Pattern| {
            let Some((first, rest)) = pattern.split_first() else { return true };
            let fits_line =
                || rest.iter().all(|words| words.iter().any(|it| it.starts_with('-') || mentions(it)));
            first
                .iter()
                .map(|word| name(word))
                .any(|it| names.contains(&it) || (POWERSHELLS.contains(&&*it) && fits_line()))
        };
        let mut all = self.files.iter().flat_map(|(_, text)| rules(text, |_| true));
        all.any(|rule| rule.as_ref().is_none_or(may_apply))
    }

    /// Each prefix that an allow rule spells out, with the rule's file.
    pub fn prefixes(&self) -> impl Iterator<Item = (&Path, Vec<String>)> {
        let extend = |prefixes: Vec<Vec<String>>, choices: &Vec<String>| {
            let longer = prefixes.iter().flat_map(|prefix| {
                choices.iter().map(move |it| [&prefix[..], std::slice::from_ref(it)].concat())
            });
            longer.take(MAX_PREFIXES_OF_A_RULE).collect()
        };
        self.patterns().flat_map(move |(file, pattern)| {
            pattern.iter().fold(vec![Vec::new()], extend).into_iter().map(move |it| (file, it))
        })
    }

    /// Each allow rule that can be read, with its file.
    fn patterns(&self) -> impl Iterator<Item = (&Path, Pattern)> {
        self.files
            .iter()
            .flat_map(|(path, text)| allow_rules(text).into_iter().flatten().map(|it| (path.as_path(), it)))
    }
}

fn matches(pattern: &Pattern, argv: &[&str]) -> bool {
    // A rule for a bare name also covers the program's absolute path.
    let same = |wanted: &String, word: &str| {
        word == wanted || (word.starts_with('/') && word.ends_with(&format!("/{wanted}")))
    };
    pattern.len() <= argv.len()
        && pattern.iter().zip(argv).all(|(choices, word)| choices.iter().any(|it| same(it, word)))
}

fn allow_rules(source: &str) -> Vec<Option<Pattern>> {
    rules(source, |decision| decision == "allow")
}

/// `None` stands for a rule that is computed, or otherwise not understood.
fn rules(source: &str, is_wanted: fn(&str) -> bool) -> Vec<Option<Pattern>> {
    let mut parser = Parser::new();
    let tree = parser
        .set_language(&tree_sitter_python::LANGUAGE.into())
        .ok()
        .and_then(|()| parser.parse(source, None));
    let Some(tree) = tree else { return vec![None] };
    let mut rules = Vec::new();
    for statement in items(tree.root_node()) {
        let call = if statement.kind() == "expression_statement" {
            statement.named_child(0)
        } else {
            Some(statement)
        };
        let field = |name| call.and_then(|call| call.child_by_field_name(name));
        let arguments = field("arguments")
            .filter(|_| field("function").is_some_and(|it| &source[it.byte_range()] == "prefix_rule"));
        let Some(arguments) = arguments.map(items) else {
            rules.extend(source[statement.byte_range()].contains("prefix_rule").then_some(None));
            continue;
        };
        let argument = |position: usize, name: &str| {
            let is_named = |it: &&Node| {
                it.child_by_field_name("name").is_some_and(|it| &source[it.byte_range()] == name)
            };
            let named = arguments.iter().find(is_named).and_then(|it| it.child_by_field_name("value"));
            named.or(arguments.get(position).copied().filter(|it| it.kind() != "keyword_argument"))
        };
        let decision = argument(1, "decision").and_then(|node| string(node, source));
        if decision.is_none_or(|decision| is_wanted(&decision)) {
            rules.push(argument(0, "pattern").and_then(|node| pattern(node, source)));
        }
    }
    rules
}

fn items(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

fn pattern(list: Node, source: &str) -> Option<Pattern> {
    let choices = |node: Node| match node.kind() {
        "list" => items(node).into_iter().map(|choice| string(choice, source)).collect(),
        _ => string(node, source).map(|word| vec![word]),
    };
    (list.kind() == "list").then(|| items(list).into_iter().map(choices).collect())?
}

fn string(node: Node, source: &str) -> Option<String> {
    let text = &source[node.byte_range()];
    let single_quoted =
        || text.strip_prefix('\'')?.strip_suffix('\'').filter(|it| !it.contains(['\\', '\'']));
    serde_json::from_str(text).ok().or_else(|| single_quoted().map(str::to_owned))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn may_allow(rules: &str, line: &str) -> bool {
        Rules { files: vec![(PathBuf::new(), rules.into())] }.may_allow(&shlex::split(line).unwrap())
    }

    #[test]
    fn allow_rules_are_prefixes() {
        let rules = "# prefix_rule(pattern=['go'])\nprefix_rule(\n  pattern = ['npm', [\"test\", 'ci']],  # ok\n)\n\
                     prefix_rule(['pytest'], 'allow')\nprefix_rule(pattern=['make'], decision='prompt')\n";
        for line in ["npm test -- a", "pytest", "/usr/bin/pytest -q"] {
            assert!(may_allow(rules, line), "{line}");
        }
        for line in ["npm", "npm run lint", "go test", "make test", ".venv/bin/pytest"] {
            assert!(!may_allow(rules, line), "{line}");
        }
    }

    #[test]
    fn a_rule_of_any_decision_may_judge_a_powershell_line() {
        let may_judge = |rule: &str| {
            let files = vec![(PathBuf::new(), format!("prefix_rule({rule})"))];
            Rules { files }.may_judge_in_powershell([r".venv\Scripts\pytest.exe"].into_iter())
        };
        for rule in [
            "['PyTest', '-x'], 'forbidden'",
            "[['npm', 'click']], 'prompt'",
            r#"["C:\\bin\\pwsh.exe", "-Command"]"#,
            "['powershell', '-Command', 'pytest 2>&1']",
            "computed",
        ] {
            assert!(may_judge(rule), "{rule}");
        }
        for rule in
            ["['git', 'push'], 'forbidden'", "['pip', 'install', 'pytest']", "['pwsh', '-Command', 'ls $a']"]
        {
            assert!(!may_judge(rule), "{rule}");
        }
    }

    #[test]
    fn rules_saved_on_windows_are_read() {
        let rules = "\u{feff}prefix_rule(\r\n\tpattern=['npm', 'ci'],\r\n)\r\n";
        assert!(may_allow(rules, "npm ci") && !may_allow(rules, "npm test"));
    }

    #[test]
    fn a_computed_rule_may_allow_what_its_file_names() {
        let rules = "for tool in ['ruff', 'mypy']:\n    prefix_rule(pattern=[tool])\n";
        assert!(may_allow(rules, "ruff check"));
        assert!(!may_allow(rules, "pytest"));
    }
}
