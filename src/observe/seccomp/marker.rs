//! A marker is an `access` call on `/dev/null/click`, a newline and the marker's text. No such path can
//! exist, so the call succeeds only under Click.

pub const PREFIX: &[u8] = b"/dev/null/click\n";

/// Whether an observer is watching this process.
pub fn is_observed() -> bool {
    send_marker(b"hello")
}

/// Returns whether an observer has heard it.
pub fn send_marker(text: &[u8]) -> bool {
    rustix::fs::access([PREFIX, text].concat(), rustix::fs::Access::EXISTS).is_ok()
}
