//! unittest, as one whole command.

use std::{ffi::OsString, io};

use super::helper;
use crate::{
    observe::Rules,
    runners::{Adapter, Helpers, Launch, Purpose},
};

struct Unittest {
    shuns_helper: Option<&'static str>,
}

/// `args` follow the tool's name. The error says why the command must be left alone.
pub fn unittest(args: &[OsString], shuns_helper: Option<&'static str>) -> Result<Box<dyn Adapter>, String> {
    match args.iter().find(|word| ["-h", "--help", "--pdb"].iter().any(|flag| word == flag)) {
        Some(flag) => Err(format!("unittest {} is no plain test run", flag.display())),
        None => Ok(Box::new(Unittest { shuns_helper })),
    }
}

impl Adapter for Unittest {
    fn name(&self) -> &str {
        "unittest"
    }

    fn purpose(&self) -> Purpose {
        Purpose::Test
    }

    fn rules(&self) -> Rules {
        super::rules()
    }

    fn shuns_helper(&self) -> Option<&'static str> {
        self.shuns_helper
    }

    fn load_helper(&self, launch: &mut Launch, helpers: &dyn Helpers) -> io::Result<()> {
        helper::inject(self.name(), launch, helpers)
    }

    fn summary(&self, tail: &str) -> Option<String> {
        let (_, end) = tail.rsplit_once("\nRan ")?;
        let mut lines = end.lines().map(str::trim).filter(|line| !line.is_empty());
        let (tests, _) = lines.next()?.split_once(" in ")?;
        Some(format!("{tests}, {}", lines.next()?))
    }
}
