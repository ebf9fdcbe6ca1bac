//! The HTML event loop as a pure state machine. Internal to loopcheck.
