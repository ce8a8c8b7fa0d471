//! Hashing code token by token, and noting what it spells.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

use super::{
    ALL_EXPORTS, Description, LINES,
    forms::{Syntax, is_class, is_erased, is_foreign, is_function, is_interop, parts},
    hash,
};

/// Deeper code would overflow the stack.
const DEEPEST: usize = 200;

pub fn export(name: &str) -> String {
    format!("export {}", plain(name))
}

/// An `@` would end a member's name.
fn plain(name: &str) -> String {
    name.replace('@', "_")
}

#[derive(Default)]
struct Member {
    tokens: Vec<u8>,
    spells: BTreeSet<String>,
}

impl Member {
    fn push(&mut self, token: &str) {
        self.tokens.extend_from_slice(&(token.len() as u32).to_le_bytes());
        self.tokens.extend_from_slice(token.as_bytes());
    }

    fn spell(&mut self, name: &str) {
        if !self.spells.contains(name) {
            self.spells.insert(name.to_owned());
        }
    }
}

/// Where a node is.
#[derive(Clone, Copy)]
struct Place<'p> {
    member: &'p str,
    /// What a function here is called.
    path: &'p str,
    depth: usize,
    /// `this` can be the module's exports.
    in_plain_function: bool,
    in_class: bool,
    /// Whatever module it stands for, the names that are taken from it are known.
    is_accounted_for: bool,
    in_star_export: bool,
}

pub struct Members<'t> {
    syntax: Syntax<'t>,
    pub is_commonjs: bool,
    pub top_level: FxHashSet<&'t str>,
    /// The top-level names that stand for a module, each with that module's.
    pub namespaces: FxHashMap<&'t str, &'t str>,
    all: BTreeMap<String, Member>,
    spans: Vec<(usize, usize, String)>,
    functions_named: FxHashMap<String, usize>,
    /// Its code can reach names that it does not spell, or runs unseen.
    is_opaque: bool,
}

impl<'t> Members<'t> {
    pub fn new(syntax: Syntax<'t>, is_commonjs: bool) -> Self {
        Self {
            syntax,
            is_commonjs,
            top_level: <_>::default(),
            namespaces: <_>::default(),
            all: <_>::default(),
            spans: Vec::new(),
            functions_named: <_>::default(),
            is_opaque: false,
        }
    }

    pub fn note(&mut self, member: &str, token: &str) {
        self.all.entry(member.to_owned()).or_default().push(token);
    }

    /// Has one member stand for another too.
    pub fn refer(&mut self, member: &str, other: &str) {
        let member = self.all.entry(member.to_owned()).or_default();
        member.push(other);
        member.spell(other);
    }

    pub fn add(&mut self, member: &str, path: &str, node: Node<'t>) {
        let mut into = self.all.remove(member).unwrap_or_default();
        let expression = node.named_child(0).filter(|_| node.kind() == "expression_statement");
        let place = Place {
            member,
            path,
            depth: 0,
            in_plain_function: false,
            in_class: false,
            is_accounted_for: false,
            in_star_export: expression.is_some_and(|it| self.syntax.is_star_export(it))
                || self.syntax.field(node, "name") == "__exportStar",
        };
        self.visit(node, place, &mut into);
        self.is_opaque |= member.contains('\\');
        self.all.insert(member.to_owned(), into);
    }

    pub fn finish(self) -> Option<Description> {
        let mut description = Description { spans: self.spans, ..<_>::default() };
        for (name, member) in self.all {
            description.definitions.insert(name.clone(), hash(&member.tokens));
            description.spells.extend((!member.spells.is_empty()).then_some((name, member.spells)));
        }
        (!self.is_opaque).then_some(description)
    }

    fn visit(&mut self, node: Node<'t>, place: Place, into: &mut Member) {
        let (kind, syntax) = (node.kind(), self.syntax);
        if is_erased(kind) || kind == ";" {
            return;
        }
        self.is_opaque |= place.depth > DEEPEST || kind == "with_statement";
        if self.is_opaque {
            return;
        }
        let is_accounted_for = place.is_accounted_for || place.in_star_export;
        if !is_accounted_for && self.module_of(node, kind, place).is_some_and(|module| !is_foreign(module)) {
            into.spell(ALL_EXPORTS);
        }
        if node.child_count() == 0 || matches!(kind, "string" | "regex") {
            return self.token(syntax.text(node), kind, is_accounted_for, into);
        }
        let accounted = self.names_taken(node, kind, place, into);
        let path = self.path_of(node, kind, place.path);
        let inner = Place {
            path: path.as_deref().unwrap_or(place.path),
            depth: place.depth + 1,
            in_class: place.in_class || is_class(kind),
            is_accounted_for: false,
            ..place
        };
        // V8 puts a constructor down to its class.
        let is_apart = is_function(kind) && !syntax.field(node, "name").contains("constructor");
        let body = node.child_by_field_name("body").filter(|_| is_apart);
        into.push(kind);
        let (mut cursor, mut end) = (node.walk(), node.start_byte());
        for child in node.children(&mut cursor) {
            if kind == "template_string" {
                into.push(syntax.0.get(end..child.start_byte()).unwrap_or_default());
                end = child.end_byte();
            }
            if Some(child) == body {
                self.function(node, child, inner, into);
            } else if !self.is_list_of_imported_names(node, child, kind) {
                self.visit(
                    child,
                    Place { is_accounted_for: accounted.contains(&Some(child)), ..inner },
                    into,
                );
            }
        }
        into.push("");
    }

    /// Vite passes one along with each import, and Vitest takes no notice of it.
    fn is_list_of_imported_names(&self, node: Node, child: Node, kind: &str) -> bool {
        kind == "arguments"
            && child.kind() == "object"
            && self.syntax.text(child).starts_with("{\"importedNames\":[")
            && self.syntax.0[..node.start_byte()].ends_with("__vite_ssr_import__")
    }

    fn function(&mut self, node: Node, body: Node<'t>, place: Place, into: &mut Member) {
        let path = if place.path.is_empty() { "anonymous" } else { place.path };
        let count = self.functions_named.entry(path.to_owned()).or_default();
        *count += 1;
        let path = if *count == 1 { path.to_owned() } else { format!("{path}#{count}") };
        let name = format!("{path}()");
        into.push(&name);
        self.spans.push((node.start_byte(), node.end_byte(), name.clone()));
        let mut own = Member::default();
        own.spell(place.member);
        let in_plain_function = place.in_plain_function || node.kind() != "arrow_function";
        self.visit(
            body,
            Place { member: &name, path: &format!("{path}.anonymous"), in_plain_function, ..place },
            &mut own,
        );
        self.is_opaque |= self.all.insert(name, own).is_some();
    }

    /// The name for the functions in a node that gives them one.
    fn path_of(&self, node: Node, kind: &str, outer: &str) -> Option<String> {
        let field = match kind {
            "pair" => "key",
            "field_definition" => "property",
            "variable_declarator"
            | "public_field_definition"
            | "class_declaration"
            | "abstract_class_declaration"
            | "function_declaration"
            | "generator_function_declaration"
            | "method_definition" => "name",
            _ => return None,
        };
        let name = plain(self.syntax.key(node.child_by_field_name(field)?)?).replace(['#', '*', '('], "_");
        let outer = outer.strip_suffix(".anonymous").unwrap_or(outer);
        Some(if outer.is_empty() { name } else { format!("{outer}.{name}") })
    }

    fn token(&mut self, text: &str, kind: &str, is_accounted_for: bool, into: &mut Member) {
        into.push(text);
        match kind {
            "identifier"
            | "shorthand_property_identifier"
            | "shorthand_property_identifier_pattern"
            | "undefined"
            | "import" => {
                if (kind, text) == ("shorthand_property_identifier_pattern", "stack") {
                    into.spell(LINES);
                }
                self.is_opaque |= text == "eval" || text.contains('\\');
                // The same word means another thing once the module declares it.
                if self.top_level.contains(text) {
                    into.push("(top)");
                    into.spell(text);
                }
                let loads = matches!(text, "require" | "module" | "import" | "__vite_ssr_dynamic_import__");
                if loads && !is_accounted_for {
                    into.spell(ALL_EXPORTS);
                }
            }
            "property_identifier" => match text {
                "requireActual"
                | "requireMock"
                | "importActual"
                | "importMock"
                | "createMockFromModule"
                | "genMockFromModule"
                | "createRequire" => into.spell(ALL_EXPORTS),
                "prepareStackTrace" => into.spell(LINES),
                _ => {}
            },
            "string" => match text.get(1..text.len() - 1) {
                Some("use asm") => self.is_opaque = true,
                Some("stack") => into.spell(LINES),
                _ => {}
            },
            _ => {}
        }
    }

    /// The module that an expression can stand for. The module itself has no name.
    fn module_of(&self, node: Node<'t>, kind: &str, place: Place) -> Option<&'t str> {
        match kind {
            "identifier" | "shorthand_property_identifier" => match self.syntax.text(node) {
                "exports" => Some(""),
                name => self.namespaces.get(name).copied(),
            },
            "member_expression" => (self.syntax.text(node) == "module.exports").then_some(""),
            "this" => (self.is_commonjs && place.in_plain_function && !place.in_class).then_some(""),
            "call_expression" | "await_expression" => self.syntax.loaded(node),
            _ => None,
        }
    }

    /// Spells the exports that a node takes by name. Returns its children that need no more said of them.
    fn names_taken(
        &self,
        node: Node<'t>,
        kind: &str,
        place: Place,
        into: &mut Member,
    ) -> [Option<Node<'t>>; 2] {
        let (syntax, field) = (self.syntax, |name: &str| node.child_by_field_name(name));
        let is_module = |inner: &Node<'t>| self.module_of(*inner, inner.kind(), place).is_some();
        match kind {
            "member_expression" => {
                let property = syntax.field(node, "property");
                if property == "stack" && field("object").is_some_and(|it| may_be_error(it, syntax)) {
                    into.spell(LINES);
                }
                let module = field("object").filter(is_module);
                match property {
                    _ if module.is_none() => {}
                    "hasOwnProperty" | "propertyIsEnumerable" | "valueOf" => into.spell(ALL_EXPORTS),
                    _ => into.spell(&export(property)),
                }
                [module.or(field("object").filter(|_| syntax.text(node) == "module.exports")), None]
            }
            "variable_declarator" => {
                let names = field("name").and_then(|pattern| syntax.properties(pattern));
                if names.iter().flatten().any(|(name, _)| *name == "stack") {
                    into.spell(LINES);
                }
                let module = field("value").filter(is_module);
                names
                    .iter()
                    .flatten()
                    .filter(|_| module.is_some())
                    .for_each(|(name, _)| into.spell(&export(name)));
                let is_namespace =
                    place.depth == 0 && self.namespaces.contains_key(syntax.field(node, "name"));
                [module.filter(|_| names.is_some() || is_namespace), field("name").filter(|_| is_namespace)]
            }
            "call_expression" if syntax.loaded(node).is_some() => {
                let is_wrapper = is_interop(syntax.field(node, "function"));
                [field("function"), field("arguments").filter(|_| is_wrapper)]
            }
            "call_expression" | "new_expression" => {
                if gets_the_original(node, syntax) {
                    into.spell(ALL_EXPORTS);
                }
                // Only what replaces `module.exports` can be called, and that is an effect.
                [field("function").or(field("constructor")).filter(is_module), None]
            }
            "arguments" if place.is_accounted_for => [parts(node).first().copied(), None],
            "await_expression" | "expression_statement" | "meta_property" => {
                let is_passed_on = kind != "await_expression" || place.is_accounted_for;
                [node.named_child(0).or(node.child(0)).filter(|_| is_passed_on), None]
            }
            // A missing name keeps an ES module from loading.
            "import_specifier" | "export_specifier" => {
                into.spell(&export(syntax.field(node, "name").trim_matches(['"', '\''])));
                [None; 2]
            }
            "import_statement" => [node.child(0), None],
            "import_clause" => {
                if node.named_child(0).is_some_and(|first| first.kind() == "identifier") {
                    into.spell(&export("default"));
                }
                [None; 2]
            }
            "namespace_import" => [node.named_child(0), None],
            "namespace_export" => {
                into.spell(ALL_EXPORTS);
                [None; 2]
            }
            _ => [None; 2],
        }
    }
}

/// Whether this mocks a module with a factory that is handed the real one.
fn gets_the_original<'t>(node: Node<'t>, syntax: Syntax<'t>) -> bool {
    let callee = syntax.field(node, "function");
    (callee.ends_with(".mock") || callee.ends_with(".doMock"))
        && syntax.call(node).is_some_and(|(_, arguments)| {
            arguments.get(1).is_some_and(|factory| syntax.field(*factory, "parameters") != "()")
        })
}

/// Parsers and virtual machines have a `stack` too, which they keep in `this` or under a name for their state.
fn may_be_error(object: Node, syntax: Syntax) -> bool {
    let name = syntax.text(object).rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    name != "this"
        && !["state", "parser", "context", "ctx", "router", "route"].iter().any(|word| name.ends_with(word))
}
