//! Telling the errors that an edit made from those that it only moved.

use std::{collections::BTreeMap, sync::LazyLock};

use bstr::ByteSlice;
use regex::Regex;

use super::Problem;
use crate::model::Digest;

/// An error, with what is needed to know it again after the lines around it have changed.
#[derive(Clone, Debug)]
pub struct Placed {
    problem: Problem,
    /// Of its line's text, without the indent.
    source: Digest,
    lines_below: usize,
}

type Likeness<'a> = &'a dyn Fn(&Placed, &Placed) -> bool;

/// Takes a file's text and its errors.
pub fn place(text: &[u8], problems: Vec<Problem>) -> Vec<Placed> {
    let lines: Vec<&[u8]> = text.lines().collect();
    let place = |problem: Problem| {
        let source = lines.get(problem.line.saturating_sub(1)).copied().unwrap_or_default().trim_ascii();
        Placed { source: Digest::of(source), lines_below: lines.len().saturating_sub(problem.line), problem }
    };
    problems.into_iter().map(place).collect()
}

/// The errors of `after` that no error of `before` accounts for. Each old one accounts for one.
/// `is_gone` says whether a file has been moved or deleted.
pub fn new_errors<'a>(
    before: impl Iterator<Item = &'a Placed>,
    after: impl Iterator<Item = &'a Placed>,
    is_gone: impl Fn(&str) -> bool,
) -> Vec<Problem> {
    let mut old: BTreeMap<_, Vec<&Placed>> = BTreeMap::new();
    for error in before {
        old.entry(wording(&error.problem)).or_default().push(error);
    }
    let same_file = |a: &Placed, b: &Placed| a.problem.file == b.problem.file;
    let same_text = |a: &Placed, b: &Placed| a.source == b.source;
    // One edit leaves a line as far from the file's top, or from its end, as it was.
    let same_place =
        |a: &Placed, b: &Placed| a.problem.line == b.problem.line || a.lines_below == b.lines_below;
    let between =
        |a: &Placed, b: &Placed| (a.problem.line < b.problem.line) == (a.lines_below < b.lines_below);
    let likeness: [Likeness; 4] = [
        &|a, b| same_file(a, b) && same_text(a, b) && same_place(a, b),
        &|a, b| same_file(a, b) && same_text(a, b),
        // The edit changed the very line, and left its error.
        &|a, b| same_file(a, b) && (same_place(a, b) || between(a, b)),
        &|a, b| same_text(a, b) && is_gone(&a.problem.file),
    ];
    let mut unmatched: Vec<_> = after.map(|error| (wording(&error.problem), error)).collect();
    for is_alike in likeness {
        unmatched.retain(|(wording, error)| {
            let Some(candidates) = old.get_mut(wording) else { return true };
            let found = candidates.iter().position(|candidate| is_alike(candidate, error));
            found.map(|at| candidates.remove(at)).is_none()
        });
    }
    unmatched.into_iter().map(|(_, error)| error.problem.clone()).collect()
}

/// Some messages cite other lines, or count them.
fn wording(problem: &Problem) -> (&str, String) {
    static POSITION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:line|column) [0-9]+|lines \([0-9]+\)").expect("the pattern is valid")
    });
    (&problem.code, POSITION.replace_all(&problem.message, "").into_owned())
}
