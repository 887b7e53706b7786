//! Whether to send a request again, and when.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;

use super::wait::duration;
use super::{ErrorClass, ModelError};

/// A server that asks for more is down, as far as a waiting user is concerned.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const RETRIES: u32 = 4;
/// Quotas are by the minute, and these outlast two.
const RETRIES_WHEN_BUSY: u32 = 8;

/// Adds what the headers say about retrying.
pub(super) fn advised(mut error: ModelError, status: u16, headers: &HeaderMap) -> ModelError {
    let header = |name| headers.get(name)?.to_str().ok();
    let until =
        |date| Some(httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    let asked = (header("retry-after-ms").and_then(|text| duration(text, 0.001)))
        .or_else(|| header("retry-after").and_then(|text| duration(text, 1.0).or_else(|| until(text))));
    error.retry_after = asked.or(error.retry_after);
    if let Some(wait) = error.retry_after.filter(|wait| *wait > LONGEST_WAIT) {
        error.message += &format!(" (it asks to wait {} s)", wait.as_secs());
    }
    error.class = match (error.class, header("x-should-retry")) {
        (ErrorClass::Transient | ErrorClass::Busy, Some("false")) => ErrorClass::Rejected,
        (ErrorClass::Rejected, Some("true")) => ErrorClass::Transient,
        // OpenRouter holds credit back for the requests that are under way.
        (ErrorClass::QuotaSpent, _) if status == 402 && asked.is_some() => ErrorClass::Busy,
        (class, _) => class,
    };
    error
}

/// The retries of one request.
#[derive(Debug)]
pub(super) struct Retries {
    /// The user's own limit, for all kinds together.
    limit: Option<u32>,
    after_failure: u32,
    when_busy: u32,
}

impl Retries {
    pub fn new(limit: Option<u32>) -> Self {
        Self { limit, after_failure: 0, when_busy: 0 }
    }

    /// How long to wait before the next try, if another is worth it.
    pub fn wait_after(&mut self, error: &ModelError) -> Option<Duration> {
        let (wait, is_usually_over) = match error.class {
            ErrorClass::Transient => {
                self.after_failure += 1;
                let wait = error.retry_after.unwrap_or_else(|| backoff(0.5, 8.0, self.after_failure));
                (wait, self.after_failure > RETRIES)
            }
            ErrorClass::Busy => {
                self.when_busy += 1;
                let least = backoff(1.0, 60.0, self.when_busy);
                // A server that named too short a wait once would use up all tries in a moment.
                let wait =
                    error.retry_after.map_or(least, |asked| if self.when_busy == 1 { asked } else { asked.max(least) });
                (wait, self.when_busy > RETRIES_WHEN_BUSY)
            }
            _ => return None,
        };
        let is_over = self.limit.map_or(is_usually_over, |limit| self.after_failure + self.when_busy > limit);
        (!is_over && wait <= LONGEST_WAIT).then_some(wait)
    }
}

/// Seconds that double with each retry, less up to a quarter so that clients do not return together.
fn backoff(first: f64, longest: f64, retry: u32) -> Duration {
    let seconds = (first * 2f64.powf(f64::from(retry - 1))).min(longest);
    Duration::from_secs_f64(seconds * (1.0 - fastrand::f64() / 4.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The milliseconds before each retry, if the server always answers like this.
    fn waits(status: u16, headers: &[(&'static str, &str)], limit: Option<u32>) -> Vec<u128> {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        let (error, mut retries) =
            (advised(ModelError::from_status(status, ""), status, &headers), Retries::new(limit));
        std::iter::from_fn(|| retries.wait_after(&error)).map(|wait| wait.as_millis()).collect()
    }

    #[test]
    fn the_server_sets_the_wait() {
        assert_eq!(waits(429, &[("retry-after", "2")], Some(1)), [2000]);
        assert_eq!(waits(429, &[("retry-after", "2"), ("retry-after-ms", "250")], Some(1)), [250]);
        assert_eq!(waits(503, &[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")], None), [0; 4]);
        assert!(waits(429, &[("retry-after", "3600")], None).is_empty());
        assert!(waits(500, &[("x-should-retry", "false")], None).is_empty());
        assert_eq!(waits(400, &[("x-should-retry", "true")], None).len(), 4);
    }

    #[test]
    fn otherwise_it_doubles_up_to_a_limit() {
        let all = waits(503, &[("retry-after", "-1")], Some(2000));
        for (earlier, longest) in [(0, 500), (1, 1000), (4, 8000), (1999, 8000)] {
            assert!((longest * 3 / 4..=longest).contains(&all[earlier]), "{earlier}: {}", all[earlier]);
        }
        assert!(waits(400, &[], None).is_empty());
    }

    #[test]
    fn a_rate_limit_is_waited_out_for_two_minutes() {
        for headers in [&[][..], &[("retry-after", "0")]] {
            let total: u128 = waits(429, headers, None).iter().sum();
            assert!((120_000..=183_000).contains(&total), "{total}");
        }
    }
}
