//! The shapes of imports, exports and values that can be told from syntax alone.

use tree_sitter::Node;

use crate::lang::language::text_of;

/// What TypeScript erases.
pub fn is_erased(kind: &str) -> bool {
    matches!(
        kind,
        "comment"
            | "hash_bang_line"
            | "type_annotation"
            | "type_predicate_annotation"
            | "asserts_annotation"
            | "type_parameters"
            | "type_arguments"
            | "implements_clause"
            | "accessibility_modifier"
            | "interface_declaration"
            | "type_alias_declaration"
            | "ambient_declaration"
            | "function_signature"
            | "method_signature"
            | "abstract_method_signature"
    )
}

pub fn is_function(kind: &str) -> bool {
    matches!(
        kind,
        "function_declaration"
            | "generator_function_declaration"
            | "function_expression"
            | "generator_function"
            | "arrow_function"
            | "method_definition"
    )
}

pub fn is_class(kind: &str) -> bool {
    matches!(kind, "class" | "class_declaration" | "abstract_class_declaration")
}

/// The named children that are code.
pub fn parts(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !is_erased(child.kind())).collect()
}

pub fn has_token(node: Node, token: &str) -> bool {
    node.children(&mut node.walk()).any(|child| child.kind() == token)
}

#[derive(Clone, Copy)]
pub struct Syntax<'t>(pub &'t str);

impl<'t> Syntax<'t> {
    pub fn text(self, node: Node) -> &'t str {
        text_of(node, self.0)
    }

    pub fn field(self, node: Node, name: &str) -> &'t str {
        node.child_by_field_name(name).map_or("", |child| self.text(child))
    }

    /// A name, or a string with no escape in it.
    pub fn key(self, node: Node) -> Option<&'t str> {
        let text = self.text(node);
        let name = match node.kind() {
            "string" => text.get(1..text.len() - 1)?,
            kind if kind.contains("identifier") || kind == "default" => text,
            _ => return None,
        };
        (!name.contains('\\')).then_some(name)
    }

    /// The callee and the arguments.
    pub fn call(self, node: Node<'t>) -> Option<(&'t str, Vec<Node<'t>>)> {
        let arguments = node.child_by_field_name("arguments").filter(|it| it.kind() == "arguments")?;
        (node.kind() == "call_expression").then(|| (self.field(node, "function"), parts(arguments)))
    }

    /// The module that an expression loads and stands for.
    pub fn loaded(self, node: Node<'t>) -> Option<&'t str> {
        if node.kind() == "await_expression" {
            return self.loaded(*parts(node).first()?);
        }
        let (callee, arguments) = self.call(node)?;
        let first = *arguments.first()?;
        match callee {
            "require" | "import" | "__vite_ssr_import__" | "__vite_ssr_dynamic_import__" => {
                self.key(first).filter(|_| first.kind() == "string")
            }
            _ if is_interop(callee) => self.loaded(first),
            _ => None,
        }
    }

    /// Whether a statement's expression passes on all the exports of another module.
    pub fn is_star_export(self, node: Node<'t>) -> bool {
        self.call(node).is_some_and(|(callee, _)| match callee.rsplit('.').next().unwrap_or_default() {
            "__vite_ssr_exportAll__" | "__exportStar" | "_export_star" => true,
            "forEach" => {
                callee.starts_with("Object.keys(_")
                    && self.text(node).contains("if (key in exports && exports[key] === _")
            }
            _ => false,
        })
    }

    /// The name in `exports.name = …`, with the value.
    pub fn assigned_export(self, node: Node<'t>) -> Option<(&'t str, Node<'t>)> {
        let left = node.child_by_field_name("left").filter(|_| node.kind() == "assignment_expression")?;
        let name = self.key(left.child_by_field_name("property")?)?;
        matches!(self.field(left, "object"), "exports" | "module.exports")
            .then_some((name, node.child_by_field_name("right")?))
    }

    /// Each property of an object with its name, if all have a plain one.
    pub fn properties(self, object: Node<'t>) -> Option<Vec<(&'t str, Node<'t>)>> {
        let named = |property: Node<'t>| {
            let key = match property.kind() {
                "pair" | "pair_pattern" => property.child_by_field_name("key")?,
                "method_definition" => property.child_by_field_name("name")?,
                "object_assignment_pattern" => property.child_by_field_name("left")?,
                _ => property,
            };
            Some((self.key(key).filter(|name| *name != "__proto__")?, property))
        };
        matches!(object.kind(), "object" | "object_pattern")
            .then(|| parts(object).into_iter().map(named).collect())?
    }

    /// Whether evaluating it can neither throw nor change anything. `is_bound` tells the names that
    /// can be read by then.
    pub fn is_inert(self, node: Node<'t>, is_bound: &impl Fn(&str) -> bool, depth: usize) -> bool {
        const DEEPEST: usize = 32;
        let inert = |inner: Node<'t>| depth < DEEPEST && self.is_inert(inner, is_bound, depth + 1);
        let is_literal =
            |inner: &Node| matches!(inner.kind(), "string" | "number") && !self.text(*inner).ends_with('n');
        let has_plain_key = |field: &str| {
            node.child_by_field_name(field).is_some_and(|key| {
                key.kind() != "computed_property_name"
                    || matches!(self.text(key), "[Symbol.iterator]" | "[Symbol.asyncIterator]")
            })
        };
        let value = || node.child_by_field_name("value");
        match node.kind() {
            _ if has_token(node, "decorator") => false,
            "method_definition" => has_plain_key("name"),
            kind if is_function(kind) => true,
            kind if is_class(kind) => {
                !has_token(node, "class_heritage") && node.child_by_field_name("body").is_some_and(inert)
            }
            "string" | "number" | "regex" | "true" | "false" | "null" | "undefined" => true,
            "template_string" => !has_token(node, "template_substitution"),
            "identifier" | "shorthand_property_identifier" => is_bound(self.text(node)),
            "array" | "object" | "class_body" | "parenthesized_expression" => {
                parts(node).into_iter().all(inert)
            }
            "as_expression" | "satisfies_expression" => node.named_child(0).is_some_and(inert),
            "pair" => has_plain_key("key") && value().is_some_and(inert),
            "field_definition" | "public_field_definition" => {
                (has_plain_key("property") || has_plain_key("name"))
                    && (!has_token(node, "static") || value().is_none_or(inert))
            }
            "unary_expression" => parts(node).iter().all(is_literal),
            "binary_expression" => {
                !matches!(self.field(node, "operator"), "in" | "instanceof")
                    && parts(node)
                        .iter()
                        .all(|it| is_literal(it) || (it.kind() == "binary_expression" && inert(*it)))
            }
            "new_expression" => {
                let class = self.field(node, "constructor");
                matches!(class, "Map" | "Set" | "WeakMap" | "WeakSet")
                    && !is_bound(class)
                    && self.field(node, "arguments") == "()"
            }
            _ => self.call(node).is_some_and(|(callee, arguments)| {
                callee == "Symbol" && !is_bound(callee) && arguments.iter().all(is_literal)
            }),
        }
    }
}

/// The functions through which compilers give a CommonJS module the look of a namespace.
pub fn is_interop(callee: &str) -> bool {
    matches!(
        callee.rsplit('.').next().unwrap_or_default(),
        "_interopRequireDefault"
            | "_interopRequireWildcard"
            | "_interop_require_default"
            | "_interop_require_wildcard"
            | "__importDefault"
            | "__importStar"
    )
}

/// Whether a module is surely none of the project's.
pub fn is_foreign(module: &str) -> bool {
    module.starts_with("node:")
        || matches!(module, "assert" | "crypto" | "fs" | "os" | "path" | "url" | "util")
}
