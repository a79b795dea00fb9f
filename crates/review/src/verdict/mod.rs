//! Reviews in a form that Swarm owns.

pub mod event;
pub(crate) mod findings;
mod posted;
pub mod record;

pub use event::{Event, TooLong, Verdict};
pub use findings::{blocks, findings};
pub use posted::{Posted, posted};
pub use record::{Content, ReviewRecord};
