use super::place::ProjectArgs;
use super::{Failure, Status, output};
use crate::config::{Config, Decisions, PROJECT_FILE};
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
                (project.trusted, project.check) = Default::default();
            })?;
        }
        let config = Config::load(root)?;
        if !self.revoke && !self.show {
            config.trust(root)?;
        }
        let (is_trusted, powers) = (config.is_trusted(root)?, config.project.powers());
        if self.json {
            output::print_json(&serde_json::json!({ "trusted": is_trusted, "settings": powers }))?;
        } else if powers.is_empty() {
            output::print(&format!("{PROJECT_FILE} runs and allows no commands, so it needs no trust.\n"))?;
        } else {
            let state = if is_trusted { "trusted" } else { "not trusted" };
            output::print(&visible(&format!("{PROJECT_FILE} is {state}:\n  {}\n", powers.join("\n  "))))?;
        }
        Ok(Status::Done)
    }
}
