//! The manual's entries for loading a page.

use loopcheck_event_loop::manual::Entry;

pub const LOADING: &[&Entry] = &[];
