//! Objects, refs and the log.
