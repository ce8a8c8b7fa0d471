//! uv.

use crate::{
    command::strings,
    observe::Rules,
    runners::{Purpose, folders, profile::Profile, tool::Tool},
};

pub const TOOL: Tool = Tool::wrapper("uv uvx", uv);

fn uv() -> Profile {
    // It makes the environment and the lock file when they are missing or out of date.
    let scratch = [folders::set_by("UV_CACHE_DIR", ""), folders::set_by("XDG_CACHE_HOME", "uv")].concat();
    let rules = Rules { scratch, builders: strings("uv"), ..Rules::default() };
    Profile { rules, ..Profile::new("uv", Purpose::Analysis) }
}
