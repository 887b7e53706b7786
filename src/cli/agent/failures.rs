use crate::agent::AgentError;
use crate::cli::Failure;
use crate::model::{ChoiceError, ErrorClass, ModelError};

const NO_MODEL: &str = "name one, and put its key in the provider's variable:
    export ANTHROPIC_API_KEY=...
    ap agent --model anthropic/NAME \"TASK\"
  or use a local one: --model ollama/NAME, or --model compatible/NAME --base-url URL.
  To keep the choice, set AP_MODEL, or `model = \"PROVIDER/NAME\"` in ~/.config/ap/config.toml.
  With no API, carry the text to a web chat and back:
    ap context -m \"TASK\" --copy
    ap apply --paste";

impl From<AgentError> for Failure {
    fn from(error: AgentError) -> Self {
        match error {
            AgentError::NoSessions => Self::refused("no-session", error).help("`ap agent` starts one"),
            AgentError::NoSuchSession(_) => Self::usage("no-session", error).help("`ap sessions` lists them"),
            AgentError::Busy(_) => {
                Self::refused("session-busy", error).help("let it finish, or use /merge in its chat")
            }
            AgentError::Unreadable(_) => Self::environment("session-unreadable", error)
                .help("its files are in the `tree` folder beside that; name another session, or `ap discard` this one"),
            AgentError::CheckNotStarted { .. } => Self::environment("check-not-started", error)
                .help("install what it needs, or give another --test; `ap agent --resume` then goes on"),
            AgentError::Io { .. } => Self::environment("session-io", error),
            AgentError::Git(_) => Self::environment("git", error),
            AgentError::Process(_) => Self::environment("process", error),
            AgentError::Steering(error) => error.into(),
            AgentError::Choice(error) => error.into(),
            AgentError::Model(error) => error.into(),
            AgentError::Context(error) => error.into(),
            AgentError::Decisions(error) => error.into(),
            AgentError::Workspace(error) => error.into(),
        }
    }
}

impl From<ChoiceError> for Failure {
    fn from(error: ChoiceError) -> Self {
        let own_url = "give --base-url, or set `base-url` in your own settings";
        match error {
            ChoiceError::None => Self::usage("no-model", error).help(NO_MODEL),
            ChoiceError::Unknown(_) => Self::usage("unknown-model", error),
            ChoiceError::NoUrl(_) => Self::usage("no-base-url", error).help(own_url),
            ChoiceError::BadUrl => Self::usage("bad-base-url", error),
            ChoiceError::ProjectUrl => Self::usage("project-base-url", error).help(own_url),
            ChoiceError::NoKey { .. } => Self::environment("no-key", error),
        }
    }
}

impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        let (code, help) = match error.class {
            ErrorClass::Unauthorized => ("model-key", "check the provider's key; `compatible` reads AP_API_KEY"),
            ErrorClass::Overflow => {
                ("model-overflow", "even the task and the rules do not fit: use a model with a larger window")
            }
            ErrorClass::Transient | ErrorClass::Busy | ErrorClass::Cancelled => {
                ("model-unavailable", "`ap agent --resume` tries again")
            }
            ErrorClass::QuotaSpent => ("model-rejected", "add credit or wait for the quota, then `ap agent --resume`"),
            ErrorClass::Blocked => {
                ("model-rejected", "the provider's policy forbids this request; sending it again will not help")
            }
            ErrorClass::Rejected | ErrorClass::NoTools => {
                ("model-rejected", "check the model's name, its address and its settings")
            }
        };
        Self::environment(code, error).help(help)
    }
}
