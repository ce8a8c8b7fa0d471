//! From tree-sitter's tree to flat lists of steps.
//!
//! The grammar is made for highlighting: it hangs `a && b > f`'s redirection on the whole list,
//! nests the rest of a line inside a here-document, and splits some words. So operators and words
//! are put back in the order of the source, and whatever is not accounted for fails the parse.

use std::{
    ops::{ControlFlow, Range},
    time::{Duration, Instant},
};

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use super::{Redirection, Target, Word, disguise};

const MAX_DEPTH: usize = 200;
const MAX_NODES: usize = 20_000;
/// Some malformed lines take the grammar quadratic time. Ordinary ones take under a millisecond.
const MAX_TIME: Duration = Duration::from_secs(1);

pub type Script = Vec<Step>;

pub struct Step {
    pub body: Body,
    pub redirections: Vec<Redirection>,
    /// The scripts inside its words.
    pub substitutions: Vec<Script>,
    pub loop_values: Vec<Word>,
    pub negated: bool,
    pub then: Operator,
}

pub enum Body {
    Simple {
        assignments: Vec<(String, Word)>,
        words: Vec<Word>,
    },
    Group(Script),
    Subshell(Script),
    /// The conditions and branches of an `if` or `case`, or the body of a loop or function.
    Control(Construct, Vec<Script>),
}

pub enum Construct {
    Branch,
    Loop,
    Function(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Next,
    And,
    Or,
    Pipe,
    Background,
}

impl Step {
    fn new(body: Body) -> Self {
        Self {
            body,
            redirections: Vec::new(),
            substitutions: Vec::new(),
            loop_values: Vec::new(),
            negated: false,
            then: Operator::Next,
        }
    }

    fn simple(assignments: Vec<(String, Word)>, words: Vec<Word>) -> Self {
        Self::new(Body::Simple { assignments, words })
    }
}

pub fn script(source: &str) -> Option<Script> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    // The grammar wants a here-document's last line to be ended.
    let source = format!("{source}\n");
    // Unlike Bash, it takes a carriage return for a blank, and misreads some line continuations.
    if source.contains(['\r', '\x0b', '\x0c']) || source.contains("\\\n#") || continues_into_operator(&source)
    {
        return None;
    }
    let (bytes, start) = (disguise::for_grammar(&source), Instant::now());
    let mut in_time = |_: &ParseState| {
        if start.elapsed() < MAX_TIME { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    let tree =
        parser.parse_with_options(&mut |at, _| bytes.get(at..).unwrap_or_default(), None, Some(options))?;
    let root = tree.root_node();
    if root.has_error() || root.descendant_count() > MAX_NODES {
        return None;
    }
    Reader { source: &source, depth: 0 }.script(root)
}

/// After a line that is only a backslash, the grammar joins an operator to the line before.
fn continues_into_operator(source: &str) -> bool {
    let is_operator =
        |rest: &str| rest.trim_start_matches([' ', '\t', '\n', '\\']).starts_with([';', '&', '|']);
    source.split("\n\\\n").skip(1).any(is_operator)
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn is_redirection(node: &Node) -> bool {
    node.kind().ends_with("_redirect")
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    source: &'a str,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn deeper(self) -> Option<Self> {
        (self.depth < MAX_DEPTH).then_some(Self { depth: self.depth + 1, ..self })
    }

    fn text(self, node: Node) -> Option<&'a str> {
        self.source.get(node.byte_range())
    }

    fn script(self, node: Node) -> Option<Script> {
        let mut script = Vec::new();
        children(node).into_iter().try_for_each(|child| self.append(child, &mut script))?;
        Some(script)
    }

    fn append(self, node: Node, script: &mut Script) -> Option<()> {
        let inner = self.deeper()?;
        match node.kind() {
            "comment" | ";" | "\n" | "(" | ")" | "{" | "}" | "$(" | "`" | "$`" | "<(" | ">(" | "do"
            | "done" => {}
            "&&" if self.text(node)? == "| " => script.last_mut()?.then = Operator::Pipe,
            "&&" => script.last_mut()?.then = Operator::And,
            "||" => script.last_mut()?.then = Operator::Or,
            "|" | "|&" => script.last_mut()?.then = Operator::Pipe,
            "&" => script.last_mut()?.then = Operator::Background,
            "list" | "pipeline" => children(node).into_iter().try_for_each(|it| inner.append(it, script))?,
            "negated_command" => {
                let first = script.len();
                inner.append(node.named_child(0)?, script)?;
                script.get_mut(first)?.negated = true;
            }
            "redirected_statement" => {
                if node.child_by_field_name("body").is_none() {
                    script.push(Step::simple(Vec::new(), Vec::new()));
                }
                inner.append_redirected(&children(node), script)?;
            }
            "command" | "declaration_command" | "unset_command" | "variable_assignments" => {
                inner.command(&children(node), script)?;
            }
            "variable_assignment" => inner.command(&[node], script)?,
            "file_redirect" => {
                script.push(Step::simple(Vec::new(), Vec::new()));
                inner.redirect(node, script)?;
            }
            "compound_statement" if node.child(0)?.kind() == "((" => script.push(inner.expression(node)?),
            "test_command" => script.push(inner.expression(node)?),
            "compound_statement" | "do_group" => script.push(Step::new(Body::Group(inner.script(node)?))),
            "subshell" => script.push(Step::new(Body::Subshell(inner.script(node)?))),
            "if_statement"
            | "elif_clause"
            | "else_clause"
            | "while_statement"
            | "for_statement"
            | "c_style_for_statement"
            | "case_statement"
            | "case_item"
            | "function_definition" => {
                script.push(inner.control(node)?);
            }
            _ => return None,
        }
        Some(())
    }

    fn append_redirected(self, nodes: &[Node], script: &mut Script) -> Option<()> {
        for (index, node) in nodes.iter().enumerate() {
            if !is_redirection(node) {
                self.append(*node, script)?;
            } else if index == 0 || self.on_one_line(nodes[index - 1].end_byte()..node.start_byte()) {
                self.redirect(*node, script)?;
            } else {
                return None;
            }
        }
        Some(())
    }

    /// `[ … ]`, `[[ … ]]` or `(( … ))`, as its bracket and one dynamic word.
    fn expression(self, node: Node) -> Option<Step> {
        let (bracket, text) = (self.text(node.child(0)?)?, self.text(node)?);
        // Between single brackets these are the shell's operators, not the test's.
        if bracket == "[" && self.has_bare_operator(node)? {
            return None;
        }
        let words = vec![Word::Literal(bracket.to_owned()), Word::Dynamic(text[bracket.len()..].to_owned())];
        let mut step = Step::simple(Vec::new(), words);
        self.substitutions(node, &mut step.substitutions)?;
        Some(step)
    }

    /// Whether an operator stands outside all quotes and substitutions.
    fn has_bare_operator(self, node: Node) -> Option<bool> {
        if matches!(node.kind(), "string" | "raw_string" | "command_substitution" | "arithmetic_expansion") {
            return Some(false);
        }
        let has_one =
            |range| Some(self.source.get::<Range<usize>>(range)?.contains(['<', '>', '|', '&', ';', '\n']));
        let mut at = node.start_byte();
        for child in children(node) {
            if has_one(at..child.start_byte())? || self.deeper()?.has_bare_operator(child)? {
                return Some(true);
            }
            at = child.end_byte();
        }
        has_one(at..node.end_byte())
    }

    fn control(self, node: Node) -> Option<Step> {
        let (mut parts, mut part, mut substitutions) = (Vec::new(), Vec::new(), Vec::new());
        for (index, child) in children(node).into_iter().enumerate() {
            let field = node.field_name_for_child(index.try_into().ok()?);
            let in_header = node.kind() == "c_style_for_statement" && field != Some("body");
            match (field, child.kind()) {
                (Some("variable"), _) => {
                    let value = Word::Dynamic(String::new());
                    let variable = Step::simple(vec![(self.text(child)?.to_owned(), value)], Vec::new());
                    let values = node.children_by_field_name("value", &mut node.walk()).collect::<Vec<_>>();
                    let touch = values.windows(2).any(|pair| pair[0].end_byte() == pair[1].start_byte());
                    let values = values.iter().filter(|_| !touch).map(|it| self.text(*it).map(Word::read));
                    part.push(Step { loop_values: values.collect::<Option<_>>()?, ..variable });
                }
                (Some("value" | "name"), _) => self.substitutions(child, &mut substitutions)?,
                _ if in_header => self.substitutions(child, &mut substitutions)?,
                (_, "elif_clause" | "else_clause" | "case_item") => {
                    parts.push(std::mem::take(&mut part));
                    self.append(child, &mut part)?;
                }
                (_, "&") => self.append(child, &mut part)?,
                _ if child.is_named() => self.append(child, &mut part)?,
                _ => {}
            }
        }
        parts.push(part);
        let construct = match node.kind() {
            "while_statement" | "for_statement" | "c_style_for_statement" => Construct::Loop,
            "function_definition" => {
                Construct::Function(self.text(node.child_by_field_name("name")?)?.into())
            }
            _ => Construct::Branch,
        };
        Some(Step { substitutions, ..Step::new(Body::Control(construct, parts)) })
    }

    fn command(self, nodes: &[Node], script: &mut Script) -> Option<()> {
        script.push(Step::simple(Vec::new(), Vec::new()));
        if nodes.windows(2).any(|pair| !self.on_one_line(pair[0].end_byte()..pair[1].start_byte())) {
            return None;
        }
        for run in nodes.chunk_by(|a, b| !is_redirection(a) && !is_redirection(b)) {
            if is_redirection(&run[0]) {
                self.redirect(run[0], script)?;
            } else {
                let step = script.last_mut()?;
                let words = self.words(run, step)?;
                add_words(step, &words)?;
            }
        }
        Some(())
    }

    fn on_one_line(self, gap: Range<usize>) -> bool {
        self.source.get(gap).is_some_and(|gap| gap.replace("\\\n", "").chars().all(|c| c == ' ' || c == '\t'))
    }

    /// The source of each word, with nodes that touch joined again.
    fn words(self, nodes: &[Node], step: &mut Step) -> Option<Vec<&'a str>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for node in nodes {
            // `coproc (…)` and the like: keywords that the grammar takes for programs.
            if node.kind() == "subshell" || self.text(*node)?.starts_with(char::is_whitespace) {
                return None;
            }
            self.substitutions(*node, &mut step.substitutions)?;
            match ranges.last_mut() {
                Some(last) if !self.on_one_line(last.end..node.start_byte()) => return None,
                Some(last)
                    if self.source.get(last.end..node.start_byte())?.split("\\\n").all(str::is_empty) =>
                {
                    last.end = node.end_byte();
                }
                _ => ranges.push(node.byte_range()),
            }
        }
        ranges.into_iter().map(|range| self.source.get(range)).collect()
    }

    fn substitutions(self, node: Node, found: &mut Vec<Script>) -> Option<()> {
        let (inner, text) = (self.deeper()?, self.text(node)?);
        match node.kind() {
            // Backticks have escapes of their own, which the grammar does not undo.
            "command_substitution" if text.ends_with('`') && text.contains('\\') => return None,
            "command_substitution" | "process_substitution" => found.push(inner.script(node)?),
            "raw_string" | "ansi_c_string" | "comment" => {}
            _ => {
                let mut at = node.start_byte();
                for child in children(node) {
                    no_substitution_in(self.source.get(at..child.start_byte())?)?;
                    inner.substitutions(child, found)?;
                    at = child.end_byte();
                }
                if node.is_named() {
                    no_substitution_in(self.source.get(at..node.end_byte())?)?;
                }
            }
        }
        Some(())
    }

    fn redirect(self, node: Node, script: &mut Script) -> Option<()> {
        let nodes = children(node);
        let (descriptor, nodes) = match nodes.split_first()? {
            (first, rest) if first.kind() == "file_descriptor" => {
                (Some(self.text(*first)?.parse().ok()?), rest)
            }
            _ => (None, &nodes[..]),
        };
        let (operator, operands) = nodes.split_first()?;
        if node.kind() == "heredoc_redirect" {
            return self.here_document(descriptor.unwrap_or(0), operands, script);
        }
        // The grammar takes some descriptors, such as that of `0<file`, for arguments.
        let before = self.source.get(..node.start_byte())?;
        let before_digits = before.trim_end_matches(|c: char| c.is_ascii_digit());
        if before_digits != before && before_digits.ends_with(char::is_whitespace) {
            return None;
        }
        let step = script.last_mut()?;
        let words = self.words(operands, step)?;
        let operator = operator.kind();
        let mut descriptor = descriptor.or(Some(if operator.starts_with('<') { 0 } else { 1 }));
        let (target, arguments) = if operator.ends_with('-') {
            (Target::Closed, &words[..])
        } else {
            let (source, arguments) = words.split_first()?;
            let target = match (operator, source.parse()) {
                ("<<<", _) => Target::Text((*source).to_owned()),
                ("<&" | ">&", Ok(other)) => Target::Descriptor(other),
                ("<", _) => Target::Read(Word::read(source)),
                (">" | ">>" | ">|", _) => Target::Write(Word::read(source)),
                ("&>" | "&>>" | ">&", _) if descriptor == Some(1) => {
                    descriptor = None;
                    Target::Write(Word::read(source))
                }
                _ => return None,
            };
            (target, arguments)
        };
        step.redirections.push(Redirection { descriptor, target });
        add_words(step, arguments)
    }

    /// `nodes` are the delimiter, the rest of the line, the text and the delimiter again.
    fn here_document(self, descriptor: u32, nodes: &[Node], script: &mut Script) -> Option<()> {
        let [start, rest @ .., body, end] = nodes else { return None };
        let delimiter = self.text(*start)?;
        let after_end = self.source.get(end.end_byte()..)?;
        if body.kind() != "heredoc_body"
            || delimiter.contains([';', '|', '&', '<', '>'])
            || !after_end.starts_with('\n')
            || !self.source.get(..end.start_byte())?.trim_end_matches('\t').ends_with('\n')
        {
            return None;
        }
        let step = script.last_mut()?;
        if !delimiter.contains(['\'', '"', '\\']) {
            self.substitutions(*body, &mut step.substitutions)?;
        }
        let target = Target::Text(self.text(*body)?.to_owned());
        step.redirections.push(Redirection { descriptor: Some(descriptor), target });
        let is_argument = |node: &&Node| {
            node.is_named() && !is_redirection(node) && !matches!(node.kind(), "pipeline" | "comment")
        };
        let (arguments, rest) = rest.split_at(rest.iter().take_while(is_argument).count());
        let words = self.words(arguments, step)?;
        add_words(step, &words)?;
        self.append_redirected(rest, script)
    }
}

/// Fails if text that the grammar took as plain would run a command.
fn no_substitution_in(text: &str) -> Option<()> {
    let unescaped = text.replace("\\\\", "_").replace("\\`", "_").replace("\\$", "_").replace("\\\n", "");
    (!unescaped.contains('`') && !unescaped.contains("$(")).then_some(())
}

fn add_words(step: &mut Step, sources: &[&str]) -> Option<()> {
    for source in sources {
        let Body::Simple { assignments, words } = &mut step.body else { return None };
        match assignment(source) {
            Some((name, value)) if words.is_empty() => assignments.push((name.to_owned(), Word::read(value))),
            // Keywords that the grammar has taken for programs, as after `coproc`.
            _ if words.len() <= 1 && matches!(*source, "{" | "}") => return None,
            _ if words.is_empty() && matches!(*source, "coproc" | "do" | "done" | "then" | "fi" | "!") => {
                return None;
            }
            _ => words.push(Word::read(source)),
        }
    }
    Some(())
}

fn assignment(source: &str) -> Option<(&str, &str)> {
    let (name, value) = source.split_once('=')?;
    let name = name.strip_suffix('+').unwrap_or(name);
    let valid = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    valid.then_some((name, value))
}
