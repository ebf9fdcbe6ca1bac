//! The browser's APIs as effects on the event loop. Internal to loopcheck.
