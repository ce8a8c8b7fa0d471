//! Contracts and their boundary.
