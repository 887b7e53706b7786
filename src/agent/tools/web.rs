//! Reading a web page, with permission for each host on the way.

use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, LOCATION};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::lines::fitting;
use super::tool::{Tool, ToolError, ToolOutput, spec};
use crate::agent::Environment;
use crate::agent::commands::Permits;
use crate::agent::permissions::Permission;
use crate::agent::state::TokenBudget;
use crate::agent::waiting::{BoxError, within};
use crate::model::{ToolSpec, http_client};

const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_BYTES: usize = 4 << 20;
const MAX_REDIRECTS: usize = 5;
const LINE_WIDTH: usize = 400;

pub struct WebTool;

enum Fetched {
    Text(String),
    Moved(Url),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WebArguments {
    url: String,
    line: Option<usize>,
}

impl Tool for WebTool {
    type Arguments = WebArguments;
    type Needs<'a> = (Permits<'a>, &'a Environment, TokenBudget);

    fn spec(&self) -> ToolSpec {
        spec::<Self>("web", "Read a web page as text, from `line` on. The user must allow its host.")
    }

    fn run(
        &self,
        arguments: Self::Arguments,
        (permits, environment, room): Self::Needs<'_>,
    ) -> Result<ToolOutput, ToolError> {
        let WebArguments { url, line } = arguments;
        let mut url = Url::parse(&url).map_err(|error| format!("That is not a URL: {error}."))?;
        let runtime = crate::runtime::shared().map_err(|it| it.to_string())?;
        let mut allowed = String::new();
        for _ in 0..=MAX_REDIRECTS {
            let host = url.host_str().filter(|_| matches!(url.scheme(), "http" | "https"));
            let host = host.ok_or("Only http and https pages can be read.")?;
            if host != allowed {
                permits.permit(Permission::Web(host))?;
                allowed = host.into();
            }
            let fetched = runtime.block_on(within(TIME_LIMIT, &environment.cancel, fetch(&url)));
            match fetched.map_err(|error| format!("Cannot read {url}: {error}."))? {
                Fetched::Moved(next) => url = next,
                Fetched::Text(text) => {
                    let (skipped, total) = (line.unwrap_or(1).saturating_sub(1), text.lines().count());
                    let (text, shown) = fitting(room, text.lines().skip(skipped));
                    let part = format!("[{shown} of {total} lines, from line {}]", skipped + 1);
                    return Ok(if shown == total { text } else { text + &part }.into());
                }
            }
        }
        Err("The page redirects too often.".into())
    }
}

async fn fetch(url: &Url) -> Result<Fetched, BoxError> {
    let mut response = http_client(url).build()?.get(url.clone()).send().await?.error_for_status()?;
    if let Some(location) = response.headers().get(LOCATION).filter(|_| response.status().is_redirection()) {
        return Ok(Fetched::Moved(url.join(location.to_str()?)?));
    }
    let kind =
        response.headers().get(CONTENT_TYPE).map_or(Ok("text/plain"), |kind| kind.to_str())?.to_ascii_lowercase();
    if !["text/", "json", "xml", "javascript"].iter().any(|textual| kind.contains(textual)) {
        return Err(format!("it is {kind}, not text").into());
    }
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_BYTES {
            return Err("it is larger than 4 MiB".into());
        }
    }
    let charset = kind.split_once("charset=").and_then(|(_, it)| Encoding::for_label(it.trim_matches('"').as_bytes()));
    let (text, ..) = charset.unwrap_or(UTF_8).decode(&bytes);
    if !kind.contains("html") {
        return Ok(Fetched::Text(text.into_owned()));
    }
    let plain = html2text::config::plain().raw_mode(true).allow_width_overflow();
    Ok(Fetched::Text(plain.string_from_read(text.as_bytes(), LINE_WIDTH)?))
}
