//! GitHub's time. Nothing here reads a clock.

use std::fmt;
use std::ops::Add;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Deserializer, Serialize, de};

/// Seconds since 1970 on GitHub's clock; RFC 3339 as text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Timestamp(pub u64);

impl Timestamp {
    /// The time since `earlier`, or zero if that is later.
    pub fn since(self, earlier: Self) -> Span {
        Span(self.0.saturating_sub(earlier.0))
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self(time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs())
    }
}

impl TryFrom<String> for Timestamp {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        humantime::parse_rfc3339(&text).map(Self::from).map_err(|error| format!("{text:?} is not a UTC time: {error}"))
    }
}

impl From<Timestamp> for String {
    fn from(time: Timestamp) -> Self {
        time.to_string()
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const END_OF_YEAR_9999: u64 = 253_402_300_799;
        humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(self.0.min(END_OF_YEAR_9999))).fmt(f)
    }
}

impl Add<Span> for Timestamp {
    type Output = Self;

    fn add(self, span: Span) -> Self {
        Self(self.0.saturating_add(span.0))
    }
}

/// A length of time in seconds; `90m` or `1h 30m` as text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(into = "String")]
pub struct Span(pub u64);

impl Span {
    pub const fn minutes(minutes: u64) -> Self {
        Self(minutes * 60)
    }

    /// Without the seconds once past a minute, for people to read.
    pub fn rounded(self) -> Self {
        if self.0 < 60 { self } else { Self(self.0 - self.0 % 60) }
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Lower case first: the parser would read `90M` as months.
        humantime::parse_duration(&text.trim().to_lowercase())
            .map(|duration| Self(duration.as_secs()))
            .map_err(|_| format!("{text:?} is not a length of time; write it like \"90m\" or \"6h\""))
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // A bare number has no unit, and serde would only say that it expected a string.
        let unquoted = |_| de::Error::custom("write a length of time in quotes and with its unit, like \"90m\"");
        String::deserialize(deserializer).map_err(unquoted)?.parse().map_err(de::Error::custom)
    }
}

impl From<Span> for String {
    fn from(span: Span) -> Self {
        span.to_string()
    }
}

impl From<Span> for Duration {
    fn from(span: Span) -> Self {
        Self::from_secs(span.0)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&humantime::format_duration((*self).into()).to_string())
    }
}
