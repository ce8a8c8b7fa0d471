//! The pinned tools that `tests/run` installs.
