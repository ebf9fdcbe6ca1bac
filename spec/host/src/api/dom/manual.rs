//! The manual's entries for the document and the user.

use loopcheck_event_loop::manual::Entry;

pub const DOCUMENT: &[&Entry] = &[];
