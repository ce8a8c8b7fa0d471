//! The plugin, the hook and interception.
