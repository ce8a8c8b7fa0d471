//! The log and the dashboard.
