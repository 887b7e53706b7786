use super::place::ProjectArgs;
use super::{Failure, Status, output};
use crate::config::{Config, Decisions, MCP_FILE, McpFile, PROJECT_FILE};
use crate::report::visible;

/// Let the project's settings run and allow commands, until those change
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ap trust --show    read what they would run\n  ap trust")]
pub struct TrustArgs {
    /// Only show what the settings run and allow, and whether they are trusted
    #[arg(long)]
    show: bool,
    /// Take the trust back, and forget the check that --test proposed
    #[arg(long, conflicts_with = "show")]
    revoke: bool,
    #[command(flatten)]
    place: ProjectArgs,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl TrustArgs {
    pub fn run(self) -> Result<Status, Failure> {
        let workspace = self.place.workspace()?;
        let root = workspace.root();
        if self.revoke {
            Decisions::update(|decisions| {
                let project = decisions.project(root);
                (project.trusted, project.trusted_servers, project.check) = Default::default();
            })?;
        }
        let config = Config::load(root)?;
        let servers = McpFile::load(root).inspect_err(|error| output::note(&error.to_string())).unwrap_or_default();
        if !self.revoke && !self.show {
            config.trust(root)?;
            servers.trust(root)?;
        }
        let mut files = vec![
            (PROJECT_FILE, config.is_trusted(root)?, config.project.powers()),
            (MCP_FILE, servers.is_trusted(root)?, servers.powers()),
        ];
        files.retain(|(.., powers)| !powers.is_empty());
        if self.json {
            let is_trusted = files.iter().all(|(_, is_trusted, _)| *is_trusted);
            let powers = Vec::from_iter(files.into_iter().flat_map(|(.., powers)| powers));
            return output::print_json(&serde_json::json!({ "trusted": is_trusted, "settings": powers }))
                .map(|()| Status::Done);
        } else if files.is_empty() {
            output::print(&format!("{PROJECT_FILE} runs and allows no commands, so it needs no trust.\n"))?;
        }
        for (file, is_trusted, powers) in files {
            let state = if is_trusted { "trusted" } else { "not trusted" };
            output::print(&visible(&format!("{file} is {state}:\n  {}\n", powers.join("\n  "))))?;
        }
        Ok(Status::Done)
    }
}
