//! Finds and reads the library's files, with their secrets masked.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use crate::agent::Problem;
use crate::context::{Malformed, Reason, is_apignored};
use crate::plan::{RelPath, slashed};
use crate::secrets::{ProjectSecrets, is_secret_file};
use crate::text::decode;

const MAX_MIB: u64 = 32;

pub fn is_personal(path: &str) -> bool {
    Path::new(path).is_absolute()
}

pub fn stem(path: &str) -> &str {
    let path = path.strip_suffix("/SKILL.md").or(path.strip_suffix(".md")).unwrap_or(path);
    path.rsplit('/').next().unwrap_or(path)
}

pub fn read_all<T>(
    root: &Path,
    paths: Vec<String>,
    parse: impl Fn(&str, &str) -> Result<T, Malformed>,
    problems: &mut Vec<Problem>,
) -> Vec<T> {
    let secrets = OnceCell::new();
    let read = |path: String| {
        let secrets = secrets.get_or_init(|| ProjectSecrets::at(root));
        let text = if is_personal(&path) { read_personal(&path, secrets) } else { read_text(root, &path, secrets) };
        let text = text.map_err(|why| Malformed { line: 1, problem: format!("cannot read it: {why}") });
        let parsed = text.and_then(|text| parse(&path, &text));
        parsed.map_err(|fault| problems.push(Problem { name: stem(&path).into(), path, fault })).ok()
    };
    paths.into_iter().filter_map(read).collect()
}

/// Sorted, from the root.
pub fn entries(root: &Path, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| format!("{folder}/{}", entry.file_name().to_string_lossy())).collect();
    paths.sort_unstable();
    paths
}

pub fn markdown_in(root: &Path, folder: &str) -> Vec<String> {
    let below = |path: String| match root.join(&path).symlink_metadata() {
        Ok(found) if found.is_dir() => markdown_in(root, &path),
        _ => Vec::from_iter(path.ends_with(".md").then_some(path)),
    };
    entries(root, folder).into_iter().flat_map(below).collect()
}

/// The regular file at `path`, if no link leads it out of `root` or to a secret or withheld file.
pub fn confined(root: &Path, path: &str) -> Result<PathBuf, Reason> {
    let real = dunce::canonicalize(root.join(path))?;
    let inside = slashed(real.strip_prefix(root).map_err(|_| Reason::LinkLeaves)?);
    match real.metadata()? {
        found if !found.is_file() => Err(Reason::Special),
        _ if RelPath::new(&inside).is_err() || is_secret_file(path) || is_secret_file(&inside) => Err(Reason::Secret),
        _ if real != root.join(path) && is_apignored(root, &inside) => Err(Reason::Secret),
        found if found.len() > MAX_MIB << 20 => Err(Reason::TooLarge(MAX_MIB)),
        _ => Ok(real),
    }
}

/// The user's own links may lead anywhere, as they do into a folder of dotfiles.
fn read_personal(path: &str, secrets: &ProjectSecrets) -> Result<String, Reason> {
    let real = dunce::canonicalize(path)?;
    read_text(real.parent().unwrap_or(&real), &slashed(&real), secrets)
}

/// A file's text as a model may see it.
pub fn read_text(root: &Path, path: &str, secrets: &ProjectSecrets) -> Result<String, Reason> {
    let (text, _) = decode(fs::read(confined(root, path)?)?.into(), None)?;
    Ok(secrets.mask_file(path, &String::from_utf8_lossy(&text)).replace("\r\n", "\n"))
}
