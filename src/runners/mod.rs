//! Which commands are checks, and what Click knows about the tool behind each.
//!
//! Recognition decides only what is intercepted and which caches are excused. A wrong guess costs
//! a reuse or records a run needlessly; whether a receipt holds is for the observer to prove.
//!
//! Each folder is a tool, or what several share. A tool has one line in `registry.rs`.

mod adapter;
mod combined;
mod folders;
mod profile;
mod recognise;
mod registry;
mod result_caches;
mod routine;
mod shims;
mod tool;

mod biome;
mod cargo;
mod cmake;
mod ctest;
mod django;
mod dotnet;
mod eslint;
mod go;
mod gradle;
mod javascript;
mod jest;
mod jvm;
mod make;
mod maven;
mod mocha;
mod mypy;
mod node_test;
mod npm;
mod poetry;
mod pytest;
mod python;
mod ruff;
mod runtests;
mod tsc;
mod unittest;
mod uv;
mod vitest;

pub use adapter::{Adapter, Helpers, Launch, Orders, Project, Purpose, RunnerReport, SourceReader};
pub use recognise::{Recognition, generic, is_known_program, recognise, spellings, untouched};
pub use registry::{is_step, run_helper, source_reader, spelled_variables};
pub use result_caches::ResultCaches;
pub use routine::is_routine;
pub use shims::version_files;
