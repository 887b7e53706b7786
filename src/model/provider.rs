use std::borrow::Cow;
use std::env;
use std::time::Duration;

use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Usage;
use super::facts::{self, Facts, Price};
use crate::config::{Config, ModelSettings, PROJECT_FILE, Settings};

/// A wire format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Api {
    Chat,
    Messages,
    Responses,
}

impl Api {
    pub fn path(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Messages => "/messages",
            Self::Responses => "/responses",
        }
    }
}

#[derive(Debug)]
pub(super) struct Provider {
    pub name: &'static str,
    pub api: Api,
    /// Where its models are hosted, or the usual port of a local server.
    url: Option<&'static str>,
    url_variable: Option<&'static str>,
    key_variables: &'static [&'static str],
    /// The window to assume for a model of which nothing is known, in tokens.
    context: usize,
}

const CHAT: Provider =
    Provider { name: "", api: Api::Chat, url: None, url_variable: None, key_variables: &[], context: 128_000 };

const PROVIDERS: &[Provider] = &[
    Provider {
        name: "anthropic",
        api: Api::Messages,
        url: Some("https://api.anthropic.com/v1"),
        url_variable: Some("ANTHROPIC_BASE_URL"),
        key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        context: 200_000,
    },
    Provider {
        name: "openai",
        api: Api::Responses,
        url: Some("https://api.openai.com/v1"),
        url_variable: Some("OPENAI_BASE_URL"),
        key_variables: &["OPENAI_API_KEY"],
        context: 200_000,
    },
    Provider {
        name: "openrouter",
        url: Some("https://openrouter.ai/api/v1"),
        key_variables: &["OPENROUTER_API_KEY"],
        ..CHAT
    },
    Provider {
        name: "deepseek",
        url: Some("https://api.deepseek.com/v1"),
        key_variables: &["DEEPSEEK_API_KEY"],
        ..CHAT
    },
    Provider {
        name: "gemini",
        url: Some("https://generativelanguage.googleapis.com/v1beta/openai"),
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        context: 1_000_000,
        ..CHAT
    },
    // Ollama drops what does not fit without a word, so only its smallest usual window is safe.
    Provider { name: "ollama", url: Some("http://127.0.0.1:11434/v1"), context: 4096, ..CHAT },
    Provider { name: "compatible", key_variables: &["AP_API_KEY"], ..CHAT },
];

/// Every variable that may hold a key.
fn key_variables() -> impl Iterator<Item = &'static str> {
    PROVIDERS.iter().flat_map(|provider| provider.key_variables).copied()
}

/// The text without this process's keys, which a server's error or a command's output may echo.
pub fn without_keys(text: &str) -> Cow<'_, str> {
    // Local servers are given words such as `none` for a key, and those are no secret.
    let keys = key_variables().filter_map(variable).filter(|key| key.len() >= 8);
    keys.fold(text.into(), |text, key| if text.contains(&key) { text.replace(&key, "[API key]").into() } else { text })
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// A model as the user named it. It holds no key, so it may be stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelChoice {
    /// `PROVIDER/NAME`.
    pub name: String,
    pub base_url: Option<String>,
}

impl ModelChoice {
    /// The model that `AP_MODEL` or the settings name.
    pub fn configured_name(config: &Config) -> Result<String, ChoiceError> {
        variable("AP_MODEL").or_else(|| Some(config.get(|settings| settings.model.clone())?.0)).ok_or(ChoiceError::None)
    }

    /// Another model. The address is kept only within one provider, so no other's key goes there.
    pub fn switched_to(&self, name: &str) -> Self {
        let same_provider = self.name.split('/').next() == name.split('/').next();
        Self { name: name.into(), base_url: self.base_url.clone().filter(|_| same_provider) }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ChoiceError {
    #[error("no model is configured")]
    None,
    #[error("`{0}` is not PROVIDER/NAME with one of these providers: {names}", names = provider_names())]
    Unknown(String),
    #[error("`{0}` needs the address of its server")]
    NoUrl(String),
    #[error("the base URL must be http(s)://HOST/PATH, with no user name, password or query")]
    BadUrl,
    #[error("{PROJECT_FILE} sets `base-url`, but a repository may not choose where your key and code are sent")]
    ProjectUrl,
    #[error("`{model}` needs a key in {variable}")]
    NoKey { model: String, variable: &'static str },
}

fn provider_names() -> String {
    PROVIDERS.iter().map(|provider| provider.name).collect::<Vec<_>>().join(", ")
}

/// A choice with all that the settings and the environment say about it.
#[derive(Debug, Clone)]
pub struct Model {
    pub choice: ModelChoice,
    /// The window, in tokens.
    pub context: usize,
    pub tools: bool,
    pub vision: bool,
    /// How long a snapshot of a source outlasts the last request. It follows the life of the cache.
    pub snapshot_life: Duration,
    /// What is known for sure. `context` and `vision` are assumed where it has gaps.
    pub(super) facts: Facts,
    /// Whether the server is still to be asked for the facts.
    pub(super) is_unknown: bool,
    pub(super) grammar: bool,
    pub(super) provider: &'static Provider,
    /// The name within the provider.
    pub(super) name: String,
    pub(super) url: Url,
    pub(super) max_output: Option<usize>,
    pub(super) effort: Option<String>,
    pub(super) retries: Option<u32>,
    pub(super) idle_timeout: Duration,
    pub(super) body: Map<String, Value>,
}

impl Model {
    pub fn resolve(choice: ModelChoice, config: &Config) -> Result<Self, ChoiceError> {
        let (provider, name) = (choice.name.split_once('/'))
            .filter(|(_, name)| !name.is_empty())
            .and_then(|(provider, name)| Some((PROVIDERS.iter().find(|known| known.name == provider)?, name)))
            .ok_or_else(|| ChoiceError::Unknown(choice.name.clone()))?;
        let tables = |settings: &Settings| -> Vec<ModelSettings> {
            [&choice.name, provider.name].into_iter().filter_map(|key| settings.models.get(key).cloned()).collect()
        };
        let (project, user) = (tables(&config.project), tables(&config.user));
        let both = || project.iter().chain(&user);

        let own_url = (choice.base_url.clone())
            .or_else(|| provider.url_variable.and_then(variable))
            .or_else(|| user.iter().find_map(|table| table.base_url.clone()));
        if own_url.is_none() && project.iter().any(|table| table.base_url.is_some()) {
            return Err(ChoiceError::ProjectUrl);
        }
        let base = own_url.as_deref().or(provider.url).ok_or_else(|| ChoiceError::NoUrl(choice.name.clone()))?;
        let usual_life = cache_life(&choice.name);
        let own_facts = Facts {
            context: both().find_map(|table| table.context),
            vision: both().find_map(|table| table.vision),
            price: user.iter().find_map(|table| table.price).map(Price::from),
            ..Facts::default()
        };
        let tabled = facts::from_table(&choice.name);
        let grammar = both().find_map(|table| table.grammar).unwrap_or(false);
        let mut model = Self {
            snapshot_life: Duration::from_secs(both().find_map(|table| table.snapshot_idle).unwrap_or(usual_life)),
            context: provider.context,
            // llama.cpp takes a grammar or tools, not both.
            tools: !grammar && both().find_map(|table| table.tools).unwrap_or(true),
            grammar,
            vision: provider.name != "deepseek",
            facts: own_facts,
            is_unknown: tabled.is_none(),
            provider,
            name: name.into(),
            url: endpoint(base, provider.api).ok_or(ChoiceError::BadUrl)?,
            max_output: both().find_map(|table| table.max_output),
            effort: both().find_map(|table| table.effort.clone()),
            retries: both().find_map(|table| table.retries),
            idle_timeout: Duration::from_secs(both().find_map(|table| table.idle_timeout).unwrap_or(300)),
            body: user.iter().find_map(|table| table.body.clone()).unwrap_or_default(),
            choice,
        };
        model.learn(tabled.unwrap_or_default());
        match provider.key_variables.first() {
            Some(variable) if own_url.is_none() && model.key().is_none() => {
                Err(ChoiceError::NoKey { model: model.choice.name, variable })
            }
            _ => Ok(model),
        }
    }

    /// The dollars for one request, if the price is known. A sum of requests may be priced as one long one.
    pub fn cost(&self, usage: Usage) -> Option<f64> {
        Some(self.facts.price?.of(usage))
    }

    /// Takes the facts that are not known yet.
    pub(super) fn learn(&mut self, more: Facts) {
        self.facts = self.facts.or(more);
        self.context = self.facts.context.unwrap_or(self.context);
        self.vision = self.facts.vision.unwrap_or(self.vision);
    }

    /// Whether requests reach this provider, directly or through a gateway that passes them on as they are.
    pub(super) fn is_served_by(&self, provider: &str) -> bool {
        self.provider.name == provider || (self.provider.name == "compatible" && self.name.contains(provider))
    }

    /// Another address under the base URL.
    pub(super) fn beside_endpoint(&self, path: &str) -> String {
        format!("{}{path}", self.url.as_str().trim_end_matches(self.provider.api.path()))
    }

    /// Read when it is needed, so that no value holds it.
    pub(super) fn key(&self) -> Option<String> {
        self.provider.key_variables.iter().copied().find_map(variable)
    }
}

/// The seconds for which a provider keeps a prompt in its cache.
fn cache_life(model: &str) -> u64 {
    if model.trim_start_matches("openrouter/").starts_with("anthropic/") {
        300
    } else if model.starts_with("openai/") {
        1800
    } else {
        3600
    }
}

/// Takes a base URL with or without its `/v1`, since the providers' own libraries differ on that.
fn endpoint(base: &str, api: Api) -> Option<Url> {
    let mut url = Url::parse(base).ok()?;
    let plain = url.username().is_empty() && url.password().is_none() && url.query().is_none();
    if !plain || !matches!(url.scheme(), "http" | "https") {
        return None;
    }
    let folder = url.path().trim_end_matches('/').trim_end_matches(api.path());
    let version = if folder.is_empty() || (api == Api::Messages && !folder.ends_with("/v1")) { "/v1" } else { "" };
    url.set_path(&format!("{folder}{version}{}", api.path()));
    Some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(name: &str, project: &str, user: &str) -> Result<Model, ChoiceError> {
        let config = Config { project: toml::from_str(project).unwrap(), user: toml::from_str(user).unwrap() };
        Model::resolve(ModelChoice { name: name.into(), base_url: None }, &config)
    }

    #[test]
    fn only_the_user_chooses_the_address_the_body_and_the_price() {
        let project = "[models.compatible]\nbase-url = 'http://project.invalid'\ncontext = 9\nbody.n = 2\n\
                       price = { input = 0, output = 0 }";
        assert!(matches!(resolve("compatible/m", project, ""), Err(ChoiceError::ProjectUrl)));
        let model = resolve("compatible/m", project, "models.compatible.base-url = 'http://user.invalid'").unwrap();
        assert_eq!((model.url.host_str(), model.context, model.body.len()), (Some("user.invalid"), 9, 0));
        assert_eq!(model.cost(Usage::default()), None);
    }

    #[test]
    fn a_models_table_wins_over_its_providers() {
        let user = "[models.ollama]\ncontext = 1\nretries = 7\n[models.'ollama/a/b:7b']\ncontext = 2";
        let model = resolve("ollama/a/b:7b", "", user).unwrap();
        assert_eq!((model.name.as_str(), model.context, model.retries), ("a/b:7b", 2, Some(7)));
    }

    #[test]
    fn base_urls_are_taken_as_people_write_them() {
        let url = |base, api| endpoint(base, api).map(String::from);
        for base in ["http://h", "http://h/v1/", "http://h/v1/chat/completions"] {
            assert_eq!(url(base, Api::Chat).unwrap(), "http://h/v1/chat/completions");
        }
        assert_eq!(url("http://h/proxy", Api::Messages).unwrap(), "http://h/proxy/v1/messages");
        assert_eq!(url("http://h/proxy", Api::Responses).unwrap(), "http://h/proxy/responses");
        for base in ["h:80", "http://user:secret@h", "http://h?key=1", "file:///v1"] {
            assert_eq!(url(base, Api::Chat), None);
        }
    }

    #[test]
    fn an_address_does_not_follow_a_switch_to_another_provider() {
        let choice = ModelChoice { name: "compatible/a".into(), base_url: Some("http://h".into()) };
        assert_eq!(choice.switched_to("compatible/b").base_url, choice.base_url);
        assert_eq!(choice.switched_to("openai/b").base_url, None);
    }
}
