//! Messages: to the window, through ports, and to other loops.

pub(crate) mod manual;
pub(crate) mod ports;

pub(crate) use ports::install;
