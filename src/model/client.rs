use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::{Either, select};
use futures_util::{StreamExt, stream};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Response, redirect};
use sse_stream::SseByteStream;
use tokio::runtime::Runtime;
use tokio::time::sleep;

use super::api;
use super::body::body_up_to;
use super::provider::Api;
use super::retry::{self, Retries};
use super::{ErrorClass, Model, ModelError, Progress, Reply, Request, facts};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const CANCEL_POLL: Duration = Duration::from_millis(25);
const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_STREAM_BYTES: usize = 256 << 20;

/// A connection to one model. Several threads may send through it at once.
#[derive(Debug)]
pub struct Client {
    model: Model,
    http: reqwest::Client,
    runtime: &'static Runtime,
}

/// The start of an HTTP client that talks to this address alone.
pub fn http_client(url: &reqwest::Url) -> reqwest::ClientBuilder {
    // Fails only if a provider is installed already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is small and quick to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut http = reqwest::Client::builder()
        .user_agent(concat!("ap/", env!("CARGO_PKG_VERSION")))
        // A redirect would take the conversation to a host that the user did not choose.
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT);
    if url.scheme() == "http" {
        // Loading the system's certificates would be most of a short run.
        http = http.tls_certs_only([]);
    }
    if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        let loopback = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()].map(|ip: IpAddr| (ip, 0).into());
        http = http.no_proxy().resolve_to_addrs("localhost", &loopback);
    }
    http
}

/// The work's result, or nothing as soon as `cancelled` says so.
pub(crate) async fn unless_cancelled<T>(cancelled: &dyn Fn() -> bool, work: impl Future<Output = T>) -> Option<T> {
    let watch = async {
        while !cancelled() {
            sleep(CANCEL_POLL).await;
        }
    };
    match select(pin!(watch), pin!(work)).await {
        Either::Left(_) => None,
        Either::Right((result, _)) => Some(result),
    }
}

impl Client {
    /// Asks the server about a model that is not in the table, so [`Self::model`] may know more than `model` did.
    pub fn new(mut model: Model) -> Result<Self, ModelError> {
        let failed =
            |error: &(dyn std::error::Error + 'static)| ModelError::from_transport("cannot start the client", error);
        let http = http_client(&model.url).default_headers(headers(&model)?).read_timeout(model.idle_timeout);
        let runtime = crate::runtime::shared().map_err(|error| failed(&error))?;
        let http = http.build().map_err(|error| failed(&error))?;
        if std::mem::take(&mut model.is_unknown) {
            model.learn(runtime.block_on(facts::from_server(&model, &http)));
        }
        Ok(Self { model, http, runtime })
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Streams one reply, retrying what may pass. It gives up as soon as `cancelled` says so.
    pub fn send(
        &self,
        request: &Request,
        cancelled: &dyn Fn() -> bool,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Reply, ModelError> {
        let reply = self.runtime.block_on(unless_cancelled(cancelled, self.with_retries(request, progress)));
        reply.unwrap_or_else(|| Err(ModelError::new(ErrorClass::Cancelled, "interrupted")))
    }

    async fn with_retries(
        &self,
        request: &Request<'_>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Reply, ModelError> {
        let origin = api::origin(&self.model, request);
        let body = Bytes::from(api::body(&self.model, request, &origin).to_string());
        let mut retries = Retries::new(self.model.retries);
        loop {
            let cause = match self.attempt(body.clone(), progress).await {
                Ok(reply) => return Ok(Reply { origin, cost: self.cost(&reply), ..reply }),
                Err(error) => error,
            };
            let Some(wait) = retries.wait_after(&cause) else {
                return Err(cause);
            };
            progress(Progress::Retry { cause: &cause, wait });
            sleep(wait).await;
        }
    }

    /// OpenRouter says what it charged. Another server's `cost` could be in any unit.
    fn cost(&self, reply: &Reply) -> Option<f64> {
        let charged = reply.cost.filter(|_| self.model.provider.name == "openrouter");
        charged.or_else(|| self.model.cost(reply.usage).filter(|_| reply.usage.total() > 0))
    }

    async fn attempt(&self, body: Bytes, progress: &mut dyn FnMut(Progress)) -> Result<Reply, ModelError> {
        let response = (self.http.post(self.model.url.clone()).body(body).send().await)
            .map_err(|error| ModelError::from_transport(&format!("no answer from {}", self.model.url), &error))?;
        let kind = response.headers().get(CONTENT_TYPE).map_or(&[][..], HeaderValue::as_bytes);
        if !response.status().is_success() || kind.starts_with(b"application/json") || kind.starts_with(b"text/html") {
            return Err(rejection(response).await);
        }
        let chunks = stream::try_unfold((response, 0), |(mut response, read)| async move {
            let chunk = response.chunk().await?.filter(|_| read < MAX_STREAM_BYTES);
            Ok::<_, reqwest::Error>(chunk.map(|chunk| (chunk.clone(), (response, read + chunk.len()))))
        });
        let mut events = pin!(SseByteStream::new(chunks));
        let mut decoder = api::Decoder::new(self.model.provider.api);
        while let Some(event) = events.next().await {
            let event = event.map_err(|error| ModelError::from_transport("the reply broke off", &error))?;
            if decoder.feed(&event, progress)?.is_break() {
                break;
            }
        }
        decoder.finish(self.model.max_output)
    }
}

fn headers(model: &Model) -> Result<HeaderMap, ModelError> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if model.provider.api == Api::Messages {
        headers.insert("anthropic-version", HeaderValue::from_static("2026-10-21"));
    }
    if let Some(key) = model.key() {
        let mut value = HeaderValue::try_from(format!("Bearer {key}"))
            .map_err(|_| ModelError::new(ErrorClass::Unauthorized, "the API key holds a control character"))?;
        value.set_sensitive(true);
        headers.insert(AUTHORIZATION, value);
    }
    Ok(headers)
}

async fn rejection(mut response: Response) -> ModelError {
    let (status, body) = (response.status().as_u16(), body_up_to(&mut response, MAX_ERROR_BYTES).await);
    let mut error = ModelError::from_status(status, &String::from_utf8_lossy(&body));
    if response.status().is_success() {
        error.message.insert_str(0, "expected a stream of events, but ");
    }
    retry::advised(error, status, response.headers())
}
