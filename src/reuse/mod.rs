//! The pure decision and the owner's policy.
