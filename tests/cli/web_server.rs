//! An HTTP server on loopback, for what `ap` fetches.

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, http};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

/// Serves until the tests end, and gives the port.
pub fn start(answer: impl Fn(Request<Bytes>) -> http::Result<Response<String>> + Clone + Send + Sync + 'static) -> u16 {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let port = listener.local_addr().unwrap().port();
    let service = service_fn(move |request: Request<Incoming>| {
        let answer = answer.clone();
        async move {
            let (head, body) = request.into_parts();
            answer(Request::from_parts(head, body.collect().await.unwrap().to_bytes()))
        }
    });
    let serve = async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service.clone()));
        }
    };
    std::thread::spawn(move || runtime.block_on(serve));
    port
}
