//! What a file imports, as it is written.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use tree_sitter::{Node, Tree};

use super::language::{Language, text_of, walk};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Import {
    Module(String),
    /// `export … from`: the importer stands for the module.
    ReExport(String),
    /// Any file whose path starts like this: a glob, or a name with a computed end.
    Prefix(String),
}

impl Import {
    pub fn specifier(&self) -> &str {
        let (Self::Module(specifier) | Self::ReExport(specifier) | Self::Prefix(specifier)) = self;
        specifier
    }
}

pub fn imports(language: Language, tree: &Tree, text: &str) -> Vec<Import> {
    let mut found = Vec::new();
    walk(tree.root_node(), |node, _| {
        if language.is_script() {
            found.extend(script_imports(node, text));
        } else if let Some(name) = imported_name(language, node) {
            let name = text_of(name, text).split(['{', '\n']).next().unwrap_or_default();
            found.push(Import::Module(name.trim_matches(['"', '<', '>', ':', ' ']).to_owned()));
        }
    });
    // Flow types and syntax newer than the grammar can hide an import in an error.
    if language.is_script() && tree.root_node().has_error() {
        found.extend(scan(text));
    }
    let mut seen = rustc_hash::FxHashSet::default();
    found.retain(|import| seen.insert((std::mem::discriminant(import), import.specifier().to_owned())));
    found
}

/// Whatever looks like a JavaScript import, for text that cannot be parsed as a script.
pub fn scan(text: &str) -> impl Iterator<Item = Import> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u:\b)(?:from|import|(?:import|require)[ \t\r\n]*\()[ \t\r\n]*["']([^"' \n]+)["']"#)
            .expect("the pattern is valid")
    });
    IMPORT.captures_iter(text).map(|found| Import::Module(found[1].to_owned()))
}

fn imported_name(language: Language, node: Node) -> Option<Node> {
    let last = || node.named_children(&mut node.walk()).filter(|child| child.kind() != "asterisk").last();
    match (language, node.kind()) {
        (Language::Python, "import_from_statement") => node.child_by_field_name("module_name"),
        (Language::Python, "import_statement") => {
            let name = node.child_by_field_name("name")?;
            Some(name.child_by_field_name("name").unwrap_or(name))
        }
        (Language::Rust, "use_declaration") => node.child_by_field_name("argument"),
        (Language::Go, "import_spec") | (Language::C | Language::Cpp, "preproc_include") => {
            node.child_by_field_name("path")
        }
        (Language::Java, "import_declaration") | (Language::CSharp, "using_directive") => last(),
        _ => None,
    }
}

fn script_imports(node: Node, text: &str) -> Vec<Import> {
    let source = || literal(node.child_by_field_name("source")?, text);
    let found = match node.kind() {
        "import_statement" | "import_require_clause" => source(),
        "export_statement" => source().map(|import| Import::ReExport(import.specifier().to_owned())),
        "call_expression" | "new_expression" => return call_imports(node, text).unwrap_or_default(),
        _ => None,
    };
    found.into_iter().collect()
}

fn call_imports(call: Node, text: &str) -> Option<Vec<Import>> {
    let callee = call.child_by_field_name("function").or_else(|| call.child_by_field_name("constructor"))?;
    let arguments = call.child_by_field_name("arguments")?;
    let first = || arguments.named_children(&mut arguments.walk()).find(|node| !node.is_extra());
    let loads = |method: &str| {
        matches!(method, "mock" | "doMock" | "unstable_mockModule" | "createMockFromModule")
            || matches!(method, "importActual" | "importMock" | "requireActual" | "requireMock")
    };
    let callee = text_of(callee, text);
    match callee {
        "import" | "require" | "require.resolve" | "import.meta.resolve" => {}
        _ if callee.strip_prefix("vi.").or_else(|| callee.strip_prefix("jest.")).is_some_and(loads) => {}
        "URL" if text_of(arguments, text).contains("import.meta.url") => {
            return Some(vec![Import::Prefix(literal(first()?, text)?.specifier().to_owned())]);
        }
        "import.meta.glob" | "require.context" => {
            let first = first()?;
            let patterns = match first.kind() {
                "array" => first.named_children(&mut first.walk()).collect(),
                _ => vec![first],
            };
            let fixed_start = |pattern: Import| {
                let start = pattern.specifier().split(['*', '?', '{', '[', '!']).next()?;
                (!start.is_empty()).then(|| Import::Prefix(start.to_owned()))
            };
            return Some(patterns.into_iter().filter_map(|node| fixed_start(literal(node, text)?)).collect());
        }
        _ => return None,
    }
    Some(vec![literal(first()?, text)?])
}

/// A string, or the fixed start of a template or a sum.
fn literal(mut node: Node, text: &str) -> Option<Import> {
    let mut whole = true;
    while node.kind() == "binary_expression" {
        (node, whole) = (node.child_by_field_name("left")?, false);
    }
    if !matches!(node.kind(), "string" | "template_string") {
        return None;
    }
    let quoted = text_of(node, text);
    let inner = quoted.get(1..quoted.len().checked_sub(1)?)?;
    let start = inner.split("${").next().filter(|start| !start.is_empty())?;
    Some(if whole && start == inner { Import::Module(start.into()) } else { Import::Prefix(start.into()) })
}
