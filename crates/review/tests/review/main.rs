//! One test binary, so that the crate is linked once.

#![allow(clippy::unwrap_used)]

mod caps;
mod decide;
mod evidence;
mod facts;
mod fuzz;
mod presets;
mod verdict;
mod walk;
mod world;
