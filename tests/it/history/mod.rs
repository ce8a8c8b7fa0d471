//! `log`, `show`, the dashboard, modes and settings.

mod browser;
mod dashboard;
mod home;
mod log;
mod page;
mod past;
mod savings;
mod settings;
mod show;
mod suites;
