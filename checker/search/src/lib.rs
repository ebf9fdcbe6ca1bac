//! Exhaustive search of a transition system. Internal to loopcheck.
