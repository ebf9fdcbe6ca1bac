//! Several windows: a page that is open twice, and pages in frames.

mod frames;
mod tabs;

use crate::support::{Ran, gist};

/// Neither the reductions nor the transition cache may change a report.
#[track_caller]
fn is_the_same_in_each_search(check: impl Fn(&[&str]) -> Ran) {
    let plain = gist(&check(&["--no-reduce"]));
    assert_eq!(gist(&check(&[])), plain);
    assert_eq!(gist(&check(&["--cache", "always"])), plain);
}
