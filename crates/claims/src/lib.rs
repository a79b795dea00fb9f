//! Who may work an issue, and for how long. Facts and a time go in, a plan comes out; no I/O and no clock.

pub mod approval;
pub mod handoff;
pub mod intake;
pub mod mirror;
pub mod numbers;
pub mod queue;
pub mod staleness;
pub mod transition;
