//! Reviews in a form that Swarm owns.

pub mod event;
pub(crate) mod findings;

pub use event::{Event, TooLong, Verdict};
pub use findings::{blocks, findings};
