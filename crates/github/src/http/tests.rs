//! The client against a scripted transport, on tokio's paused clock.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use futures_util::future::{LocalBoxFuture, join, join_all};
use serde_json::{Value, json};
use swarm_model::{Span, Timestamp};
use tokio::time::Instant;

use super::*;

const TOKEN: &str = "ghp_secret0123456789";
const DATE: (&str, &str) = ("Date", "Thu, 01 Jan 1970 00:16:40 GMT");
const LATENCY: Duration = Duration::from_millis(10);

type Reply = Result<Response, TransportError>;

/// Gives its replies in order, then `{}` for ever, and keeps each request with the time at which it was sent.
#[derive(Clone)]
struct Script {
    replies: Rc<RefCell<VecDeque<Reply>>>,
    sent: Rc<RefCell<Vec<(Duration, Request)>>>,
    start: Instant,
}

impl Transport for Script {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Reply> {
        self.sent.borrow_mut().push((self.elapsed(), request));
        let next = self.replies.borrow_mut().pop_front().unwrap_or_else(|| ok("{}"));
        Box::pin(async {
            tokio::time::sleep(LATENCY).await;
            next
        })
    }
}

impl Clock for Script {
    fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    fn sleep(&self, duration: Duration) -> LocalBoxFuture<'_, ()> {
        Box::pin(tokio::time::sleep(duration))
    }
}

impl Script {
    /// The whole second in which each request was sent.
    fn seconds(&self) -> Vec<u64> {
        self.sent.borrow().iter().map(|(at, _)| at.as_secs()).collect()
    }

    fn count(&self) -> usize {
        self.sent.borrow().len()
    }

    fn urls(&self) -> Vec<String> {
        self.sent.borrow().iter().map(|(_, request)| request.url.clone()).collect()
    }

    fn carried(&self, header: &str) -> Vec<bool> {
        self.sent.borrow().iter().map(|(_, request)| request.headers.iter().any(|(name, _)| *name == header)).collect()
    }
}

fn client(replies: impl IntoIterator<Item = Reply>) -> (Client, Script) {
    let replies = Rc::new(RefCell::new(replies.into_iter().collect()));
    let script = Script { replies, sent: Rc::default(), start: Instant::now() };
    let endpoints = Endpoints::for_host("git.test");
    (Client::new(endpoints, Token::new(TOKEN).unwrap(), Box::new(script.clone()), Box::new(script.clone())), script)
}

fn reply(status: u16, headers: &[(&str, &str)], body: &str) -> Reply {
    let headers = headers.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
    Ok(Response { status, headers, body: body.into() })
}

fn ok(body: &str) -> Reply {
    reply(200, &[], body)
}

fn fault(fault: Fault) -> Reply {
    Err(TransportError::new(fault, "scripted"))
}

fn spent(status: u16, reset: &str, body: &str) -> Reply {
    let limit = ("x-ratelimit-limit", "5000");
    reply(status, &[DATE, limit, ("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", reset)], body)
}

async fn read(client: &Client) -> Result<Value, Error> {
    client.get("/x").await
}

async fn post(client: &Client, resend: Resend) -> Result<Value, Error> {
    client.write(Method::Post, "/x", &json!({}), resend).await
}

#[test]
fn one_url_or_a_host_implies_the_rest() {
    for (host, api, graphql) in [
        ("GitHub.com", "https://api.github.com", "https://api.github.com/graphql"),
        ("acme.ghe.com", "https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql"),
        ("git.test:8443", "https://git.test:8443/api/v3", "https://git.test:8443/api/graphql"),
    ] {
        let expected = Some(Endpoints { api: api.into(), graphql: graphql.into() });
        assert_eq!(Some(Endpoints::for_host(host)), expected);
        assert_eq!(Endpoints::from_urls(Some(&format!(" {api}/\r\n")), Some("")).unwrap(), expected);
        assert_eq!(Endpoints::from_urls(None, Some(graphql)).unwrap(), expected);
    }
    assert_eq!(Endpoints::from_urls(None, Some(" ")).unwrap(), None);
    for bad in ["git.test", "ftp://git.test", "https://me:hunter2@git.test", "https://git.test/?a"] {
        let message = Endpoints::from_urls(Some(bad), None).unwrap_err().to_string();
        assert!(message.starts_with("GITHUB_API_URL must be") && !message.contains("hunter2"), "{message}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_token_is_never_shown() {
    let token = Token::new(&format!("\u{feff}{TOKEN}\r\n")).unwrap();
    assert_eq!((token.expose(), format!("{token:?}").as_str()), (TOKEN, "Token(***)"));
    assert!(!Token::new(&format!("{TOKEN}\nx")).unwrap_err().to_string().contains(TOKEN));

    let (client, _) = client([reply(400, &[], &format!("bad header:\nBearer {TOKEN}"))]);
    assert_eq!(read(&client).await.unwrap_err().to_string(), "GET /x failed with HTTP 400: bad header: Bearer ***");
}

#[tokio::test(start_paused = true)]
async fn names_stay_inside_their_segment() {
    assert_eq!(encode("size:XS/é ?#%"), "size%3AXS%2F%C3%A9%20%3F%23%25");
    let (client, script) = client([]);
    assert!(matches!(client.get::<Value>("/labels/..").await, Err(Error::Setup(_))));
    assert_eq!(script.count(), 0);
}

#[tokio::test(start_paused = true)]
async fn lists_follow_links_on_the_same_server_only() {
    let link = r#"<https://git.test/1>; rel="prev", <https://git.test/api/v3/x?labels=a,b&after=c>; rel="next""#;
    let foreign = r#"<https://other.test/x>; rel="next""#;
    let (client, script) =
        client([reply(200, &[("Link", link)], "[1]"), ok("[2]"), reply(200, &[("Link", foreign)], "[1]")]);
    assert_eq!(client.get_all::<u8>("/x").await.unwrap(), [1, 2]);
    assert_eq!(
        script.urls(),
        ["https://git.test/api/v3/x?per_page=100", "https://git.test/api/v3/x?labels=a,b&after=c"]
    );
    assert!(matches!(client.get_all::<u8>("/x").await, Err(Error::Unexpected(_))));
    assert_eq!(script.count(), 3);
}

#[tokio::test(start_paused = true)]
async fn an_endless_list_is_an_error() {
    let (client, script) = client(vec![reply(200, &[("link", "<https://git.test/x>; rel=\"next\"")], "[1]"); 200]);
    assert!(client.get_all::<u8>("/x").await.unwrap_err().to_string().contains("more than 100 pages"));
    assert_eq!(script.count(), 100);
}

#[tokio::test(start_paused = true)]
async fn only_a_404_is_absence() {
    let (client, _) = client([reply(404, &[], ""), reply(403, &[], ""), ok("<html>"), ok("")]);
    assert_eq!(client.get_optional::<Value>("/x").await.unwrap(), None);
    assert_eq!(client.get_optional::<Value>("/x").await.unwrap_err().status(), Some(403));
    assert!(matches!(client.get_optional::<Value>("/x").await, Err(Error::Unexpected(_))));
    assert!(matches!(client.get_optional::<Value>("/x").await, Err(Error::Unexpected(_))));
}

#[tokio::test(start_paused = true)]
async fn an_unchanged_resource_keeps_its_etag() {
    let (client, script) = client([reply(200, &[("etag", "W/\"a\"")], "1"), reply(304, &[], "")]);
    let mut etag = None;
    assert_eq!(client.get_if_changed::<u8>("/x", &mut etag).await.unwrap(), Some(1));
    assert_eq!(client.get_if_changed::<u8>("/x", &mut etag).await.unwrap(), None);
    assert_eq!((etag.as_deref(), script.carried("if-none-match")), (Some("W/\"a\""), vec![false, true]));
}

#[tokio::test(start_paused = true)]
async fn passing_faults_are_retried_a_bounded_number_of_times() {
    let (recovers, script) = client([reply(502, &[], ""), fault(Fault::Interrupted), fault(Fault::Unreachable)]);
    assert!(read(&recovers).await.is_ok());
    assert_eq!(script.count(), 4);

    let (gives_up, script) = client(vec![reply(503, &[], ""); 9]);
    assert_eq!((read(&gives_up).await.unwrap_err().status(), script.count()), (Some(503), 4));

    let (untrusted, script) = client([fault(Fault::Certificate)]);
    assert!(read(&untrusted).await.unwrap_err().hint().unwrap().contains("SSL_CERT_FILE"));
    assert_eq!(script.count(), 1);
}

#[tokio::test(start_paused = true)]
async fn an_unrepeatable_write_is_resent_only_when_github_did_not_act() {
    for (first, resend, requests) in [
        (reply(502, &[], ""), Resend::Never, 1),
        (fault(Fault::Interrupted), Resend::Never, 1),
        (fault(Fault::Unreachable), Resend::Never, 2),
        (reply(429, &[("retry-after", "1")], ""), Resend::Never, 2),
        (reply(502, &[], ""), Resend::Safe, 2),
    ] {
        let (client, script) = client([first, reply(204, &[], "")]);
        assert_eq!(post(&client, resend).await.ok(), (requests == 2).then_some(Value::Null));
        assert_eq!(script.count(), requests);
    }
}

#[tokio::test(start_paused = true)]
async fn retry_after_silences_every_task_and_is_announced_once() {
    let (client, script) =
        client([reply(429, &[("retry-after", "60")], ""), ok(r#"{"data":{}}"#), ok(r#"{"data":{}}"#)]);
    let notes = Rc::new(RefCell::new(Vec::new()));
    let client = client.on_wait({
        let notes = Rc::clone(&notes);
        move |note| notes.borrow_mut().push(note.to_owned())
    });
    let latecomer = async {
        client.sleep(Duration::from_secs(5)).await;
        client.query("{a}", Value::Null).await
    };
    let (first, second) = join(read(&client), latecomer).await;
    assert!(first.is_ok() && second.is_ok());
    assert_eq!(script.seconds(), [0, 60, 60]);
    assert_eq!(*notes.borrow(), ["waiting 1m for GitHub's rate limit"]);
}

#[tokio::test(start_paused = true)]
async fn a_secondary_limit_with_no_header_waits_a_minute_and_then_spaces_writes() {
    let (client, script) = client([reply(403, &[], r#"{"message":"You have exceeded a secondary rate limit"}"#)]);
    for _ in 0..3 {
        post(&client, Resend::Never).await.unwrap();
    }
    assert_eq!(script.seconds(), [0, 60, 61, 62]);
}

#[tokio::test(start_paused = true)]
async fn a_distant_reset_fails_at_once_and_leaves_the_other_api_alone() {
    let (client, script) = client([spent(403, "2800", ""), ok(r#"{"data":{}}"#)]);
    let error = read(&client).await.unwrap_err();
    assert!(matches!(error, Error::RateLimited { wait: Span(1801), .. }), "{error}");
    assert_eq!(error.hint().unwrap(), "try again after 1970-01-01T00:46:41Z");
    assert_eq!(client.quota().rest, Some(Allowance { remaining: 0, limit: 5000, reset: Timestamp(2800) }));
    assert!(read(&client).await.is_err());
    client.query("{a}", Value::Null).await.unwrap();

    client.set_longest_wait(Duration::from_secs(3600));
    read(&client).await.unwrap();
    assert_eq!(script.seconds(), [0, 0, 1801]);
}

#[tokio::test(start_paused = true)]
async fn a_limit_that_never_lifts_ends_in_an_error() {
    let (client, script) = client(vec![reply(429, &[("retry-after", "0")], ""); 50]);
    assert!(matches!(read(&client).await, Err(Error::RateLimited { .. })));
    assert_eq!(script.count(), 5);
}

#[tokio::test(start_paused = true)]
async fn a_rate_limit_inside_a_200_is_waited_out() {
    for kind in ["RATE_LIMIT", "RATE_LIMITED"] {
        let body = json!({ "errors": [{ "type": kind, "message": "spent" }] }).to_string();
        let (client, script) = client([spent(200, "1030", &body), ok(r#"{"data":{"a":1}}"#)]);
        let answer = client.mutate("mutation{a}", Value::Null, Resend::Never).await.unwrap();
        assert_eq!((answer.complete().unwrap(), script.seconds()), (json!({ "a": 1 }), vec![0, 31]));
    }
}

#[tokio::test(start_paused = true)]
async fn an_opaque_error_is_retried_for_a_query_but_not_for_a_mutation() {
    let opaque = || ok(r#"{"data":{"a":null},"errors":[{"message":"Something went wrong"}]}"#);
    let (client, script) = client([opaque(), opaque(), ok(r#"{"data":{"a":1}}"#)]);
    assert_eq!(client.mutate("mutation{a}", Value::Null, Resend::Safe).await.unwrap().errors[0].kind, None);
    assert!(client.query("{a}", Value::Null).await.unwrap().errors.is_empty());
    assert_eq!(script.count(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_partial_answer_keeps_its_data_and_is_not_complete() {
    let (client, _) =
        client([ok(r#"{"data":{"a":[1,null]},"errors":[{"type":"FORBIDDEN","message":"no","path":["a",1]}]}"#)]);
    let answer = client.query("{a}", Value::Null).await.unwrap();
    assert_eq!((&answer.data["a"][0], &answer.errors[0].path), (&json!(1), &vec!["a".to_owned(), "1".to_owned()]));
    assert!(answer.complete().unwrap_err().is_forbidden());
    assert!(matches!(client.query("{a}", Value::Null).await, Err(Error::Unexpected(_))));
}

#[tokio::test(start_paused = true)]
async fn the_token_follows_a_redirect_only_within_its_origin() {
    let to = |location| reply(302, &[("location", location)], "");
    let (client, script) =
        client([to("/moved"), to("https://git.test:444/blob"), to("https://git.test/back"), ok("log")]);
    assert_eq!(client.get_bytes("/x", "*/*").await.unwrap(), b"log");
    assert_eq!(script.carried("authorization"), [true, true, false, false]);
}

#[tokio::test(start_paused = true)]
async fn unsafe_redirects_are_not_followed() {
    for location in ["http://git.test/x", "https://git.test@other.test/x", "file:///x"] {
        let (client, script) = client([reply(302, &[("location", location)], "")]);
        assert!(matches!(read(&client).await, Err(Error::Unexpected(_))), "{location}");
        assert_eq!(script.count(), 1);
    }
    for (status, location, followed) in [(307, "/y", true), (301, "/y", false), (307, "https://other.test/", false)] {
        let (client, script) = client([reply(status, &[("location", location)], "")]);
        assert_eq!((post(&client, Resend::Never).await.is_ok(), script.count()), (followed, 1 + usize::from(followed)));
    }
    let (client, script) = client(vec![reply(301, &[("location", "/x")], ""); 50]);
    assert_eq!((read(&client).await.is_err(), script.count()), (true, 6));
}

#[tokio::test(start_paused = true)]
async fn reads_run_together_up_to_a_bound() {
    let (client, script) = client([]);
    join_all((0..40).map(|_| read(&client))).await;
    assert_eq!((script.sent.borrow().iter().filter(|(at, _)| *at < LATENCY).count(), script.count()), (16, 40));
}

#[tokio::test(start_paused = true)]
async fn writes_are_unspaced_until_the_minute_is_full() {
    for (path, expected) in [("/issues/1/comments", [80, 80, 10]), ("/git/commits", [150, 20, 0])] {
        let (client, script) = client([]);
        join_all((0..170).map(|_| client.write::<Value>(Method::Post, path, &Value::Null, Resend::Safe))).await;
        let sent_at = |second| script.seconds().into_iter().filter(|&at| at == second).count();
        assert_eq!([sent_at(0), sent_at(61), sent_at(122)], expected);
    }
}

#[tokio::test(start_paused = true)]
async fn the_time_is_the_newest_date_header() {
    let (client, _) = client([reply(200, &[DATE], "1"), reply(200, &[("date", "Thu, 01 Jan 1970 00:00:01 GMT")], "1")]);
    assert!(client.now().is_err());
    read(&client).await.unwrap();
    read(&client).await.unwrap();
    assert_eq!(client.now().unwrap(), Timestamp(1000));
}

#[tokio::test(start_paused = true)]
async fn refusals_come_with_a_next_step() {
    for (refusal, step) in [
        (reply(401, &[], ""), "expired"),
        (reply(403, &[("x-accepted-github-permissions", "pull_requests=write")], ""), "`pull-requests: write`"),
        (reply(403, &[("x-github-sso", "required; url=https://git.test/sso")], ""), "single sign-on"),
        (reply(404, &[], ""), "has access"),
    ] {
        let (client, script) = client([refusal]);
        let hint = read(&client).await.unwrap_err().hint().unwrap();
        assert!(hint.contains(step) && script.count() == 1, "{hint}");
    }
}
