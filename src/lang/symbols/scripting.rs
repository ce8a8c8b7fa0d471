//! The definitions of JavaScript, TypeScript and Python.

use tree_sitter::Node;

use super::{Definition, Role};
use crate::lang::language::text_of;

pub fn script<'tree>(node: Node<'tree>, ancestors: &[Node<'tree>], text: &str) -> Option<Definition<'tree>> {
    let field = |name| node.child_by_field_name(name);
    let above = |steps: usize| ancestors.iter().rev().nth(steps - 1).map_or("", Node::kind);
    match node.kind() {
        "class_declaration"
        | "abstract_class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "internal_module"
        | "module" => Some(Definition::usual(Role::Container, node)),
        "function_declaration"
        | "generator_function_declaration"
        | "function_signature"
        | "method_definition"
        | "abstract_method_signature" => Some(Definition::usual(Role::Function, node)),
        "method_signature" if above(1) != "object_type" => Some(Definition::usual(Role::Function, node)),
        "property_signature" if above(1) == "interface_body" => Some(Definition::usual(Role::Value, node)),
        "type_alias_declaration" => Some(Definition::usual(Role::Value, node)),
        "variable_declarator" | "public_field_definition" | "field_definition" => {
            let name = field("name").or_else(|| field("property"))?;
            let is_member = node.kind() != "variable_declarator";
            let is_global = matches!(above(2), "program" | "export_statement" | "ambient_declaration")
                && name.kind() == "identifier"
                && !field("value").is_some_and(|value| is_require(value, text));
            field("value").and_then(|value| bound(name, value)).or_else(|| {
                (is_member || is_global).then_some(Definition {
                    role: Role::Value,
                    name: Some(name),
                    body: None,
                })
            })
        }
        "pair" => bound(field("key")?, field("value").filter(|value| is_function(*value))?),
        "assignment_expression" if above(1) == "expression_statement" => {
            let (name, value) = (field("left")?, field("right")?);
            let is_export = above(2) == "program" && value.kind() == "object";
            bound(name, value).or(is_export.then_some(Definition {
                role: Role::Value,
                name: Some(name),
                body: None,
            }))
        }
        "export_statement" => {
            let value = field("value")?;
            let unnamed = Definition { role: Role::Value, name: None, body: None };
            Some(bound(node, value).map_or(unnamed, |found| Definition { name: None, ..found }))
        }
        // A test, a group of tests or a route: `describe("name", () => { … })`.
        "call_expression" if above(1) == "expression_statement" => {
            let arguments = field("arguments")?;
            let title = arguments.named_child(0).filter(|title| title.kind().ends_with("string"))?;
            let callback = arguments.named_children(&mut arguments.walk()).find(|node| is_function(*node))?;
            Some(Definition { role: Role::Function, name: Some(title), body: Some(callback) })
        }
        _ => None,
    }
}

fn is_require(value: Node, text: &str) -> bool {
    text_of(value, text).starts_with("require(")
}

fn is_function(node: Node) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression" | "generator_function")
}

/// A name given to a class or a function, which may be wrapped, as in `memo(() => { … })`.
fn bound<'tree>(name: Node<'tree>, value: Node<'tree>) -> Option<Definition<'tree>> {
    let inner = match value.child_by_field_name("arguments") {
        Some(arguments) if value.child_by_field_name("function").is_some_and(is_plain_name) => {
            arguments.named_children(&mut arguments.walk()).find(|node| is_function(*node))?
        }
        _ => value,
    };
    let role = match inner.kind() {
        "class" => Role::Container,
        _ if is_function(inner) => Role::Function,
        _ => return None,
    };
    // A short callback is a detail of whatever holds it.
    let is_detail = inner != value && inner.end_position().row < inner.start_position().row + 2;
    (!is_detail).then(|| Definition { role, name: Some(name), body: inner.child_by_field_name("body") })
}

/// `memo` or `React.memo`, but not the end of a chain of calls.
fn is_plain_name(callee: Node) -> bool {
    callee.child_by_field_name("object").unwrap_or(callee).kind() == "identifier"
}

pub fn python<'tree>(node: Node<'tree>, ancestors: &[Node<'tree>]) -> Option<Definition<'tree>> {
    match node.kind() {
        "class_definition" => Some(Definition::usual(Role::Container, node)),
        "function_definition" => Some(Definition::usual(Role::Function, node)),
        "assignment" | "type_alias_statement" => {
            let is_statement = |outer: &&Node| matches!(outer.kind(), "expression_statement" | "block");
            let scope = ancestors.iter().rev().find(|outer| !is_statement(outer))?;
            let name = node.child_by_field_name("left");
            matches!(scope.kind(), "module" | "class_definition").then_some(Definition {
                role: Role::Value,
                name,
                body: None,
            })
        }
        _ => None,
    }
}
