//! How large a change is, and whether a push altered it. No I/O and no clock.

mod attributes;
mod budget;
mod exclusions;
mod ladder;
mod materiality;

pub use attributes::attribute_files;
pub use budget::{Budget, Counted, Excluded, Measurement, SizeSource, Status, measure};
pub use exclusions::{Exclusion, Exclusions};
pub use ladder::{MIN_HISTORY, Rung, suggest_ladder};
pub use materiality::{Equivalent, Push};
