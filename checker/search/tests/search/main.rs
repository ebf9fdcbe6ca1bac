//! The search through its public interface: small systems with known answers, large ones, and
//! random ones against brute force.

mod brute_force;
mod exploring;
mod fairness;
mod hunting;
mod mending;
mod monitors;
mod outcomes;
mod random;
mod scale;
mod table;
