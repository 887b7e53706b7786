//! Whether to send a request again, and when.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

use super::{Fault, ModelError};

/// A server that asks for more is down, as far as a waiting user is concerned.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// Adds what the headers say about retrying.
pub(super) fn advised(mut error: ModelError, headers: &HeaderMap) -> ModelError {
    let header = |name| headers.get(name)?.to_str().ok();
    let seconds = |text: &str, unit: f64| Duration::try_from_secs_f64(text.trim().parse::<f64>().ok()? * unit).ok();
    let until =
        |date| Some(httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    error.retry_after = (header("retry-after-ms").and_then(|text| seconds(text, 0.001)))
        .or_else(|| header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| until(text))));
    if let Some(wait) = error.retry_after.filter(|wait| *wait > LONGEST_WAIT) {
        error.message += &format!(" (it asks to wait {} s)", wait.as_secs());
    }
    error.fault = match (error.fault, header("x-should-retry")) {
        (Fault::Transient, Some("false")) => Fault::Rejected,
        (Fault::Rejected, Some("true")) => Fault::Transient,
        (fault, _) => fault,
    };
    error
}

/// How long to wait after `earlier` retries, if another is worth it.
pub(super) fn wait(error: &ModelError, earlier: u32) -> Option<Duration> {
    let backoff = || Duration::from_millis(500 << earlier.min(4)).mul_f64(1.0 - fastrand::f64() / 4.0);
    Some(error.retry_after.unwrap_or_else(backoff))
        .filter(|wait| error.fault == Fault::Transient && *wait <= LONGEST_WAIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait_after(status: u16, headers: &[(&'static str, &str)], earlier: u32) -> Option<u128> {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        wait(&advised(ModelError::from_status(status, ""), &headers), earlier).map(|wait| wait.as_millis())
    }

    #[test]
    fn the_server_sets_the_wait() {
        assert_eq!(wait_after(429, &[("retry-after", "2")], 0), Some(2000));
        assert_eq!(wait_after(429, &[("retry-after", "2"), ("retry-after-ms", "250")], 0), Some(250));
        assert_eq!(wait_after(503, &[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")], 0), Some(0));
        assert_eq!(wait_after(429, &[("retry-after", "3600")], 0), None);
        assert_eq!(wait_after(500, &[("x-should-retry", "false")], 0), None);
        assert!(wait_after(400, &[("x-should-retry", "true")], 0).is_some());
    }

    #[test]
    fn otherwise_it_doubles_up_to_a_limit() {
        for (earlier, longest) in [(0, 500), (1, 1000), (4, 8000), (90, 8000)] {
            let wait = wait_after(503, &[("retry-after", "-1")], earlier).unwrap();
            assert!((longest * 3 / 4..=longest).contains(&wait), "{earlier}: {wait}");
        }
        assert_eq!(wait_after(400, &[], 0), None);
    }
}
