//! What follows from a state graph: the verdict on each claim, the findings, and what those rest on.

mod assumptions;
mod attribution;
pub mod findings;
mod monitors;
mod sight;
pub mod spelling;

pub use assumptions::{assumes_more, assumptions};
pub use attribution::{Attribution, Plainest};
pub use monitors::{Judge, Judgement, Standing, Verdict, is_endless};
pub use sight::Sight;
