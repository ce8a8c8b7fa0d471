//! The user's home: switches, modes, the signing key and trust.
