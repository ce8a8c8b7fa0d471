//! Without `/proc`, only its variables tell an agent's process.

use crate::model::hook::Host;

pub fn ancestors() -> impl Iterator<Item = String> {
    std::iter::empty()
}

pub fn host(_: Host) -> Option<String> {
    None
}
