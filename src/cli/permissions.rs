use std::path::Path;

use serde_json::json;

use super::place::ProjectArgs;
use super::{Failure, Status, output};
use crate::agent::permissions::Scope;
use crate::config::{Config, Decisions, Layer};
use crate::report::{Paint, visible};

/// List what the agent may do without asking, or revoke a grant
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ap permissions\n  ap permissions revoke 2\n  ap permissions revoke 'cargo test'")]
pub struct PermissionsArgs {
    #[command(subcommand)]
    action: Option<PermissionsCommand>,
    #[command(flatten)]
    place: ProjectArgs,
    /// Print the result as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum PermissionsCommand {
    /// List the rules and the grants (the default)
    #[command(after_help = "Example:\n  ap permissions list --json")]
    List,
    /// Take grants back, also from sessions that are running
    #[command(after_help = "Examples:\n  ap permissions revoke 2\n  ap permissions revoke --all")]
    Revoke {
        /// A grant's number in the list, or its text
        #[arg(required_unless_present = "all")]
        grants: Vec<String>,
        /// All that are listed
        #[arg(long, conflicts_with = "grants")]
        all: bool,
    },
}

#[derive(serde::Serialize)]
struct Grant {
    number: usize,
    scope: Scope,
    grant: String,
    /// Whether it covers every command that starts so.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    prefix: bool,
}

impl PermissionsArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let workspace = self.place.workspace()?;
        let root = workspace.root();
        match &self.action {
            None | Some(PermissionsCommand::List) => self.list(root)?,
            Some(PermissionsCommand::Revoke { grants, .. }) => {
                let revoked = Decisions::update(|decisions| revoke(decisions, root, grants))??;
                if self.json {
                    output::print_json(&json!({ "revoked": revoked }))?;
                } else {
                    let lines = revoked.iter().map(|grant| format!("Revoked {}\n", visible(&grant.grant)));
                    output::print(&lines.collect::<String>())?;
                }
            }
        }
        Ok(Status::Done)
    }

    fn list(&self, root: &Path) -> Result<(), Failure> {
        let config = Config::load(root)?;
        let is_trusted = config.is_trusted(root)?;
        let grants = grants(&mut Decisions::load()?, root);
        let (mut text, mut rules) = (String::new(), Vec::new());
        for (settings, layer) in config.layers() {
            let source = if layer == Layer::Project { "project" } else { "user" };
            for (effect, list) in [("deny", &settings.permissions.deny), ("allow", &settings.permissions.allow)] {
                let holds = effect == "deny" || layer == Layer::User || is_trusted;
                let note = Paint::Faint.on(format_args!("({source}{})", if holds { "" } else { ", not trusted" }));
                for rule in list {
                    text += &format!("     {effect:<9}  {}  {note}\n", visible(&rule.text));
                    rules.push(json!({ "effect": effect, "rule": rule.text, "source": source, "holds": holds }));
                }
            }
        }
        if self.json {
            return output::print_json(&json!({ "rules": rules, "grants": grants }));
        }
        for Grant { number, scope, grant, prefix } in &grants {
            let scope = if *scope == Scope::Global { "global" } else { "workspace" };
            text += &format!("{number:>3}  {scope:<9}  {}{}\n", visible(grant), if *prefix { " …" } else { "" });
        }
        output::print(if text.is_empty() {
            "No rules and no grants: the agent asks before every command that does more than read.\n"
        } else {
            &text
        })
    }
}

fn grants(decisions: &mut Decisions, root: &Path) -> Vec<Grant> {
    let mut listed = Vec::new();
    let here = decisions.project(root).grants.clone();
    for (scope, grants) in [(Scope::Workspace, here), (Scope::Global, decisions.grants.clone())] {
        let exact = grants.exact.into_iter().map(|grant| (grant, false));
        for (grant, prefix) in exact.chain(grants.prefixes.into_iter().map(|grant| (grant, true))) {
            listed.push(Grant { number: listed.len() + 1, scope, grant, prefix });
        }
    }
    listed
}

/// Revokes all of `names` or nothing. With no names, it revokes every grant.
fn revoke(decisions: &mut Decisions, root: &Path, names: &[String]) -> Result<Vec<Grant>, Failure> {
    let is_named = |grant: &Grant, name: &String| *name == grant.grant || name.parse() == Ok(grant.number);
    let mut grants = grants(decisions, root);
    if let Some(name) = names.iter().find(|name| !grants.iter().any(|grant| is_named(grant, name))) {
        return Err(Failure::usage("no-such-grant", format_args!("there is no grant `{name}`"))
            .help("`ap permissions` lists them; rules are changed in the settings"));
    }
    grants.retain(|grant| names.is_empty() || names.iter().any(|name| is_named(grant, name)));
    for Grant { scope, grant, prefix, .. } in &grants {
        let stored = if *scope == Scope::Global { &mut decisions.grants } else { &mut decisions.project(root).grants };
        if *prefix { &mut stored.prefixes } else { &mut stored.exact }.remove(grant);
    }
    Ok(grants)
}
