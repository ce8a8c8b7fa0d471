//! The definitions of Rust, Go, Java, C#, C and C++.

use tree_sitter::Node;

use super::{Definition, Role};

pub fn rust(node: Node) -> Option<Definition> {
    let role = match node.kind() {
        "mod_item" | "impl_item" | "trait_item" | "struct_item" | "enum_item" | "union_item"
        | "foreign_mod_item" => Role::Container,
        "function_item" | "function_signature_item" => Role::Function,
        "const_item" | "static_item" | "type_item" | "associated_type" | "macro_definition"
        | "field_declaration" | "enum_variant" => Role::Value,
        "macro_invocation" if node.end_position().row > node.start_position().row + 2 => Role::Value,
        _ => return None,
    };
    Some(Definition::usual(role, node))
}

pub fn go(node: Node) -> Option<Definition> {
    let role = match node.kind() {
        "type_spec" => Role::Container,
        "function_declaration" | "method_declaration" | "method_elem" => Role::Function,
        "type_alias" | "const_spec" | "var_spec" | "field_declaration" => Role::Value,
        _ => return None,
    };
    Some(Definition::usual(role, node))
}

pub fn java_or_csharp(node: Node) -> Option<Definition> {
    let role = match node.kind().strip_suffix("_declaration")? {
        "class" | "interface" | "enum" | "record" | "struct" | "annotation_type" | "namespace" => {
            Role::Container
        }
        "method"
        | "constructor"
        | "compact_constructor"
        | "destructor"
        | "operator"
        | "conversion_operator"
        | "delegate"
        | "annotation_type_element" => Role::Function,
        "property" | "indexer" | "event" => {
            let body = node.child_by_field_name("accessors").or_else(|| node.child_by_field_name("value"));
            return Some(Definition { body, ..Definition::usual(Role::Function, node) });
        }
        "field" | "constant" | "event_field" => {
            let variables = child_of_kind(node, "variable_declaration").unwrap_or(node);
            let name = child_of_kind(variables, "variable_declarator")?.child_by_field_name("name");
            return Some(Definition { role: Role::Value, name, body: None });
        }
        _ => return None,
    };
    Some(Definition::usual(role, node))
}

pub fn c_family<'tree>(node: Node<'tree>, ancestors: &[Node<'tree>]) -> Option<Definition<'tree>> {
    let parent = ancestors.last()?.kind();
    match node.kind() {
        "namespace_definition" => Some(Definition::usual(Role::Container, node)),
        "class_specifier" | "struct_specifier" | "union_specifier" | "enum_specifier"
            if parent != "type_definition" =>
        {
            Some(Definition::usual(Role::Container, node)).filter(|found| found.body.is_some())
        }
        "type_definition" => {
            let body = node.child_by_field_name("type")?.child_by_field_name("body");
            let role = if body.is_some() { Role::Container } else { Role::Value };
            Some(Definition { role, name: declared(node).map(|(name, _)| name), body })
        }
        "function_definition" => {
            let initializers = child_of_kind(node, "field_initializer_list");
            let body = initializers.or_else(|| node.child_by_field_name("body"));
            // A macro between `class` and its name makes the class look like a function.
            let (name, is_function) = declared(node)?;
            let role = if is_function { Role::Function } else { Role::Container };
            Some(Definition { role, name: Some(name), body })
        }
        "declaration" | "field_declaration" if !matches!(parent, "for_statement" | "condition_clause") => {
            let (name, is_function) = declared(node)?;
            let is_local = || ancestors.iter().any(|outer| outer.kind() == "compound_statement");
            let role = if is_function && !is_local() { Role::Function } else { Role::Value };
            Some(Definition { role, name: Some(name), body: None })
        }
        "preproc_def" | "preproc_function_def" | "alias_declaration" | "concept_definition" => {
            Some(Definition::usual(Role::Value, node))
        }
        _ => None,
    }
}

/// The name at the heart of a C declarator, and whether it has parameters.
fn declared(node: Node) -> Option<(Node, bool)> {
    let mut inner = node.child_by_field_name("declarator")?;
    let mut is_function = false;
    while inner.kind().ends_with("_declarator") {
        is_function |= inner.kind() == "function_declarator";
        inner = inner.child_by_field_name("declarator").or_else(|| inner.named_child(0))?;
    }
    Some((inner, is_function || inner.kind() == "operator_cast"))
}

fn child_of_kind<'tree>(node: Node<'tree>, kind: &str) -> Option<Node<'tree>> {
    node.named_children(&mut node.walk()).find(|child| child.kind() == kind)
}
