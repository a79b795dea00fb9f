//! Everything that Swarm says to GitHub.

pub mod http;
