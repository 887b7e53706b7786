//! One black-box case, and how it is judged. `fixtures/README.md` has the format.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use serde::Deserialize;

use crate::support::{Project, Run};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    pub why: String,
    expect: Expect,
    /// The one reason for which it may be refused.
    code: Option<String>,
    /// A further reason for which the run without history may be refused.
    rerun_code: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    patch: Written,
    #[serde(default)]
    before: BTreeMap<String, Written>,
    #[serde(default)]
    after: BTreeMap<String, Written>,
    folder: Option<String>,
    #[serde(default)]
    repeatable: bool,
    compare: Option<Compare>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Expect {
    Applied,
    Refused,
    AppliedOrRefused,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Compare {
    IgnoreLineEnds,
    IgnoreBlankLines,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Written {
    Text(String),
    Table(Table),
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Table {
    text: String,
    eol: Option<String>,
    encoding: Option<String>,
    mode: Option<String>,
    hex: Option<String>,
    link: Option<String>,
    dir: bool,
    gone: bool,
}

#[derive(Debug, Clone, PartialEq)]
enum Node {
    File(bstr::BString, u32),
    Link(String),
    Folder,
}

type Tree = BTreeMap<String, Node>;

impl Written {
    fn node(&self, usual_mode: u32) -> Option<Node> {
        let table = match self {
            Self::Text(text) => return Some(Node::File(text.as_str().into(), usual_mode)),
            Self::Table(Table { gone: true, .. }) => return None,
            Self::Table(Table { dir: true, .. }) => return Some(Node::Folder),
            Self::Table(Table { link: Some(target), .. }) => return Some(Node::Link(target.clone())),
            Self::Table(table) => table,
        };
        let text = table.text.replace('\n', table.eol.as_deref().unwrap_or("\n"));
        let bytes = match (&table.hex, table.encoding.as_deref()) {
            (Some(hex), _) => {
                let hex = hex.replace(' ', "");
                (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
            }
            (_, None) => text.into_bytes(),
            (_, Some("utf-8-sig")) => format!("\u{feff}{text}").into_bytes(),
            (_, Some("utf-16-le")) => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            (_, Some("utf-16-be")) => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            (_, Some("latin-1")) => text.chars().map(|character| u8::try_from(character).unwrap()).collect(),
            (_, Some(label)) => encoding_rs::Encoding::for_label(label.as_bytes()).unwrap().encode(&text).0.into(),
        };
        Some(Node::File(bytes.into(), table.mode.as_ref().map_or(usual_mode, |it| u32::from_str_radix(it, 8).unwrap())))
    }
}

fn put(path: &Path, node: Node) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    match node {
        Node::Folder => fs::create_dir_all(path).unwrap(),
        #[cfg(unix)]
        Node::Link(target) => std::os::unix::fs::symlink(target, path).unwrap(),
        #[cfg(windows)]
        Node::Link(_) => unreachable!("cases with links are ignored"),
        Node::File(bytes, mode) => {
            fs::write(path, bytes).unwrap();
            set_mode(path, mode);
        }
    }
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
}

#[cfg(unix)]
fn mode(found: &fs::Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::mode(found) & 0o777
}

#[cfg(windows)]
fn set_mode(path: &Path, mode: u32) {
    let mut permissions = fs::metadata(path).unwrap().permissions();
    permissions.set_readonly(mode == 0o444);
    fs::set_permissions(path, permissions).unwrap();
}

#[cfg(windows)]
fn mode(found: &fs::Metadata) -> u32 {
    if found.permissions().readonly() { 0o444 } else { 0o644 }
}

/// Everything in and beside the project, so that a write outside it shows too.
fn snapshot(root: &Path) -> Tree {
    let entries = ignore::WalkBuilder::new(root.parent().unwrap())
        .standard_filters(false)
        .filter_entry(|it| it.file_name() != ".ap")
        .build();
    let node = |path: &Path| {
        let name = match path.strip_prefix(root) {
            Ok(inside) => inside.display().to_string().replace(std::path::MAIN_SEPARATOR, "/"),
            Err(_) => format!("../{}", path.strip_prefix(root.parent().unwrap()).unwrap().display()),
        };
        let found = fs::symlink_metadata(path).unwrap();
        match fs::read_link(path) {
            Ok(target) => (name, Node::Link(target.display().to_string())),
            Err(_) if found.is_dir() => (name, Node::Folder),
            Err(_) => (name, Node::File(fs::read(path).unwrap().into(), mode(&found))),
        }
    };
    entries.map(|entry| node(entry.unwrap().path())).collect()
}

/// The code of each error that the run printed.
fn codes(run: &Run) -> Vec<&str> {
    run.stderr.lines().filter_map(|line| line.strip_prefix("error[")?.split(']').next()).collect()
}

fn unexpected(what: &str, run: &Run) -> Result<(), String> {
    Err(format!("{what}: exit status {}, codes {:?}\n{}{}", run.status, codes(run), run.stdout, run.stderr))
}

impl Case {
    /// Whether it has a link, or a mode that Windows lacks.
    pub fn needs_unix(&self) -> bool {
        let mut nodes = self.before.values().chain(self.after.values()).filter_map(|written| written.node(0o644));
        nodes.any(|node| !matches!(node, Node::Folder | Node::File(_, 0o644 | 0o444)))
    }

    pub fn judge(&self) -> Result<(), String> {
        let project = Project::new(&[]);
        let (root, patch) = (project.path(self.folder.as_deref().unwrap_or("project")), project.home().join("patch"));
        put(&root, Node::Folder);
        put(&patch, self.patch.node(0o644).unwrap());
        self.before.iter().for_each(|(path, written)| put(&root.join(path), written.node(0o644).unwrap()));
        let run = || Run::of(project.command(&["apply"]).args(&self.args).arg(&patch).current_dir(&root), None);

        let (before, first, now) = (snapshot(&root), run(), snapshot(&root));
        match first.status {
            1 if now != before => return unexpected("a refusal changed the tree", &first),
            1 if self.expect != Expect::Applied => return self.judge_refusal(&first),
            0 if self.expect != Expect::Refused => self.judge_tree(&before, &now)?,
            _ => return unexpected("the first run", &first),
        }

        let second = run();
        if second.status != 0 || snapshot(&root) != now {
            return unexpected("a second run failed or changed the tree", &second);
        }
        if self.repeatable {
            return Ok(());
        }

        fs::remove_dir_all(root.join(".ap")).ok();
        let third = run();
        let lacks_proof = |code: &str| {
            code == "maybe-applied" || code.ends_with("-not-found") || Some(code) == self.rerun_code.as_deref()
        };
        match third.status {
            _ if snapshot(&root) != now => unexpected("a run without history changed the tree again", &third),
            0 => Ok(()),
            1 if codes(&third).into_iter().any(lacks_proof) => Ok(()),
            _ => unexpected("a run without history, whose code is not the `rerun_code`", &third),
        }
    }

    fn judge_refusal(&self, run: &Run) -> Result<(), String> {
        match &self.code {
            Some(code) if codes(run).first() == Some(&code.as_str()) => Ok(()),
            Some(code) => unexpected(&format!("the refusal should be `{code}`"), run),
            None => unexpected("the case is refused, but names no `code`", run),
        }
    }

    fn judge_tree(&self, before: &Tree, now: &Tree) -> Result<(), String> {
        let (mut wanted, mut found) = (before.clone(), now.clone());
        for (path, written) in &self.after {
            let usual_mode = if let Some(&Node::File(_, mode)) = before.get(path).or(now.get(path)) { mode } else { 0 };
            match written.node(usual_mode) {
                Some(node) => drop(wanted.insert(path.clone(), node)),
                None => wanted.retain(|other, _| !Path::new(other).starts_with(path)),
            }
        }
        for tree in [&mut wanted, &mut found] {
            tree.retain(|path, node| *node != Node::Folder || self.after.contains_key(path));
        }
        for node in wanted.values_mut().chain(found.values_mut()) {
            if let (Node::File(bytes, _), Some(compare)) = (node, &self.compare) {
                let lines = bytes.lines().map(<[u8]>::trim_ascii_end);
                *bytes =
                    bstr::join("\n", lines.filter(|it| !it.is_empty() || *compare == Compare::IgnoreLineEnds)).into();
            }
        }
        if wanted == found { Ok(()) } else { Err(format!("wanted {wanted:#?}\nfound {found:#?}")) }
    }
}
