//! A model checker for JavaScript's event loop: every order that a program can print.
