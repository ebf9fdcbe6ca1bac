//! From a file to a program that is ready to run: its directives, and the modules that it imports.

mod assets;
mod boundary;
mod built_in;
mod bundler;
mod claim;
mod comments;
mod compile;
mod css_module;
mod directives;
mod disk;
mod files;
mod find;
mod frames;
mod html;
mod input;
mod loaded;
mod locate;
mod markdown;
mod parts;
mod program;
mod resolve;
mod source_map;
mod sources;
mod threads;
mod tsconfig;
mod vite;
mod workers;

pub use boundary::Boundary;
pub use claim::{Claim, Label, Property};
pub use directives::{Directives, QUIRKS, finding_name};
pub use files::read;
pub use input::programs;
pub use loaded::{Beginning, Loaded};
pub use parts::Part;
pub use program::Program;
