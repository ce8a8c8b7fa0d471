//! A list that is cut to its first rows.

use std::cmp::Reverse;

/// The first rows of a list, and how many follow them.
pub struct Top<T> {
    pub rows: Vec<T>,
    pub others: usize,
}

impl<T> Top<T> {
    pub fn of<I: Copy, K: Ord>(
        items: impl IntoIterator<Item = I>,
        most: usize,
        rank: impl Fn(I) -> K,
        row: impl Fn(I) -> T,
    ) -> Self {
        let mut items: Vec<_> = items.into_iter().collect();
        items.sort_by_key(|item| Reverse(rank(*item)));
        Self {
            others: items.len().saturating_sub(most),
            rows: items.into_iter().take(most).map(row).collect(),
        }
    }
}
