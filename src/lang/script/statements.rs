//! Sorting a module's top-level statements into declarations, exports and effects.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;
use tree_sitter::Node;

use super::{
    ALL_EXPORTS, Description, EFFECTS,
    forms::{Syntax, has_token, is_class, is_function, parts},
    tokens::{Members, export},
};
use crate::lang::language::walk;

/// A loader or a runner reads these without any code naming them.
const READ_UNASKED: [&str; 3] = ["default", "then", "__esModule"];

struct Module<'t> {
    syntax: Syntax<'t>,
    members: Members<'t>,
    /// The names that a statement can read here without an error.
    bound: FxHashSet<&'t str>,
    /// How many effects have come so far. A declaration is not the same on the other side of one.
    effects: usize,
    exported: Vec<&'t str>,
    /// How often it replaces its `exports` object. `None` if it has no such object.
    replacements: Option<usize>,
}

pub fn describe<'t>(program: Node<'t>, text: &'t str) -> Option<Description> {
    static REPLACEMENT: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"\bexports["'\]\s]*=[^=]"#).ok());
    let (syntax, statements) = (Syntax(text), parts(program));
    let is_esm = statements.iter().any(|it| matches!(it.kind(), "import_statement" | "export_statement"));
    let mut module = Module {
        syntax,
        members: Members::new(syntax, !is_esm && !text.contains("__vite_ssr_export")),
        bound: <_>::default(),
        effects: 0,
        exported: Vec::new(),
        replacements: (!is_esm).then_some(REPLACEMENT.as_ref()?.find_iter(text).count()),
    };
    statements.iter().for_each(|statement| module.declare(*statement));
    statements.iter().for_each(|statement| module.sort(*statement));
    module.finish()
}

impl<'t> Module<'t> {
    /// Notes the names that a statement binds.
    fn declare(&mut self, node: Node<'t>) {
        let syntax = self.syntax;
        match node.kind() {
            "export_statement" => {
                node.child_by_field_name("declaration").into_iter().for_each(|it| self.declare(it))
            }
            "lexical_declaration" | "variable_declaration" => {
                parts(node).into_iter().for_each(|it| self.declare(it))
            }
            "import_statement" => walk(node, |inner, _| {
                if let ("namespace_import", Some(name)) = (inner.kind(), inner.named_child(0)) {
                    self.members.namespaces.insert(syntax.text(name), syntax.field(node, "source"));
                }
            }),
            kind if kind == "variable_declarator" || is_function(kind) || is_class(kind) => {
                let name = syntax.field(node, "name");
                self.members.top_level.insert(name);
                self.bound.extend(is_function(kind).then_some(name));
                let loaded = node.child_by_field_name("value").and_then(|value| syntax.loaded(value));
                self.members.namespaces.extend(loaded.map(|module| (name, module)));
            }
            _ => {}
        }
    }

    fn sort(&mut self, node: Node<'t>) {
        let name = self.syntax.field(node, "name");
        match node.kind() {
            "empty_statement" => {}
            kind if is_function(kind) => self.members.add(name, "", node),
            kind if is_class(kind) => self.binding(name, "class", node, Some(node), &[]),
            "lexical_declaration" | "variable_declaration" => {
                let keyword = node.child(0).map_or("", |first| self.syntax.text(first));
                parts(node).into_iter().for_each(|declarator| self.declarator(keyword, declarator));
            }
            "import_statement" if has_token(node, "type") => {}
            "export_statement" if has_token(node, "type") => {}
            "export_statement" => self.export_statement(node),
            "expression_statement" => match parts(node)[..] {
                [expression] if self.export_expression(expression).is_some() => {}
                _ => self.effect(node),
            },
            _ => self.effect(node),
        }
    }

    fn effect(&mut self, node: Node<'t>) {
        self.effects += 1;
        self.members.add(EFFECTS, "", node);
    }

    fn is_inert(&self, value: Node<'t>) -> bool {
        self.syntax.is_inert(value, &|name| self.bound.contains(name), 0)
    }

    /// The names in `exports.a = exports.b = value`, and that value.
    fn assigned_exports(&self, mut value: Node<'t>) -> (Vec<&'t str>, Node<'t>) {
        let mut names = Vec::new();
        while let (Some((name, inner)), Some(0)) = (self.syntax.assigned_export(value), self.replacements) {
            names.push(name);
            value = inner;
        }
        (names, value)
    }

    fn declarator(&mut self, keyword: &str, node: Node<'t>) {
        let Some(name) = node.child_by_field_name("name").filter(|name| name.kind() == "identifier") else {
            self.members.note(EFFECTS, keyword);
            return self.effect(node);
        };
        let (exports, value) = node.child_by_field_name("value").map(|it| self.assigned_exports(it)).unzip();
        self.binding(self.syntax.text(name), keyword, node, value, &exports.unwrap_or_default());
    }

    fn binding(
        &mut self,
        name: &'t str,
        keyword: &str,
        node: Node<'t>,
        value: Option<Node<'t>>,
        exports: &[&'t str],
    ) {
        // Only what a class extends can make defining it fail, or be told of it.
        let class = value.filter(|value| is_class(value.kind()) && !has_token(*value, "decorator"));
        let heritage =
            class.and_then(|class| parts(class).into_iter().find(|it| it.kind() == "class_heritage"));
        let rest = heritage.and(class).and_then(|class| class.child_by_field_name("body")).or(value);
        if rest.is_none_or(|rest| self.is_inert(rest)) {
            heritage.into_iter().for_each(|heritage| self.effect(heritage));
            self.members.note(name, &format!("{keyword} {}", self.effects));
            // A class has its own name.
            let path = if keyword == "class" { "" } else { name };
            value.into_iter().for_each(|value| self.members.add(name, path, value));
            exports.iter().for_each(|exported| self.export_of(exported, name));
        } else {
            self.members.note(EFFECTS, keyword);
            self.effect(node);
        }
        self.bound.insert(name);
    }

    /// The member that an export is, with its place among the effects.
    fn exported(&mut self, name: &'t str) -> String {
        let member = export(name);
        self.exported.push(name);
        self.members.note(&member, &self.effects.to_string());
        if READ_UNASKED.contains(&name) {
            self.members.refer(EFFECTS, &member);
        }
        member
    }

    fn export_of(&mut self, name: &'t str, other_member: &str) {
        let member = self.exported(name);
        self.members.refer(&member, other_member);
    }

    fn export_value(&mut self, name: &'t str, value: Node<'t>) {
        let member = self.exported(name);
        self.members.add(&member, &member.replacen("export ", "exports.", 1), value);
    }

    /// `None` if it is none of the known forms.
    fn export_expression(&mut self, node: Node<'t>) -> Option<()> {
        let syntax = self.syntax;
        let (names, value) = self.assigned_exports(node);
        let exports = if !names.is_empty() {
            names.into_iter().map(|name| (name, value)).collect()
        } else if syntax.field(node, "left") == "module.exports" && self.replacements == Some(1) {
            syntax.properties(node.child_by_field_name("right").filter(|_| has_token(node, "="))?)?
        } else {
            match syntax.call(node).as_ref().map(|(callee, arguments)| (*callee, &arguments[..]))? {
                ("__vite_ssr_exportName__", [name, getter]) if name.kind() == "string" => {
                    vec![(syntax.key(*name)?, *getter)]
                }
                ("Object.defineProperty", [target, name, descriptor])
                    if self.is_exports(*target) && name.kind() == "string" =>
                {
                    vec![(syntax.key(*name)?, *descriptor)]
                }
                ("_export", [target, getters])
                    if self.is_exports(*target) && syntax.0.contains("__esModule") =>
                {
                    syntax.properties(*getters)?
                }
                _ => return None,
            }
        };
        exports.iter().all(|(_, value)| self.is_inert(*value)).then_some(())?;
        if node.kind() == "assignment_expression" && self.replacements == Some(1) {
            self.effects += 1;
            self.members.note(EFFECTS, "module.exports =");
        }
        // One value is one set of functions, whatever names it has.
        for (at, (name, value)) in exports.iter().enumerate() {
            match at > 0 && exports[0].1 == *value && value.kind() != "unary_expression" {
                true => self.export_of(name, &export(exports[0].0)),
                false => self.export_value(name, *value),
            }
        }
        Some(())
    }

    fn is_exports(&self, node: Node) -> bool {
        match self.syntax.text(node) {
            "exports" => self.replacements == Some(0),
            name => name == "__vite_ssr_exports__",
        }
    }

    fn export_statement(&mut self, node: Node<'t>) {
        let syntax = self.syntax;
        let declaration = node.child_by_field_name("declaration");
        if let Some(declaration) =
            declaration.filter(|_| !has_token(node, "default") && !has_token(node, "decorator"))
        {
            if super::forms::is_erased(declaration.kind()) {
                return;
            }
            let declarators = parts(declaration).into_iter().filter(|it| it.kind() == "variable_declarator");
            let names = declarators.chain([declaration]).filter_map(|it| it.child_by_field_name("name"));
            let Some(names) = names.map(|name| syntax.key(name)).collect::<Option<Vec<_>>>() else {
                return self.effect(node);
            };
            names.into_iter().for_each(|name| self.export_of(name, name));
            return self.sort(declaration);
        }
        let clause = parts(node).into_iter().find(|it| it.kind() == "export_clause");
        let Some(clause) = clause.filter(|_| node.child_by_field_name("source").is_none()) else {
            return self.effect(node);
        };
        for specifier in parts(clause) {
            let local = syntax.field(specifier, "name");
            match specifier.child_by_field_name("alias").map_or(Some(local), |alias| syntax.key(alias)) {
                Some(name) if !self.members.namespaces.contains_key(local) => self.export_of(name, local),
                _ => self.effect(specifier),
            }
        }
    }

    fn finish(mut self) -> Option<Description> {
        // Imported by a module of the other kind, a CommonJS module is its own default export.
        let is_plain_commonjs = self.members.is_commonjs && !self.syntax.0.contains("__esModule");
        let has_exports_object = !self.exported.is_empty() && self.syntax.0.contains("exports.");
        self.members.note(EFFECTS, &format!("{is_plain_commonjs} {has_exports_object}"));
        self.members.note(ALL_EXPORTS, "");
        for name in &self.exported {
            self.members.refer(ALL_EXPORTS, &export(name));
            if is_plain_commonjs {
                self.members.refer(&export("default"), &export(name));
            }
        }
        self.members.finish()
    }
}
