//! Noticing that Go's own test cache answered for a package, whose tests' inputs then went unseen.

use bstr::ByteSlice;

use crate::{model::Input, runners::tool::ResultCache};

/// `go clean -testcache` writes this file in the cache, and every `go test` looks for it.
const EXPIRY: &str = "/testexpire.txt";
/// More than any of the marks that are looked for.
const OVERLAP: usize = 16;

/// What a command's output has shown of Go's verdicts, plain or as JSON.
#[derive(Default)]
pub struct GoVerdicts {
    are_shown: bool,
    /// `(cached)` as Go writes it, and in any form, as a reporter such as gotestsum does.
    is_cached: bool,
    may_be_cached: bool,
    end: Vec<u8>,
}

impl ResultCache for GoVerdicts {
    fn read(&mut self, bytes: &[u8]) {
        let seam = [&self.end, &bytes[..bytes.len().min(OVERLAP)]].concat();
        let has =
            |marks: &[&str]| marks.iter().any(|mark| seam.contains_str(mark) || bytes.contains_str(mark));
        self.are_shown = self.are_shown || has(&["ok  \t", r"ok  \t", "?   \t"]);
        if has(&["(cached)"]) {
            self.may_be_cached = true;
            self.is_cached |= has(&["\t(cached)", r"\t(cached)"]);
        }
        let latest = if bytes.len() > OVERLAP { bytes } else { &seam };
        self.end = latest[latest.len().saturating_sub(OVERLAP)..].to_vec();
    }

    fn doubt(&self, inputs: &[Input]) -> Option<&'static str> {
        let ran_go_test = inputs.iter().any(|input| input.path.path.ends_with_str(EXPIRY));
        if self.is_cached || (ran_go_test && self.may_be_cached) {
            Some("Go's test cache answered for a package")
        } else {
            (ran_go_test && !self.are_shown)
                .then_some("Go's test cache may have answered, as its report is hidden")
        }
    }
}
