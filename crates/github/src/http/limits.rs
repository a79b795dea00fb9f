//! GitHub's rate limits: recognising them in an answer, and pacing requests to stay inside them.

use std::collections::VecDeque;
use std::time::Duration;

use serde::Serialize;
use swarm_model::Timestamp;

use super::Response;

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);
/// GitHub's limit on new comments, reviews, issues and pull requests.
const CONTENT_PER_MINUTE: usize = 80;
/// By [`Api`]. A write is 5 of a minute's 900 REST or 2,000 GraphQL points, and reads need some too.
const WRITES_PER_MINUTE: [usize; 2] = [150, 320];
/// Bounds a wait read from a header, so that arithmetic on it cannot overflow.
const LONGEST_HOLD: Duration = Duration::from_secs(24 * 60 * 60);

/// The two APIs, whose hourly budgets are separate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Api {
    Rest,
    Graphql,
}

/// One hourly budget, as the latest answer gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Allowance {
    pub remaining: u64,
    pub limit: u64,
    pub reset: Timestamp,
}

/// `None` until that API has answered, and on a server without rate limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Quota {
    pub rest: Option<Allowance>,
    pub graphql: Option<Allowance>,
}

/// Whether a message announces a secondary limit. Nothing else tells some of those from a refusal.
pub(super) fn names_a_limit(message: &str) -> bool {
    let message = message.to_ascii_lowercase();
    ["rate limit", "abuse detection", "submitted too quickly"].iter().any(|phrase| message.contains(phrase))
}

/// What the answers so far say about when the next request may go. Times are [`super::Clock::elapsed`].
#[derive(Default)]
pub(super) struct Pacer {
    pub quota: Quota,
    /// The newest `Date` header.
    pub date: Option<Timestamp>,
    held_until: [Duration; 2],
    recent_writes: [Window; 2],
    recent_content: Window,
    last_write: Option<Duration>,
    /// Set by a secondary limit, after which GitHub asks for a second between writes.
    spaced_until: Duration,
}

/// The times of the last minute's requests of one kind.
#[derive(Default)]
struct Window(VecDeque<Duration>);

impl Window {
    /// When `count` more fit under `limit`.
    fn room_at(&mut self, count: usize, limit: usize, now: Duration) -> Duration {
        // The extra second allows for requests that arrive closer together than they left.
        const LENGTH: Duration = MINUTE.saturating_add(SECOND);
        self.0.retain(|&sent| sent + LENGTH > now);
        let last_to_leave = (self.0.len() + count).checked_sub(limit + 1).and_then(|index| self.0.get(index));
        last_to_leave.map_or(now, |&sent| sent + LENGTH)
    }
}

impl Pacer {
    pub fn observe(&mut self, api: Api, response: &Response) {
        self.date = self.date.max(date(response));
        let [remaining, limit, reset] =
            ["x-ratelimit-remaining", "x-ratelimit-limit", "x-ratelimit-reset"].map(|name| response.number(name));
        if let (Some(remaining), Some(limit), Some(reset)) = (remaining, limit, reset) {
            let allowance = Some(Allowance { remaining, limit, reset: Timestamp(reset) });
            match api {
                Api::Rest => self.quota.rest = allowance,
                Api::Graphql => self.quota.graphql = allowance,
            }
        }
    }

    /// Holds requests back after a rate-limited answer. `earlier` counts the limits that this request has already met.
    pub fn back_off(&mut self, api: Api, response: &Response, earlier: u32, now: Duration) {
        match (retry_after(response), self.until_reset(response)) {
            (None, Some(wait)) => self.hold(api, now + wait),
            (asked, _) => {
                let until = now + asked.unwrap_or(MINUTE * 2u32.pow(earlier));
                self.hold_all(until);
                self.spaced_until = self.spaced_until.max(until + MINUTE);
            }
        }
    }

    pub fn hold_all(&mut self, until: Duration) {
        self.hold(Api::Rest, until);
        self.hold(Api::Graphql, until);
    }

    fn hold(&mut self, api: Api, until: Duration) {
        let held = &mut self.held_until[api as usize];
        *held = until.max(*held);
    }

    /// How long GitHub still wants silence on `api`.
    pub fn held_for(&self, api: Api, now: Duration) -> Duration {
        self.held_until[api as usize].saturating_sub(now)
    }

    /// Counts a write made now that creates `content` things, or says how long it has to wait.
    pub fn admit_write(&mut self, api: Api, content: usize, now: Duration) -> Result<(), Duration> {
        let writes = &mut self.recent_writes[api as usize];
        let spaced = self.last_write.filter(|_| now < self.spaced_until).map_or(now, |last| last + SECOND);
        let earliest = spaced
            .max(writes.room_at(1, WRITES_PER_MINUTE[api as usize], now))
            .max(self.recent_content.room_at(content, CONTENT_PER_MINUTE, now));
        if earliest > now {
            return Err(earliest - now);
        }
        writes.0.push_back(now);
        self.recent_content.0.extend(std::iter::repeat_n(now, content));
        self.last_write = Some(now);
        Ok(())
    }

    /// The wait for a spent hourly budget, measured on GitHub's clock alone.
    fn until_reset(&self, response: &Response) -> Option<Duration> {
        if response.number("x-ratelimit-remaining")? > 0 {
            return None;
        }
        let reset = Timestamp(response.number("x-ratelimit-reset")?);
        Some(Duration::from(reset.since(date(response).or(self.date)?)).min(LONGEST_HOLD) + SECOND)
    }
}

/// The `retry-after` header, in either of its forms.
pub(super) fn retry_after(response: &Response) -> Option<Duration> {
    let wait = match response.number("retry-after") {
        Some(seconds) => Duration::from_secs(seconds),
        None => http_time(response.header("retry-after")?)?.since(date(response)?).into(),
    };
    Some(wait.min(LONGEST_HOLD))
}

fn date(response: &Response) -> Option<Timestamp> {
    http_time(response.header("date")?)
}

fn http_time(text: &str) -> Option<Timestamp> {
    httpdate::parse_http_date(text).ok().map(Timestamp::from)
}
