//! Click leaves nothing in the way of a command or of another tool.
