//! Guarded mode: single payloads through the hook, and whole conversations on the real hosts.

mod agent;
mod approval;
mod boundary;
mod breaches;
mod fulfilment;
mod lines;
mod real_hosts;
mod staging;
mod trouble;
