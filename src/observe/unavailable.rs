//! The observer's interface on systems that have none.

use std::{
    io,
    path::{Path, PathBuf},
    process::{Command, ExitStatus},
};

use super::{BeforeStderr, Findings, Setup, Shares};
use crate::model::StoredPath;

const WHY: &str = "it needs Linux on x86-64 or arm64";

pub fn probe() -> Result<(), String> {
    Err(WHY.into())
}

pub enum Observer {}
pub enum ObservedRun {}
pub enum Question {}

impl Question {
    pub fn runner(&self) -> u32 {
        match *self {}
    }

    pub fn observer_delay(&self) -> std::time::Duration {
        match *self {}
    }

    pub fn folder(&self) -> io::Result<PathBuf> {
        match *self {}
    }

    pub fn forget(&self, _segments: &[u32]) {
        match *self {}
    }

    pub fn file(&self) -> &Path {
        match *self {}
    }

    pub fn imported(&self) -> Vec<PathBuf> {
        match *self {}
    }

    pub fn shares(&self, _is_source: impl Fn(&[u8]) -> bool) -> Shares {
        match *self {}
    }

    pub fn seen_by(&self, _segment: u32, _files: &[PathBuf]) -> Vec<bool> {
        match *self {}
    }

    pub fn left_by(&self, _segment: u32) -> Vec<StoredPath> {
        match *self {}
    }

    pub fn crossed(&self, _first: u32) -> Vec<u32> {
        match *self {}
    }

    pub fn made_by(&self, _segments: &[u32]) -> (Vec<PathBuf>, bool) {
        match *self {}
    }
}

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
