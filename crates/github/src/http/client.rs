//! The life of one request: wait for its turn, send it, follow redirects, and decide whether to send it again.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use async_lock::Semaphore;
use futures_util::future::LocalBoxFuture;
use swarm_model::{Span, Timestamp};

use super::endpoints::Origin;
use super::error::explanation;
use super::limits::{self, Api, Pacer};
use super::{Clock, Endpoints, Error, Fault, Method, Quota, Request, Response, Token, Transport, graphql};

const API_VERSION: &str = "2022-11-28";
const USER_AGENT: &str = concat!("swarm/", env!("CARGO_PKG_VERSION"));
/// GitHub allows 100 at once for each user, and other processes share that.
const MAX_IN_FLIGHT: usize = 16;
const MAX_REDIRECTS: usize = 5;
const MAX_RATE_LIMITS: u32 = 5;
/// GitHub serves no blob above 100 MB.
const MAX_RESPONSE_BYTES: usize = 128 << 20;
/// The waits before each resend. Most faults are a single bad connection, so the first is short.
const BACK_OFF: [Duration; 3] = [Duration::from_millis(100), Duration::from_millis(600), Duration::from_secs(2)];
const DEFAULT_LONGEST_WAIT: Duration = Duration::from_secs(125);
/// GitHub gives up on a request after 10 seconds.
const TIMEOUT: Duration = Duration::from_secs(20);

/// Whether a write may be sent again when it is not known whether GitHub acted on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resend {
    /// Doing it twice is the same as doing it once.
    Safe,
    /// Only when GitHub surely did not act: a rate limit, or no connection.
    Never,
}

/// A request as the REST and GraphQL layers describe it.
pub(super) struct Call<'a> {
    pub api: Api,
    pub method: Method,
    pub url: String,
    pub body: Option<String>,
    pub accept: &'a str,
    pub etag: Option<&'a str>,
    pub timeout: Duration,
    /// `None` for a read.
    pub write: Option<Resend>,
    /// How many comments, reviews, issues and pull requests it creates.
    pub content: usize,
}

impl Call<'_> {
    pub fn read(api: Api, method: Method, url: String) -> Self {
        let accept = "application/vnd.github+json";
        Self { api, method, url, body: None, accept, etag: None, timeout: TIMEOUT, write: None, content: 0 }
    }
}

/// What an answer means for the request.
pub(super) enum Verdict {
    Final,
    /// A passing fault on GitHub's side. It may have acted.
    Transient,
    /// GitHub did not act, and wants silence for a while.
    RateLimited,
}

type WaitListener = Box<dyn Fn(&str)>;

pub struct Client {
    endpoints: Endpoints,
    token: Token,
    transport: Box<dyn Transport>,
    clock: Box<dyn Clock>,
    pacer: RefCell<Pacer>,
    in_flight: Semaphore,
    longest_wait: Cell<Duration>,
    on_wait: Option<WaitListener>,
    /// The end of the last wait that was announced, so that tasks which wait together announce it once.
    announced_until: Cell<Duration>,
}

impl Client {
    pub fn new(endpoints: Endpoints, token: Token, transport: Box<dyn Transport>, clock: Box<dyn Clock>) -> Self {
        Self {
            endpoints,
            token,
            transport,
            clock,
            pacer: RefCell::default(),
            in_flight: Semaphore::new(MAX_IN_FLIGHT),
            longest_wait: Cell::new(DEFAULT_LONGEST_WAIT),
            on_wait: None,
            announced_until: Cell::default(),
        }
    }

    /// Has `listener` told, in a sentence, of each wait that is long enough to look like a hang.
    #[must_use]
    pub fn on_wait(self, listener: impl Fn(&str) + 'static) -> Self {
        Self { on_wait: Some(Box::new(listener)), ..self }
    }

    /// How long one request may wait for rate limits before [`Error::RateLimited`]. About two minutes unless set.
    pub fn set_longest_wait(&self, wait: Duration) {
        self.longest_wait.set(wait);
    }

    pub fn endpoints(&self) -> &Endpoints {
        &self.endpoints
    }

    /// GitHub's time at its newest answer.
    pub fn now(&self) -> Result<Timestamp, Error> {
        self.pacer.borrow().date.ok_or_else(|| Error::Unexpected("no Date header, so the time is unknown".into()))
    }

    pub fn quota(&self) -> Quota {
        self.pacer.borrow().quota
    }

    pub async fn sleep(&self, duration: Duration) {
        self.clock.sleep(duration).await;
    }

    /// Makes a call and returns a success or a 304. Boxed, so that callers' futures do not each embed a copy.
    pub(super) fn perform<'a>(&'a self, call: Call<'a>) -> LocalBoxFuture<'a, Result<Response, Error>> {
        Box::pin(async move {
            let response = self.send_until_settled(&call).await?;
            if (200..300).contains(&response.status) || (response.status == 304 && call.etag.is_some()) {
                return Ok(response);
            }
            let message = explanation(&self.token.redact(&String::from_utf8_lossy(&response.body)));
            Err(Error::from_status(&self.describe(&call), &response, message))
        })
    }

    async fn send_until_settled(&self, call: &Call<'_>) -> Result<Response, Error> {
        let repeatable = call.write != Some(Resend::Never);
        let mut back_off = BACK_OFF.into_iter();
        let mut patience = self.longest_wait.get();
        let mut rate_limits = 0;
        loop {
            let outcome = self.send_in_turn(call, &mut patience).await;
            let again = match &outcome {
                Ok(response) => match judge(call, response) {
                    Verdict::Final => false,
                    Verdict::Transient => {
                        if let Some(wait) = limits::retry_after(response) {
                            self.pacer.borrow_mut().hold_all(self.clock.elapsed() + wait);
                        }
                        repeatable
                    }
                    Verdict::RateLimited => {
                        self.pacer.borrow_mut().back_off(call.api, response, rate_limits, self.clock.elapsed());
                        rate_limits += 1;
                        if rate_limits == MAX_RATE_LIMITS {
                            return Err(self.rate_limited(call.api));
                        }
                        continue;
                    }
                },
                Err(Error::Transport { cause, .. }) => {
                    cause.fault == Fault::Unreachable || (cause.fault == Fault::Interrupted && repeatable)
                }
                Err(_) => false,
            };
            match back_off.next() {
                Some(wait) if again => self.clock.sleep(wait).await,
                _ => return outcome,
            }
        }
    }

    /// Sends once the limits allow. They are checked with a slot in hand, because one can arrive while queueing.
    async fn send_in_turn(&self, call: &Call<'_>, patience: &mut Duration) -> Result<Response, Error> {
        loop {
            let slot = self.in_flight.acquire().await;
            let now = self.clock.elapsed();
            let mut wait = self.pacer.borrow().held_for(call.api, now);
            *patience = patience.checked_sub(wait).ok_or_else(|| self.rate_limited(call.api))?;
            if wait.is_zero() && call.write.is_some() {
                wait = self.pacer.borrow_mut().admit_write(call.api, call.content, now).err().unwrap_or_default();
            }
            if wait.is_zero() {
                return self.follow_redirects(call).await;
            }
            drop(slot);
            self.announce(wait, now);
            self.clock.sleep(wait).await;
        }
    }

    async fn follow_redirects(&self, call: &Call<'_>) -> Result<Response, Error> {
        let home = Origin::of(&call.url).ok_or_else(|| Error::Setup(format!("{:?} is not a valid URL", call.url)))?;
        let mut url = call.url.clone();
        let mut at_home = true;
        for _ in 0..=MAX_REDIRECTS {
            let sent = self.transport.send(self.request(call, &url, at_home)).await;
            let response = sent.map_err(|cause| Error::Transport { request: self.describe(call), cause })?;
            if at_home {
                self.pacer.borrow_mut().observe(call.api, &response);
            }
            // The older codes turn any method into GET, which would report a write as done when it was not.
            let is_redirect = matches!((response.status, call.method), (307 | 308, _) | (301..=303, Method::Get));
            let Some(location) = response.header("location").filter(|_| is_redirect) else { return Ok(response) };
            url = match Origin::of(&url) {
                Some(current) if location.starts_with('/') => format!("{current}{location}"),
                _ => location.to_owned(),
            };
            match Origin::of(&url) {
                Some(target) if target == home => {}
                Some(target) if call.method == Method::Get && (target.secure || !home.secure) => at_home = false,
                _ => {
                    let request = self.describe(call);
                    return Err(Error::Unexpected(format!("{request} was redirected to an address that is not safe")));
                }
            }
        }
        Err(Error::Unexpected(format!("{} was redirected more than {MAX_REDIRECTS} times", self.describe(call))))
    }

    fn request(&self, call: &Call<'_>, url: &str, at_home: bool) -> Request {
        let mut headers = vec![("user-agent", USER_AGENT.to_owned()), ("accept", call.accept.to_owned())];
        if at_home {
            headers.push(("authorization", format!("Bearer {}", self.token.expose())));
            headers.push(("x-github-api-version", API_VERSION.to_owned()));
        }
        if call.body.is_some() {
            headers.push(("content-type", "application/json".to_owned()));
        }
        headers.extend(call.etag.map(|etag| ("if-none-match", etag.to_owned())));
        Request {
            method: call.method,
            url: url.to_owned(),
            headers,
            body: call.body.clone(),
            timeout: call.timeout,
            max_bytes: MAX_RESPONSE_BYTES,
        }
    }

    fn describe(&self, call: &Call<'_>) -> String {
        format!("{} {}", call.method.as_str(), call.url.strip_prefix(&self.endpoints.api).unwrap_or(&call.url))
    }

    fn rate_limited(&self, api: Api) -> Error {
        let pacer = self.pacer.borrow();
        let wait = whole_seconds(pacer.held_for(api, self.clock.elapsed()));
        Error::RateLimited { wait, reset: pacer.date.map(|date| date + wait) }
    }

    fn announce(&self, wait: Duration, now: Duration) {
        const NOTICEABLE: Duration = Duration::from_secs(3);
        if let Some(listener) = &self.on_wait
            && now + wait >= self.announced_until.get().max(now) + NOTICEABLE
        {
            self.announced_until.set(now + wait);
            listener(&format!("waiting {} for GitHub's rate limit", whole_seconds(wait)));
        }
    }
}

fn whole_seconds(duration: Duration) -> Span {
    Span(duration.as_secs() + u64::from(duration.subsec_nanos() > 0))
}

fn judge(call: &Call<'_>, response: &Response) -> Verdict {
    let limit_in_headers =
        || response.header("retry-after").is_some() || response.number("x-ratelimit-remaining") == Some(0);
    let message = || explanation(&String::from_utf8_lossy(&response.body));
    match response.status {
        200 if call.api == Api::Graphql => graphql::judge(response, call.write.is_some()),
        429 => Verdict::RateLimited,
        403 if limit_in_headers() || limits::names_a_limit(&message()) => Verdict::RateLimited,
        422 if message().contains("submitted too quickly") => Verdict::RateLimited,
        408 | 500 | 502..=504 => Verdict::Transient,
        _ => Verdict::Final,
    }
}
