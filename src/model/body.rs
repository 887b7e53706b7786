//! Reading an answer that is no stream.

use reqwest::Response;

/// As much of the body as arrives, or a little over `limit` bytes of it.
pub(super) async fn body_up_to(response: &mut Response, limit: usize) -> Vec<u8> {
    let mut body = Vec::new();
    while body.len() < limit
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    body
}
