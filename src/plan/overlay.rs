//! The tree as the patch's steps so far would leave it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::case::Spellings;
use super::{Entry, PathError, ReadError, ReadResult, RelPath, Stamp, Tree};

#[derive(Debug, Clone)]
pub enum Node {
    Missing,
    /// A file that is on disk at `origin`, or that the patch makes.
    File {
        origin: Option<(RelPath, Stamp)>,
        document: Option<usize>,
    },
    Folder {
        origin: Option<RelPath>,
    },
    Link {
        origin: RelPath,
        target: Option<String>,
    },
    Special,
}

/// Where a path leads, with no link in it.
pub struct Resolved {
    pub path: RelPath,
    pub node: Node,
    /// A file that stands where the path needs a folder.
    pub blocker: Option<RelPath>,
    /// The last name as it was asked for, if any name stands in another letter case.
    pub asked_name: Option<String>,
}

pub struct Overlay<'a> {
    tree: &'a dyn Tree,
    /// Every path that was looked at or changed. The folders above each are here too.
    nodes: BTreeMap<String, Node>,
    /// Only where the tree ignores case. `nodes` then has each path in one spelling.
    spellings: Option<Spellings>,
}

impl<'a> Overlay<'a> {
    pub fn new(tree: &'a dyn Tree) -> Self {
        Self { tree, nodes: BTreeMap::new(), spellings: tree.ignores_case().then(Spellings::default) }
    }

    /// Follows the links above the path, and with `follow` also one at its end.
    pub fn resolve(&mut self, path: &RelPath, follow: bool) -> ReadResult<Result<Resolved, PathError>> {
        const MAX_LINKS: usize = 40;
        let (known, rest) = self.split_at_known_folder(path);
        let mut ahead: Vec<Cow<'_, str>> = rest.rsplit('/').map(Cow::from).collect();
        let (mut walked, mut links) = (String::with_capacity(path.as_str().len()) + known, 0);
        let (mut node, mut blocker, mut asked_name) = (Node::Missing, None, None);
        while let Some(name) = ahead.pop() {
            let parent = walked.len();
            match &*name {
                "" | "." => continue,
                ".." if walked.is_empty() => return Ok(Err(PathError::LinkLeaves)),
                ".." => walked.truncate(walked.rfind('/').unwrap_or(0)),
                name => walked.extend([if parent == 0 { "" } else { "/" }, name]),
            }
            if walked.is_empty() {
                continue;
            }
            if let Some(standing) = self.other_spelling(&walked) {
                (walked, asked_name) = (standing, Some(path.file_name().into()));
            }
            node = match self.node(&walked)? {
                Ok(node) => node,
                Err(error) => return Ok(Err(error)),
            };
            match &node {
                Node::Link { .. } if ahead.is_empty() && !follow => {}
                Node::Link { .. } if links == MAX_LINKS => return Ok(Err(PathError::LinkLoop)),
                Node::Link { target: None, .. } => return Ok(Err(PathError::LinkLeaves)),
                Node::Link { target: Some(target), .. } => {
                    links += 1;
                    ahead.extend(target.rsplit('/').map(|name| name.to_owned().into()));
                    walked.truncate(parent);
                    node = self.nodes.get(&walked).cloned().unwrap_or(Node::Missing);
                }
                Node::File { .. } | Node::Special if !ahead.is_empty() => blocker = RelPath::new(&walked).ok(),
                _ => {}
            }
        }
        let path = if walked == path.as_str() { Ok(path.clone()) } else { RelPath::new(&walked) };
        Ok(path.map(|path| Resolved { path, node, blocker, asked_name }))
    }

    /// The longest start of the path that is known to be a folder, and the rest.
    fn split_at_known_folder<'p>(&self, path: &'p RelPath) -> (&'p str, &'p str) {
        let path = path.as_str();
        let is_folder = |&end: &usize| matches!(self.nodes.get(&path[..end]), Some(Node::Folder { .. }));
        let end = path.rmatch_indices('/').map(|(end, _)| end).find(is_folder);
        end.map_or(("", path), |end| (&path[..end], &path[end + 1..]))
    }

    /// How a path whose folder has been looked at is really spelled, if that differs in letter case or by a short name.
    fn other_spelling(&mut self, path: &str) -> Option<String> {
        let spellings = self.spellings.as_mut()?;
        match spellings.latest(path).and_then(|known| self.nodes.get_key_value(known)) {
            // What is gone in one spelling is gone in all, whatever the tree still has.
            Some((_, Node::Missing)) => {
                self.insert(path.into(), Node::Missing);
                return None;
            }
            Some((known, _)) => return (known != path).then(|| known.clone()),
            None => {}
        }
        let (origin, name) = match path.rsplit_once('/').map(|(folder, name)| (self.nodes.get(folder), name)) {
            None => (None, path),
            Some((Some(Node::Folder { origin: Some(folder) }), name)) => (Some(folder), name),
            Some(_) => return None,
        };
        let beside = |other: &str| format!("{}{other}", &path[..path.len() - name.len()]);
        if let Some(stored) = spellings.stored(self.tree, origin, name) {
            return (stored != name).then(|| beside(stored));
        }
        let in_tree = RelPath::new(&origin.map_or(name.into(), |folder| format!("{folder}/{name}"))).ok()?;
        let long = beside(&self.tree.long_name(&in_tree).filter(|long| long != name)?);
        Some(self.other_spelling(&long).unwrap_or(long))
    }

    fn insert(&mut self, path: String, node: Node) {
        if let Some(earlier) = self.spellings.as_mut().and_then(|spellings| spellings.note(&path)) {
            self.nodes.remove(&earlier);
        }
        self.nodes.insert(path, node);
    }

    /// What stands at a path whose folder has been looked at.
    fn node(&mut self, path: &str) -> ReadResult<Result<Node, PathError>> {
        if let Some(node) = self.nodes.get(path) {
            return Ok(Ok(node.clone()));
        }
        let origin = match path.rsplit_once('/').map(|(folder, name)| (self.nodes.get(folder), name)) {
            None => RelPath::new(path),
            Some((Some(Node::Folder { origin: Some(folder) }), name)) => RelPath::new(&format!("{folder}/{name}")),
            Some(_) => return Ok(Ok(Node::Missing)),
        };
        let origin = match origin {
            Ok(origin) => origin,
            Err(error) => return Ok(Err(error)),
        };
        let node = match self.tree.entry(&origin).map_err(ReadError::of(&origin))? {
            Entry::Missing => Node::Missing,
            Entry::File(stamp) => Node::File { origin: Some((origin, stamp)), document: None },
            Entry::Folder => Node::Folder { origin: Some(origin) },
            Entry::Link(target) => Node::Link { origin, target },
            Entry::Special => Node::Special,
        };
        self.insert(path.into(), node.clone());
        Ok(Ok(node))
    }

    pub fn set(&mut self, path: &RelPath, node: Node) {
        self.insert(path.as_str().into(), node);
    }

    /// The folders above a resolved path that do not exist, from the top down.
    pub fn missing_above(&self, path: &RelPath) -> Vec<RelPath> {
        let is_missing = |folder: &RelPath| !matches!(self.nodes.get(folder.as_str()), Some(Node::Folder { .. }));
        let mut missing: Vec<RelPath> =
            std::iter::successors(path.parent(), RelPath::parent).take_while(is_missing).collect();
        missing.reverse();
        missing
    }

    /// Takes away what is known at and below the path. Each node comes with what follows the path in its own.
    pub fn take(&mut self, path: &RelPath) -> Vec<(String, Node)> {
        let below = self.nodes.range(format!("{path}/")..format!("{path}0")).map(|(known, _)| known.clone());
        let known: Vec<String> = std::iter::once(path.as_str().into()).chain(below).collect();
        let take = |known: String| Some((known[path.as_str().len()..].into(), self.nodes.remove(&known)?));
        let taken = known.into_iter().filter_map(take).collect();
        self.set(path, Node::Missing);
        taken
    }

    pub fn put(&mut self, path: &RelPath, nodes: Vec<(String, Node)>) {
        nodes.into_iter().for_each(|(rest, node)| self.insert(format!("{path}{rest}"), node));
    }

    /// Each document that is still there, with its path.
    pub fn documents(&self) -> impl Iterator<Item = (usize, &str)> {
        self.nodes.iter().filter_map(|(path, node)| match node {
            Node::File { document, .. } => Some(((*document)?, path.as_str())),
            _ => None,
        })
    }
}
