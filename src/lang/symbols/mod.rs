//! A file's definitions, nested, with their signatures and lines.

mod compiled;
mod markdown;
mod scripting;

use serde::{Deserialize, Serialize};
use tree_sitter::{Node, Tree};

use super::language::{Language, text_of, walk};

/// No outline shows more of a signature than this.
const SIGNATURE_BYTES: usize = 600;
const MAX_DEPTH: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Symbol {
    pub name: String,
    pub signature: String,
    /// A constant, variable, field or alias.
    pub is_value: bool,
    /// How many symbols lie around this one.
    pub depth: usize,
    /// From 1, and with the comments and attributes just above.
    pub first_line: usize,
    pub last_line: usize,
}

impl Symbol {
    pub fn lines(&self) -> usize {
        self.last_line + 1 - self.first_line
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// What it holds is part of the outline: a class or a module.
    Container,
    /// Only the functions and types inside it are.
    Function,
    /// A constant, variable or field, which counts only outside functions.
    Value,
}

/// What a language makes of one syntax node.
struct Definition<'tree> {
    role: Role,
    /// Without one, the signature serves.
    name: Option<Node<'tree>>,
    /// Where the signature ends. Without one, it is the first line.
    body: Option<Node<'tree>>,
}

impl<'tree> Definition<'tree> {
    /// Most grammars call these fields `name` and `body`.
    fn usual(role: Role, node: Node<'tree>) -> Self {
        Self { role, name: node.child_by_field_name("name"), body: node.child_by_field_name("body") }
    }
}

/// In source order, so each symbol comes before those inside it.
pub fn symbols(language: Language, tree: &Tree, text: &str) -> Vec<Symbol> {
    if language == Language::Markdown {
        return markdown::sections(tree, text);
    }
    let lines: Vec<&str> = text.lines().collect();
    let mut found: Vec<Symbol> = Vec::new();
    let mut around: Vec<(Role, usize)> = Vec::new();
    let mut preamble = Preamble::default();
    walk(tree.root_node(), |node, ancestors| {
        if is_preamble(node) {
            return preamble.add(node, &lines);
        }
        let definition = match language {
            Language::TypeScript | Language::Tsx | Language::JavaScript => {
                scripting::script(node, ancestors, text)
            }
            Language::Python => scripting::python(node, ancestors),
            Language::Markdown => None,
            Language::Rust => compiled::rust(node),
            Language::Go => compiled::go(node),
            Language::Java | Language::CSharp => compiled::java_or_csharp(node),
            Language::C | Language::Cpp => compiled::c_family(node, ancestors),
        };
        let Some(definition) = definition else { return };
        while around.pop_if(|(_, end)| *end <= node.start_byte()).is_some() {}
        let is_local = around.last().is_some_and(|(role, _)| *role != Role::Container);
        if (definition.role == Role::Value && is_local) || around.len() >= MAX_DEPTH {
            return;
        }
        let whole = with_wrappers(node, ancestors);
        let signature = signature(whole, node, &definition, text);
        let name = definition.name.map_or_else(|| signature.clone(), |name| one_line(text_of(name, text)));
        let first_line = preamble.start_above(whole.start_position().row) + 1;
        found.push(Symbol {
            name,
            signature,
            is_value: definition.role == Role::Value,
            depth: around.len(),
            first_line,
            last_line: last_row(whole) + 1,
        });
        around.push((definition.role, node.end_byte()));
    });
    found
}

/// The rows of the latest run of comments and attributes that stand on lines of their own.
#[derive(Default)]
struct Preamble(Option<(usize, usize)>);

impl Preamble {
    fn add(&mut self, node: Node, lines: &[&str]) {
        let start = node.start_position();
        let before = lines.get(start.row).and_then(|line| line.get(..start.column));
        if before.is_some_and(|before| before.trim().is_empty()) {
            self.0 = Some((self.start_above(start.row), last_row(node)));
        }
    }

    fn start_above(&self, row: usize) -> usize {
        self.0.filter(|(_, last)| last + 1 == row).map_or(row, |(first, _)| first)
    }
}

fn is_preamble(node: Node) -> bool {
    matches!(node.kind(), "comment" | "line_comment" | "block_comment" | "attribute_item" | "decorator")
}

/// A node that takes in its final newline ends on the row before.
fn last_row(node: Node) -> usize {
    let end = node.end_position();
    (end.row - usize::from(end.column == 0 && end.row > 0)).max(node.start_position().row)
}

/// A definition with the `export`, `const` or `template` before it.
fn with_wrappers<'tree>(node: Node<'tree>, ancestors: &[Node<'tree>]) -> Node<'tree> {
    let wraps = |outer: &&Node| match outer.kind() {
        "export_statement" | "ambient_declaration" | "decorated_definition" | "template_declaration" => true,
        "lexical_declaration"
        | "variable_declaration"
        | "type_declaration"
        | "const_declaration"
        | "var_declaration" => {
            outer.named_child_count() == 1 && outer.start_position().row == node.start_position().row
        }
        _ => false,
    };
    ancestors.iter().rev().take_while(wraps).last().copied().unwrap_or(node)
}

/// The definition up to its body, on one line, without comments and annotations.
fn signature(whole: Node, node: Node, definition: &Definition, text: &str) -> String {
    let end = match (definition.body, definition.role) {
        (Some(body), _) => body.start_byte(),
        (None, Role::Function) => node.end_byte(),
        (None, _) => {
            let from = definition.name.unwrap_or(node).start_byte();
            let rest = text.as_bytes().get(from..node.end_byte()).unwrap_or_default();
            from + memchr::memchr(b'\n', rest).unwrap_or(rest.len())
        }
    };
    let mut kept = String::new();
    let mut position = whole.start_byte();
    let mut cursor = whole.walk();
    'nodes: while cursor.node().start_byte() < end && kept.len() < SIGNATURE_BYTES {
        let part = cursor.node();
        if is_preamble(part) || matches!(part.kind(), "annotation" | "marker_annotation" | "attribute_list") {
            kept.push_str(text.get(position..part.start_byte()).unwrap_or_default());
            position = part.end_byte();
        } else if cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                break 'nodes;
            }
        }
    }
    kept.push_str(text.get(position..end).unwrap_or_default());
    let mut signature =
        one_line(&kept).trim_end_matches([' ', '{', '[', ':', ';', '=', ',', '\\']).to_owned();
    if node.kind() == "call_expression" {
        signature.push(')');
    } else if let Some(name) = definition.name.filter(|name| name.start_byte() >= end) {
        // C names a typedef after its body.
        signature = format!("{signature} {}", one_line(text_of(name, text)));
    }
    signature
}

fn one_line(text: &str) -> String {
    let text = &text[..text.floor_char_boundary(SIGNATURE_BYTES)];
    let words: Vec<&str> = text.split(|c: char| c.is_whitespace() || c.is_control()).collect();
    let line = words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    line.replace("( ", "(").replace(", )", ")").replace(" )", ")").replace("< ", "<").replace(", >", ">")
}
