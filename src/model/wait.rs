//! The waits that servers ask for in words.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

/// The wait that an error's body names, as in `"retryDelay": "37s"` or `try again in 1m2.5s`.
pub(super) fn wait_in(body: &str) -> Option<Duration> {
    static WAIT: LazyLock<Regex> = LazyLock::new(|| {
        let lead = r#"retryDelay[\\": ]+|(?:again|retry) (?:in|after) "#;
        let parts = r"(?:([0-9]+)h)?(?:([0-9]+)m)?(?:([0-9.]+) ?s(?:econds?)?|([0-9.]+)ms)?";
        Regex::new(&format!(r"(?:{lead}){parts}(?-u:\b)")).expect("the pattern is valid")
    });
    WAIT.captures_iter(body).find_map(|found| {
        let parts = found.iter().skip(1).zip([3600.0, 60.0, 1.0, 0.001]);
        parts.filter_map(|(number, unit)| duration(number?.as_str(), unit)).reduce(Duration::saturating_add)
    })
}

pub(super) fn duration(number: &str, seconds_per_unit: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(number.trim().parse::<f64>().ok()? * seconds_per_unit).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_read_from_the_body() {
        for (body, milliseconds) in [
            (r#"{"retryDelay": "37s"}"#, Some(37_000)),
            (r#"{"raw":"{\"retryDelay\":\"0.5s\"}"}"#, Some(500)),
            ("Please try again in 2.5s. Visit", Some(2500)),
            ("Please try again in 250ms.", Some(250)),
            ("Please try again in 7m12.5s.", Some(432_500)),
            ("Please retry after 6 seconds.", Some(6000)),
            ("Try again in a while, or retry after 3 steps.", None),
        ] {
            assert_eq!(wait_in(body).map(|wait| wait.as_millis()), milliseconds, "{body}");
        }
    }
}
