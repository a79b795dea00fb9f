//! Who has reviewed what, and what follows from it. No I/O and no clock.

mod checks;
mod decide;
mod evidence;
mod legs;
mod plan;
mod profile;
mod profiles;
mod rounds;
pub mod standing;
pub mod verdict;

pub use checks::{Checks, OUR_WORKFLOWS, is_ci};
pub use decide::{Facts, IDLE, decide, heads_to_compare, red_base};
pub use evidence::{Evidence, Finding, Outcome, Reviewer, gather};
pub use legs::{PeerSeat, Wanted, standing as last_words};
pub use plan::{Gate, Plan, Step};
pub use profiles::{PEER, PERSON, Profiles, Request};
pub use rounds::{blocked_heads, rounds};
