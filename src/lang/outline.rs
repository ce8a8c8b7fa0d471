//! A file's symbols as text that fits a budget.
//!
//! When the signatures do not all fit, the smallest symbols give way first: to their names, and
//! then to lines that each stand for several neighbours. Every range shown stays exact.

use std::{cmp::Reverse, path::Path};

use serde::{Deserialize, Serialize};
use tree_sitter::Tree;

use super::{
    Cache, Language,
    imports::{Import, imports},
    preprocessor,
    symbols::{Symbol, symbols},
};
use crate::model::{Digest, text::shortened};

/// Hosts cut a hook's text at 10,000 characters.
const MAX_BYTES: usize = 9_800;
/// A tenth of the smallest file that gets an outline unasked.
const MIN_BYTES: usize = 2_400;
/// Left for the file's name and for what a hook says around the outline.
const FRAME_BYTES: usize = 330;
const SHORT_SIGNATURE: usize = 90;
const LONG_SIGNATURE: usize = 200;
const MINIFIED_LINE_BYTES: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoOutline {
    #[error(
        "its language is not one of TypeScript, JavaScript, Python, Rust, Go, Java, C, C++, C# and Markdown"
    )]
    Language,
    #[error("it is not UTF-8 text")]
    NotText,
    #[error("it is minified")]
    Minified,
    #[error("too much of it cannot be parsed")]
    Unparsable,
    #[error("it defines no symbols")]
    NoSymbols,
}

pub struct Outline {
    pub text: String,
    /// The symbols divide the file well enough to choose ranges by.
    pub is_useful: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct FileMap {
    is_parsed: bool,
    symbols: Vec<Symbol>,
    imports: Vec<Import>,
}

pub fn outline(cache: &Cache, path: &Path, content: &[u8]) -> Result<Outline, NoOutline> {
    let language = Language::of(path).ok_or(NoOutline::Language)?;
    let text = str::from_utf8(content).ok().filter(|text| !text.contains('\0')).ok_or(NoOutline::NotText)?;
    let lines = text.lines().count();
    if language != Language::Markdown && text.len() > MINIFIED_LINE_BYTES * lines {
        return Err(NoOutline::Minified);
    }
    let key = format!("{}.{language:?}", Digest::of(content));
    let map = cache.get(&key).unwrap_or_else(|| {
        let map = FileMap::read(language, text);
        cache.put(&key, &map);
        map
    });
    if !map.is_parsed {
        return Err(NoOutline::Unparsable);
    }
    if map.symbols.is_empty() {
        return Err(NoOutline::NoSymbols);
    }
    let budget = (text.len() / 10).clamp(MIN_BYTES, MAX_BYTES) - FRAME_BYTES;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let imports = import_line(&map.imports, budget / 16);
    let body = fit(&map.symbols, budget - imports.len());
    Ok(Outline {
        text: format!("{}: {lines} lines\n{imports}{body}", shortened(&name, 60)),
        is_useful: divides(&map.symbols, lines),
    })
}

impl FileMap {
    fn read(language: Language, text: &str) -> Self {
        let blanked = matches!(language, Language::C | Language::Cpp).then(|| preprocessor::blank_out(text));
        let text = blanked.as_deref().unwrap_or(text);
        let Some(tree) = language.parse(text) else { return Self::default() };
        let symbols = symbols(language, &tree, text);
        let is_parsed = unparsed_bytes(&tree) <= text.len() / 10;
        Self { is_parsed, symbols, imports: imports(language, &tree, text) }
    }
}

/// Macros and new syntax leave small errors in sound files, so only their extent tells.
fn unparsed_bytes(tree: &Tree) -> usize {
    let (mut total, mut pending) = (0, vec![tree.root_node()]);
    while let Some(node) = pending.pop() {
        if node.is_error() {
            total += node.byte_range().len();
        } else {
            pending.extend(node.children(&mut node.walk()).filter(|child| child.has_error()));
        }
    }
    total
}

/// Not so for a script of loose statements, or a file that is nearly all one table or function.
fn divides(symbols: &[Symbol], lines: usize) -> bool {
    let covered: usize = symbols.iter().filter(|symbol| symbol.depth == 0).map(Symbol::lines).sum();
    let is_leaf = |at: usize| symbols.get(at + 1).is_none_or(|next| next.depth <= symbols[at].depth);
    let largest_leaf = (0..symbols.len()).filter(|&at| is_leaf(at)).map(|at| symbols[at].lines()).max();
    symbols.len() >= 3 && covered * 4 >= lines && largest_leaf.unwrap_or(0) * 5 <= lines * 4
}

fn import_line(imports: &[Import], width: usize) -> String {
    if imports.is_empty() {
        return String::new();
    }
    format!("imports {}\n", list(imports.iter().map(Import::specifier), width))
}

/// One symbol, or neighbours that are each too small for a line of their own.
struct Row<'a> {
    members: Vec<&'a Symbol>,
    /// How much of a lone symbol's signature to show, in place of its name.
    signature_width: Option<usize>,
}

impl Row<'_> {
    fn last_line(&self) -> usize {
        self.members.iter().map(|symbol| symbol.last_line).max().unwrap_or(0)
    }

    fn lines(&self) -> usize {
        self.last_line() + 1 - self.members[0].first_line
    }

    fn render(&self) -> String {
        let first = self.members[0];
        let label = match (self.members.len(), self.signature_width) {
            (1, Some(width)) => shortened(&first.signature, width),
            (1, None) => shortened(&first.name, 60),
            _ => list(self.members.iter().map(|symbol| symbol.name.as_str()), 90),
        };
        let range = match self.last_line() {
            last if last == first.first_line => last.to_string(),
            last => format!("{}-{last}", first.first_line),
        };
        format!("{:indent$}{range} {label}\n", "", indent = first.depth)
    }
}

fn fit(symbols: &[Symbol], budget: usize) -> String {
    let size = |rows: &[Row]| rows.iter().map(|row| row.render().len()).sum::<usize>();
    let in_full = |symbol| Row { members: vec![symbol], signature_width: Some(SHORT_SIGNATURE) };
    let mut rows: Vec<Row> = symbols.iter().map(in_full).collect();
    let (mut smallest, mut room) = (0, budget);
    while size(&rows) > room {
        // Once symbols share rows, room is left for the signatures of the largest.
        room = if smallest == 0 { budget } else { budget * 4 / 5 };
        smallest += smallest / 2 + 1;
        rows = fold(symbols, smallest);
    }
    let mut spare = budget - size(&rows);
    let mut largest_first: Vec<&mut Row> = rows.iter_mut().collect();
    largest_first.sort_by_key(|row| (row.members[0].is_value, Reverse(row.lines())));
    for width in [SHORT_SIGNATURE, LONG_SIGNATURE] {
        for row in &mut largest_first {
            let (before, narrower) = (row.render().len(), row.signature_width.replace(width));
            match (spare + before).checked_sub(row.render().len()) {
                Some(left) => spare = left,
                None => row.signature_width = narrower,
            }
        }
    }
    rows.iter().map(Row::render).collect()
}

/// Symbols of fewer than `smallest` lines lose their insides and share rows. So do short values.
fn fold(symbols: &[Symbol], smallest: usize) -> Vec<Row<'_>> {
    let bar = |symbol: &Symbol| if symbol.is_value { smallest.max(20) } else { smallest };
    let is_small = |symbol: &Symbol| symbol.lines() < bar(symbol);
    let mut rows: Vec<Row> = Vec::new();
    for symbol in symbols {
        if let Some(row) = rows.last_mut().filter(|row| is_small(row.members[0])) {
            let first = row.members[0];
            if symbol.depth > first.depth {
                continue;
            }
            let is_near = symbol.first_line < first.first_line + bar(first) * 3;
            if symbol.depth == first.depth && is_small(symbol) && is_near {
                row.members.push(symbol);
                continue;
            }
        }
        rows.push(Row { members: vec![symbol], signature_width: None });
    }
    rows
}

/// As many of the names as fit, and how many do not.
fn list<'a>(names: impl Iterator<Item = &'a str>, width: usize) -> String {
    let mut names: Vec<&str> = names.collect();
    let mut seen = rustc_hash::FxHashSet::default();
    names.retain(|name| seen.insert(*name));
    let mut text = String::new();
    for (at, name) in names.iter().enumerate() {
        let name = shortened(name, 45);
        if at > 0 && text.len() + name.len() > width {
            return format!("{text} +{} more", names.len() - at);
        }
        text += if at > 0 { ", " } else { "" };
        text += &name;
    }
    text
}
