//! The README, `docs/` and the help, checked against the binary and the source.

mod codes;
#[cfg(unix)]
mod examples;
#[cfg(unix)]
mod guide;
mod help;

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &str) -> String {
    fs::read_to_string(source(path)).unwrap()
}

/// The first group of each match.
fn found<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|groups| groups.get(1).unwrap().as_str()).collect()
}

/// The README and the pages in the folders.
fn pages(folders: &[&str]) -> Vec<String> {
    let mut pages = vec!["README.md".to_owned()];
    for folder in folders {
        let names = fs::read_dir(source(folder)).unwrap().map(|entry| entry.unwrap().file_name());
        pages.extend(names.map(|name| format!("{folder}/{}", name.display())).filter(|page| page.ends_with(".md")));
    }
    pages
}

#[track_caller]
fn assert_none(problems: &[String]) {
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let is_kept = |character: char| character.is_alphanumeric() || " -_".contains(character);
    let slug = |heading: &&str| heading.to_lowercase().replace(|it| !is_kept(it), "").replace(' ', "-");
    found("(?m)^#+ (.*)", &fs::read_to_string(page).unwrap()).iter().any(|heading| slug(heading) == anchor)
}

#[test]
fn links_resolve() {
    let mut broken = Vec::new();
    for page in pages(&["docs", "spec"]) {
        for link in found(r"\]\(([^):\s]+)\)", &read(&page)) {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { source(&page) } else { source(&page).with_file_name(path) };
            if !target.exists() || !(anchor.is_empty() || has_heading(&target, anchor)) {
                broken.push(format!("{page}: {link}"));
            }
        }
    }
    assert_none(&broken);
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read("README.md");
    let mut missing = pages(&["docs"]).split_off(1);
    missing.retain(|page| !readme.contains(&format!("]({page}) |")));
    assert_none(&missing);
}
