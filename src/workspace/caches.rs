//! The names that tools give to their caches.

/// Such an entry counts in no listing and no stat digest, and in the tree only if git tracks it.
pub fn is_known_cache(name: &[u8]) -> bool {
    const NAMES: &[&[u8]] = &[
        b"__pycache__",
        b".click",
        b".coverage",
        b".eslintcache",
        b".hypothesis",
        b".mypy_cache",
        b".pytest_cache",
        b".ruff_cache",
        b".vite",
        b".vite-temp",
    ];
    // pytest builds its cache under the second name and then renames it.
    NAMES.contains(&name) || name.starts_with(b"pytest-cache-files-")
}
