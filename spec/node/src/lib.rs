//! Node.js: its globals, its built-in modules, and what runs a turn of its loop.
//!
//! **Internal to `loopcheck`**: this API may change in any release.
//!
//! Each module has a folder. Most are TypeScript alone, which [`built_in`] lists. Those below have Rust too, and each
//! knows the kernel, the Web APIs and those that are listed before it.

// What all build on.
mod internal;
pub mod manual;

// The process.
mod process;

// What needs no more.
mod buffer;
mod events;
pub mod fs;
mod globals;
mod module;
mod perf_hooks;
mod timers;
mod util;
pub mod worker_threads;
mod zlib;

// The test runners, and their DOM environments.
mod simulator;
pub mod suite;

// On all.
pub mod built_in;
mod turn;

// What joins them.
pub mod profiles;
