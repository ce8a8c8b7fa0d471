//! The sections of a Markdown document. The grammar's own sections ignore underlined headings.

use tree_sitter::Tree;

use super::{Symbol, one_line};
use crate::lang::language::{text_of, walk};

pub fn sections(tree: &Tree, text: &str) -> Vec<Symbol> {
    let last_line = text.lines().count();
    let mut found: Vec<Symbol> = Vec::new();
    // The level and the place in `found` of each section that has not ended.
    let mut open: Vec<(usize, usize)> = Vec::new();
    walk(tree.root_node(), |node, ancestors| {
        let level = match node.kind() {
            "setext_h1_underline" => 1,
            "setext_h2_underline" => 2,
            kind if kind.starts_with("atx_h") && kind.ends_with("_marker") => {
                text_of(node, text).trim().len()
            }
            _ => return,
        };
        let Some(heading) = ancestors.last() else { return };
        let Some(title) = heading.child_by_field_name("heading_content") else { return };
        let first_line = heading.start_position().row + 1;
        while let Some((_, ended)) = open.pop_if(|(outer, _)| *outer >= level) {
            found[ended].last_line = (first_line - 1).max(found[ended].first_line);
        }
        let name = one_line(text_of(title, text));
        let signature = format!("{} {name}", "#".repeat(level));
        found.push(Symbol { name, signature, is_value: false, depth: open.len(), first_line, last_line });
        open.push((level, found.len() - 1));
    });
    found
}
