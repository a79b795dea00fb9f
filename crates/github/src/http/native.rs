//! The transport and clock of the command line: reqwest and rustls on a single-threaded tokio runtime.

use std::cell::OnceCell;
use std::error::Error as StdError;
use std::time::Duration;
use std::{env, fs, io, iter};

use futures_util::future::LocalBoxFuture;
use reqwest::{Certificate, ClientBuilder, redirect};
use tokio::time::Instant;

use super::{Client, Clock, Endpoints, Fault, Method, Request, Response, Token, Transport, TransportError};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A client for use inside [`block_on`].
pub fn client(endpoints: Endpoints, token: Token) -> Client {
    Client::new(endpoints, token, Box::<NativeTransport>::default(), Box::<NativeClock>::default())
}

/// Runs `future` on the calling thread.
pub fn block_on<T>(future: impl Future<Output = T>) -> io::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let output = runtime.block_on(future);
    // Dropping the runtime would wait for a name look-up that has already timed out.
    runtime.shutdown_background();
    Ok(output)
}

pub struct NativeClock(Instant);

impl Default for NativeClock {
    fn default() -> Self {
        Self(Instant::now())
    }
}

impl Clock for NativeClock {
    fn elapsed(&self) -> Duration {
        self.0.elapsed()
    }

    fn sleep(&self, duration: Duration) -> LocalBoxFuture<'_, ()> {
        Box::pin(tokio::time::sleep(duration))
    }
}

/// Each pool is built at its first request, because loading the system's certificates takes longer than start-up.
#[derive(Default)]
pub struct NativeTransport {
    http: OnceCell<Result<reqwest::Client, TransportError>>,
    https: OnceCell<Result<reqwest::Client, TransportError>>,
}

impl Transport for NativeTransport {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        Box::pin(async move {
            let pool = if request.url.starts_with("http://") {
                self.http.get_or_init(|| build(builder().tls_certs_only([])))
            } else {
                self.https.get_or_init(|| build(builder().tls_certs_merge(extra_roots()?)))
            };
            exchange(pool.as_ref().map_err(Clone::clone)?, request).await
        })
    }
}

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster than aws-lc")]
fn builder() -> ClientBuilder {
    // This fails only when a provider is already installed, which serves as well.
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().redirect(redirect::Policy::none()).connect_timeout(CONNECT_TIMEOUT)
}

fn build(builder: ClientBuilder) -> Result<reqwest::Client, TransportError> {
    builder.build().map_err(classify)
}

/// The authorities in `SSL_CERT_FILE`, which the verifiers of macOS and Windows do not read themselves.
fn extra_roots() -> Result<Vec<Certificate>, TransportError> {
    let Some(path) = env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) else { return Ok(Vec::new()) };
    let unusable = |cause: &dyn StdError| {
        TransportError::new(Fault::Setup, format!("cannot read SSL_CERT_FILE ({}): {cause}", path.display()))
    };
    Certificate::from_pem_bundle(&fs::read(&path).map_err(|error| unusable(&error))?).map_err(|error| unusable(&error))
}

async fn exchange(pool: &reqwest::Client, request: Request) -> Result<Response, TransportError> {
    let method = match request.method {
        Method::Get => reqwest::Method::GET,
        Method::Post => reqwest::Method::POST,
        Method::Put => reqwest::Method::PUT,
        Method::Patch => reqwest::Method::PATCH,
        Method::Delete => reqwest::Method::DELETE,
    };
    let mut outgoing = pool.request(method, &request.url).timeout(request.timeout);
    for (name, value) in request.headers {
        outgoing = outgoing.header(name, value);
    }
    if let Some(body) = request.body {
        outgoing = outgoing.body(body);
    }
    let mut incoming = outgoing.send().await.map_err(classify)?;
    let mut body = Vec::new();
    while let Some(chunk) = incoming.chunk().await.map_err(classify)? {
        if body.len() + chunk.len() > request.max_bytes {
            let message = format!("the body is larger than {} MiB", request.max_bytes >> 20);
            return Err(TransportError::new(Fault::TooLarge, message));
        }
        body.extend_from_slice(&chunk);
    }
    let headers = incoming.headers().iter();
    let headers = headers.map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
    Ok(Response { status: incoming.status().as_u16(), headers: headers.collect(), body })
}

fn classify(error: reqwest::Error) -> TransportError {
    // A redirect's URL can hold a signature.
    let error = error.without_url();
    let causes = || iter::successors(Some(&error as &(dyn StdError + 'static)), |&cause| beneath(cause));
    let fault = if causes().any(|cause| matches!(cause.downcast_ref(), Some(rustls::Error::InvalidCertificate(_)))) {
        Fault::Certificate
    } else if error.is_builder() {
        Fault::Setup
    } else if error.is_connect() {
        Fault::Unreachable
    } else {
        Fault::Interrupted
    };
    TransportError::new(fault, causes().last().unwrap_or(&error).to_string())
}

/// The next cause down. `io::Error::source` skips the error that it wraps, which is where rustls's is.
fn beneath<'a>(error: &'a (dyn StdError + 'static)) -> Option<&'a (dyn StdError + 'static)> {
    match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
        Some(wrapped) => Some(wrapped),
        None => error.source(),
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::thread;

    use super::*;

    /// The fault from a server that writes `reply` and then holds the connection open.
    fn fault_from(reply: &'static str, timeout: Duration) -> Fault {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        thread::spawn(move || {
            let (stream, _) = listener.accept()?;
            let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
            lines.find(String::is_empty);
            (&stream).write_all(reply.as_bytes())?;
            io::Result::Ok(lines.count())
        });
        let request = Request { method: Method::Get, url, headers: Vec::new(), body: None, timeout, max_bytes: 4 };
        let pool = build(builder().tls_certs_only([]).no_proxy()).unwrap();
        block_on(exchange(&pool, request)).unwrap().unwrap_err().fault
    }

    #[test]
    fn an_exchange_is_bounded_in_time_and_size() {
        let stalls = "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n[";
        assert_eq!(fault_from(stalls, Duration::from_millis(200)), Fault::Interrupted);
        let too_long = "HTTP/1.1 200 OK\r\ncontent-length: 5\r\n\r\n[1,2]";
        assert_eq!(fault_from(too_long, Duration::from_secs(30)), Fault::TooLarge);
    }
}
