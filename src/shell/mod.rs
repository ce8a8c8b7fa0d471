//! Parsing shell command lines.
