//! Serves a project's web pages on loopback, and reloads them when their files change.

mod site;

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::header::{CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE, HOST, LOCATION, X_CONTENT_TYPE_OPTIONS};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::task::{JoinHandle, JoinSet};
use tokio_util::io::ReaderStream;

use site::{ServedSite, WebResource};

const RELOAD: &str = include_str!("reload.js");
/// How long to wait after a connection could not be accepted, as when no file descriptor is free.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

#[derive(Debug, thiserror::Error)]
pub enum PreviewError {
    #[error("cannot preview {}: {why}", path.display())]
    Unfit { path: PathBuf, why: &'static str },
    #[error("cannot listen on port {port}: {cause}")]
    Listen { port: u16, cause: io::Error },
}

/// A running server, which stops when this is dropped.
pub struct Preview {
    server: JoinHandle<()>,
    site: Arc<ServedSite>,
    port: u16,
}

impl Preview {
    /// Port 0 is any free one.
    pub fn start(root: &Path, port: u16) -> Result<Self, PreviewError> {
        Self::listen(root, port).map_err(|cause| PreviewError::Listen { port, cause })
    }

    fn listen(root: &Path, port: u16) -> io::Result<Self> {
        let runtime = crate::runtime::always_running()?;
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let site = Arc::new(ServedSite::new(root));
        let _entered = runtime.enter();
        let server = runtime.spawn(accept(TcpListener::from_std(listener)?, site.clone()));
        Ok(Self { server, site, port })
    }

    /// The address of a page, given by its path from the root or an absolute one.
    pub fn open(&self, page: &Path) -> Result<String, PreviewError> {
        let path = self.site.open(page).map_err(|why| PreviewError::Unfit { path: page.into(), why })?;
        Ok(format!("http://127.0.0.1:{}/{path}", self.port))
    }
}

impl Drop for Preview {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn accept(listener: TcpListener, site: Arc<ServedSite>) {
    // In a set, so that they end with the server.
    let mut connections = JoinSet::new();
    loop {
        while connections.try_join_next().is_some() {}
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let site = site.clone();
        let service = service_fn(move |request| {
            let site = site.clone();
            // Reading and masking a large file must not hold up the others.
            tokio::task::spawn_blocking(move || answer(&request, &site))
        });
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

fn answer(request: &Request<Incoming>, site: &ServedSite) -> Response<BoxBody<Bytes, io::Error>> {
    let plain = |text: String| WebResource::Text { media_type: "text/plain".into(), text };
    let (status, resource) = match request.uri().path() {
        _ if !is_for_us(request) => {
            (StatusCode::FORBIDDEN, plain("This server answers only as localhost or 127.0.0.1.\n".into()))
        }
        _ if !matches!(*request.method(), Method::GET | Method::HEAD) => {
            (StatusCode::METHOD_NOT_ALLOWED, plain("This server only serves files.\n".into()))
        }
        "/.ap/version" => (StatusCode::OK, plain(site.version().to_string())),
        "/.ap/reload.js" => {
            (StatusCode::OK, WebResource::Text { media_type: "text/javascript".into(), text: RELOAD.into() })
        }
        path => match site.serve(path) {
            Ok(resource) => (StatusCode::OK, resource),
            Err(why) => (StatusCode::NOT_FOUND, plain(format!("Not served: {why}.\n"))),
        },
    };
    response(status, resource)
}

fn response(status: StatusCode, resource: WebResource) -> Response<BoxBody<Bytes, io::Error>> {
    let head = Response::builder()
        .status(status)
        .header(CACHE_CONTROL, "no-store")
        .header(X_CONTENT_TYPE_OPTIONS, "nosniff")
        .header("cross-origin-resource-policy", "same-origin");
    let whole = |text: String| Full::from(text).map_err(|never: Infallible| match never {}).boxed();
    let response = match resource {
        WebResource::Redirect(path) => head.status(StatusCode::FOUND).header(LOCATION, path).body(whole(String::new())),
        WebResource::Text { media_type, text } => {
            head.header(CONTENT_TYPE, format!("{media_type}; charset=utf-8")).body(whole(text))
        }
        WebResource::Binary { media_type, file, length } => {
            let frames = ReaderStream::new(tokio::fs::File::from_std(file)).map_ok(Frame::data);
            head.header(CONTENT_TYPE, media_type).header(CONTENT_LENGTH, length).body(StreamBody::new(frames).boxed())
        }
    };
    response.expect("our headers are ASCII")
}

/// Any site can make its own name lead to loopback, but cannot make the browser send ours.
fn is_for_us(request: &Request<Incoming>) -> bool {
    let host = request.headers().get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
    let (name, port) = host.split_once(':').unwrap_or((host, "80"));
    port.parse::<u16>().is_ok() && (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost"))
}
