//! Watching any command's output for a tool that answers from a cache of its own.

use super::{registry::TOOLS, tool::ResultCache};
use crate::model::Input;

pub struct ResultCaches(Vec<Box<dyn ResultCache>>);

impl Default for ResultCaches {
    fn default() -> Self {
        Self(TOOLS.iter().filter_map(|tool| tool.result_cache).map(|watch| watch()).collect())
    }
}

impl ResultCaches {
    pub fn read(&mut self, bytes: &[u8]) {
        self.0.iter_mut().for_each(|cache| cache.read(bytes));
    }

    /// Why a pass with these observed inputs must not be reused.
    pub fn doubt(&self, inputs: &[Input]) -> Option<&'static str> {
        self.0.iter().find_map(|cache| cache.doubt(inputs))
    }
}
