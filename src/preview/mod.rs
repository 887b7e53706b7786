//! Serves a project's web pages on loopback, and reloads them when their files change.

mod site;

use std::io;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use tiny_http::{Header, Method, Request, Response, Server};

use site::ServedSite;

const RELOAD: &str = include_str!("reload.js");
const TEXT: &str = "text/plain; charset=utf-8";

#[derive(Debug, thiserror::Error)]
pub enum PreviewError {
    #[error("cannot preview {}: {why}", path.display())]
    Unfit { path: PathBuf, why: &'static str },
    #[error("cannot listen on port {port}: {cause}")]
    Listen { port: u16, cause: String },
}

/// A running server, which stops when this is dropped.
pub struct Preview {
    server: Arc<Server>,
    site: Arc<ServedSite>,
    port: u16,
}

impl Preview {
    /// Port 0 is any free one.
    pub fn start(root: &Path, port: u16) -> Result<Self, PreviewError> {
        let site = Arc::new(ServedSite::new(root));
        let server = Server::http((Ipv4Addr::LOCALHOST, port));
        let server = Arc::new(server.map_err(|cause| PreviewError::Listen { port, cause: cause.to_string() })?);
        let port = server.server_addr().to_ip().map_or(port, |address| address.port());
        let preview = Self { server: server.clone(), site: site.clone(), port };
        thread::spawn(move || {
            for request in server.incoming_requests() {
                let site = site.clone();
                // An error means that the browser has gone.
                thread::spawn(move || answer(request, &site).is_ok());
            }
        });
        Ok(preview)
    }

    /// The address of a page, given by its path from the root or an absolute one.
    pub fn open(&self, page: &Path) -> Result<String, PreviewError> {
        let path = self.site.open(page).map_err(|why| PreviewError::Unfit { path: page.into(), why })?;
        Ok(format!("http://127.0.0.1:{}/{path}", self.port))
    }
}

impl Drop for Preview {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn answer(request: Request, site: &ServedSite) -> io::Result<()> {
    let path = request.url().split('?').next().unwrap_or_default();
    let text = |status, text: &str| {
        Response::from_string(text).with_status_code(status).with_header(header("Content-Type", TEXT)).boxed()
    };
    let response = match path {
        _ if !is_for_us(&request) => text(403, "This server answers only as localhost or 127.0.0.1.\n"),
        _ if !matches!(request.method(), Method::Get | Method::Head) => text(405, "This server only serves files.\n"),
        "/.ap/version" => text(200, &site.version().to_string()),
        "/.ap/reload.js" => {
            Response::from_string(RELOAD).with_header(header("Content-Type", "text/javascript")).boxed()
        }
        _ => site.serve(path).unwrap_or_else(|why| text(404, &format!("Not served: {why}.\n"))),
    };
    let guards = [
        ("Cache-Control", "no-store"),
        ("X-Content-Type-Options", "nosniff"),
        ("Cross-Origin-Resource-Policy", "same-origin"),
    ];
    request
        .respond(guards.into_iter().fold(response, |response, (name, value)| response.with_header(header(name, value))))
}

/// Any site can make its own name lead to loopback, but cannot make the browser send ours.
fn is_for_us(request: &Request) -> bool {
    let host =
        request.headers().iter().find(|header| header.field.equiv("Host")).map_or("", |header| header.value.as_str());
    let (name, port) = host.split_once(':').unwrap_or((host, "80"));
    port.parse::<u16>().is_ok() && (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost"))
}

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).expect("our headers are ASCII")
}
