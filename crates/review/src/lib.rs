//! Who has reviewed what, and what follows from it. No I/O and no clock.

mod evidence;
mod profile;
mod profiles;
pub mod verdict;

pub use evidence::{Evidence, Finding, Outcome, Reviewer, gather};
pub use profiles::{PEER, PERSON, Profiles, Request};
