//! Applies a patch to the project around the current folder, through the library.
//!
//!     cargo run --example apply -- answer.md

use std::error::Error;
use std::process::ExitCode;
use std::{env, fs};

use ap::ops::Job;
use ap::patch;
use ap::plan::Options;
use ap::report::Findings;
use ap::workspace::Workspace;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let path = env::args().nth(1).ok_or("name the patch")?;
    let text = fs::read_to_string(&path)?;
    let patch = patch::read(&text, None);

    let workspace = Workspace::find(None, &env::current_dir()?)?;
    let locked = workspace.lock()?;
    let job = Job { text: &text, patch: &patch, options: &Options::default(), partial: false };
    let prepared = job.prepare(&workspace, &locked)?;
    let ending = prepared.commit(&workspace, &locked)?;

    let findings = Findings::new(&path, &text, &patch, &prepared.plan, ending);
    anstream::eprint!("{}", findings.diagnostics());
    anstream::print!("{}", findings.summary(false));
    Ok(if ending.is_success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
