//! Why a reply ended. Only a reason that is known to mean "whole" lets a patch be applied.

use crate::model::{ErrorClass, ModelError, Stop};

/// The APIs share one list, since gateways pass on each other's words.
fn meaning(reason: &str) -> Result<Stop, ModelError> {
    // Gemini adds a detail, as in `content_filter: RECITATION`.
    let kind = reason.split(':').next().unwrap_or_default().to_lowercase();
    Ok(match kind.as_str() {
        "stop" | "end_turn" | "stop_sequence" | "eos" | "eos_token" | "complete" | "completed" => Stop::Done,
        "tool_calls" | "tool_call" | "tool_use" | "function_call" => Stop::Done,
        "length" | "model_length" | "max_tokens" | "max_output_tokens" | "model_context_window_exceeded" => {
            Stop::CutOff
        }
        "content_filter" | "refusal" | "safety" | "recitation" | "blocklist" | "prohibited_content" | "spii" => {
            Stop::Refused
        }
        "pause_turn" => Stop::Paused,
        "error" | "abort" | "network_error" | "insufficient_system_resource" => {
            return Err(ModelError::new(ErrorClass::Transient, &format!("the server broke off its reply: {reason}")));
        }
        _ => Stop::Broken,
    })
}

/// The reason that a stream has given so far.
#[derive(Debug, Default)]
pub(super) struct StopReason(Option<(Stop, String)>);

impl StopReason {
    /// A later `stop` does not take back an earlier failure.
    pub fn take(&mut self, reason: &str) -> Result<(), ModelError> {
        if !reason.is_empty() && matches!(self.0, None | Some((Stop::Done, _))) {
            self.0 = Some((meaning(reason)?, reason.into()));
        }
        Ok(())
    }

    pub fn given(self) -> Option<(Stop, String)> {
        self.0
    }
}
