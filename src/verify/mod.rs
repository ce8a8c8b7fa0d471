//! A request from start to end.
