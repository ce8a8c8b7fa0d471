//! Bundles and git remotes.
