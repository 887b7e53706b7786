//! A refusal as a message for the model, with no secret in it.

use foldhash::{HashMap, HashSet};

use super::Files;
use crate::context::{Followup, Secrets, is_apignored, is_secret_file, mask_file};
use crate::plan::{Options, Plan, Refusal};
use crate::report::{Findings, Show};
use crate::text::{Lines, Rows};
use crate::workspace::Workspace;

/// What failed, the files' real lines there, and what to send back. Call it before the files change.
pub fn refusal_message(workspace: &Workspace, findings: &Findings, options: &Options) -> String {
    without_secrets(workspace, findings.plan, options, |show, hide| findings.message(show, hide))
}

/// The same, with no word on what became of the other edits.
pub fn refusal_details(workspace: &Workspace, findings: &Findings, options: &Options) -> String {
    without_secrets(workspace, findings.plan, options, |show, hide| findings.refusals(show, hide))
}

fn without_secrets(
    workspace: &Workspace,
    plan: &Plan,
    options: &Options,
    write: impl FnOnce(Show, &dyn Fn(&str) -> String) -> String,
) -> String {
    let quotes = plan.refusals.iter().any(|refusal| !refusal.excerpts.is_empty());
    let texts = if quotes { Files { workspace, options }.touched(plan) } else { Vec::new() };
    let secrets = Secrets::of(texts.iter().map(|(path, text)| (path.as_str(), text.as_str())));
    // A line alone does not show that it lies in a key, so the whole file is masked.
    let lines = |text: &str| Lines::new(text.as_bytes().to_vec().into());
    let with_masked = |path: &str, text: &str| {
        let real = lines(text);
        let masked = if secrets.is_empty() { real.clone() } else { lines(&mask_file(path, text)) };
        [real, masked]
    };
    let refused: HashSet<&str> = plan.refusals.iter().filter_map(|refusal| refusal.path.as_deref()).collect();
    let quoted = texts.iter().map(|(path, text)| (path.as_str(), text)).filter(|(path, _)| refused.contains(path));
    let masked: HashMap<&str, [Lines; 2]> = quoted.map(|(path, text)| (path, with_masked(path, text))).collect();
    let paths = texts.iter().map(|(path, _)| path.as_str());
    let withheld: HashSet<&str> =
        paths.filter(|path| is_secret_file(path) || is_apignored(workspace.root(), path)).collect();

    let show = |refusal: &Refusal, row: usize, line: &str| {
        let path = refusal.path.as_deref()?;
        // A path that is not on disk may be a new name for a withheld file.
        if withheld.contains(path) || !(withheld.is_empty() || masked.contains_key(path)) {
            return None;
        }
        let start = line.strip_suffix('…').map(|start| start.trim_end_matches('\u{fffd}'));
        let is_same = |real: &[u8]| start.map_or(real == line.as_bytes(), |start| real.starts_with(start.as_bytes()));
        Some(match masked.get(path) {
            Some([real, masked]) if row < real.count() && is_same(real.line(row)) => {
                String::from_utf8_lossy(masked.line(row)).into()
            }
            // An earlier edit wrote or moved it. If it is cut, its end may be a part of a secret.
            _ => secrets.mask(start.map_or(line, |start| start.trim_end_matches(|it: char| !it.is_whitespace()))),
        })
    };
    Followup::Refused(&write(&show, &|text| secrets.mask(text))).message()
}
