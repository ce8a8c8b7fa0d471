//! The observer's interface on systems that have none.

use std::{
    io,
    process::{Command, ExitStatus},
};

use super::{BeforeStderr, Findings, Question, Setup};

const WHY: &str = "it needs Linux on x86-64 or arm64";

pub fn probe() -> Result<(), String> {
    Err(WHY.into())
}

pub enum Observer {}
pub enum ObservedRun {}

impl Observer {
    pub fn new(_setup: Setup, _before_stderr: Option<BeforeStderr>) -> Result<Self, String> {
        Err(WHY.into())
    }

    pub fn spawn(self, _command: Command) -> io::Result<ObservedRun> {
        match self {}
    }
}

impl ObservedRun {
    pub fn pid(&self) -> u32 {
        match *self {}
    }

    pub fn wait(&self, _answer: impl FnMut(&Question)) -> io::Result<ExitStatus> {
        match *self {}
    }

    pub fn finish(self) -> Findings {
        match self {}
    }
}

pub fn is_observed() -> bool {
    false
}

pub fn send_marker(_text: &[u8]) -> bool {
    false
}

pub fn respond_until_hangup() {}
