//! Symbols and imports of source files.
