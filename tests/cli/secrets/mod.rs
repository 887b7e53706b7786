//! What reaches a model or a chat, and which files no patch takes away.

mod copies;
mod planted;
mod protected;
mod refusals;

use ap::internals::secrets::{MASK_PREFIX, masks_in};

use crate::support::{Project, Run, patch};

/// It has no issuer's shape, so only its name or its file gives it away.
const VALUE: &str = "k3j4h5g6f7d8s9a1";

fn apply(project: &Project, body: &str) -> Run {
    project.pipe(&["apply"], patch(body))
}

fn first_mask(text: &str) -> &str {
    // A prompt also names the bare prefix.
    &text[masks_in(text.as_bytes())
        .find(|mask| mask.len() > MASK_PREFIX.len())
        .unwrap_or_else(|| panic!("no mask in\n{text}"))]
}

#[track_caller]
fn assert_hides(run: &Run, hidden: &[&str]) {
    let shown = format!("{}{}", run.stdout, run.stderr);
    hidden.iter().for_each(|text| assert!(!shown.contains(text), "{text:?} is in\n{shown}"));
}
