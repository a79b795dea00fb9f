//! The one HTTP client: paging, retries, rate limits and redirects over a one-method [`Transport`].
//!
//! It is single-threaded. Share one [`Client`] by reference, so that a back-off holds for every task.

mod client;
mod endpoints;
mod error;
mod graphql;
mod limits;
#[cfg(feature = "native")]
pub mod native;
mod rest;
#[cfg(test)]
mod tests;
mod transport;

pub use client::{Client, Resend};
pub use endpoints::{Endpoints, Token, encode};
pub use error::Error;
pub use graphql::{Answer, GraphqlError};
pub use limits::{Allowance, Quota};
pub use rest::Page;
pub use transport::{Clock, Fault, Method, Request, Response, Transport, TransportError};
