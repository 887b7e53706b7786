//! One spelling for each path, in a tree that ignores letter case.

use foldhash::HashMap;

use super::{RelPath, Tree};

/// Both maps are keyed by lower case.
#[derive(Default)]
pub struct Spellings {
    latest: HashMap<String, String>,
    /// The names in each folder of the tree that was looked into.
    listings: HashMap<Option<RelPath>, HashMap<String, String>>,
}

impl Spellings {
    /// Makes this the path's spelling, and gives the one before.
    pub fn note(&mut self, path: &str) -> Option<String> {
        self.latest.insert(path.to_lowercase(), path.into())
    }

    pub fn latest(&self, path: &str) -> Option<&String> {
        self.latest.get(&path.to_lowercase())
    }

    /// How the tree spells a name in one of its folders.
    pub fn stored(&mut self, tree: &dyn Tree, folder: Option<&RelPath>, name: &str) -> Option<&str> {
        let list = || tree.names(folder).into_iter().map(|name| (name.to_lowercase(), name)).collect();
        self.listings.entry(folder.cloned()).or_insert_with(list).get(&name.to_lowercase()).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use std::io;

    use bytes::Bytes;
    use encoding_rs::Encoding;

    use crate::plan::{Entry, MemoryTree, Options, RelPath, Stamp, Tree, plan};

    /// Finds a path in any case, as NTFS and APFS do.
    struct Caseless(MemoryTree);

    impl Caseless {
        fn stored(&self, path: &RelPath) -> RelPath {
            let mut starts = self.0.files.keys().filter_map(|file| file.get(..path.as_str().len()));
            let stored = starts.find(|start| start.eq_ignore_ascii_case(path.as_str()));
            RelPath::new(stored.unwrap_or(path.as_str())).unwrap()
        }
    }

    impl Tree for Caseless {
        fn entry(&self, path: &RelPath) -> io::Result<Entry> {
            self.0.entry(&self.stored(path))
        }

        fn read(&self, path: &RelPath, stamp: &Stamp) -> io::Result<Bytes> {
            self.0.read(&self.stored(path), stamp)
        }

        fn name(&self) -> &str {
            ""
        }

        fn charset(&self, _: &RelPath) -> Option<&'static Encoding> {
            None
        }

        fn namesakes(&self, _: &str) -> Vec<RelPath> {
            Vec::new()
        }

        fn ignores_case(&self) -> bool {
            true
        }

        fn names(&self, folder: Option<&RelPath>) -> Vec<String> {
            let prefix = folder.map_or(String::new(), |folder| format!("{folder}/"));
            self.0.files.keys().filter_map(|file| Some(file.strip_prefix(&prefix)?.split('/').next()?.into())).collect()
        }
    }

    /// The files after the patch, or the first refusal. `|` ends a line of the patch, and `@` is its ID.
    fn outcome(body: &str) -> String {
        let text = format!("@ AP 3.2|{body}|@ END|").replace('|', "\n").replace('@', "1a2b3c4d");
        let mut tree = Caseless(MemoryTree::from_iter([("src/User.py", "a\nb\n")]));
        let planned = plan(&crate::patch::read(&text, None), &tree, &Options::default()).unwrap();
        if let Some(refusal) = planned.refusals.first() {
            return refusal.cause.code().into();
        }
        tree.0.apply(&planned.changes);
        let file = |(path, bytes): (&String, &Bytes)| format!("{path}={}", str::from_utf8(bytes).unwrap());
        tree.0.files.iter().map(file).collect::<String>().replace('\n', "|")
    }

    #[test]
    fn two_spellings_are_one_file() {
        let edits = "@ FILE|SRC/user.py|@ REPLACE|@ snippet|a|@ content|x|@ FILE|src/USER.py|@ DELETE|@ snippet|b";
        assert_eq!(outcome(edits), "src/User.py=x|");
        assert_eq!(outcome("@ FILE|src/user.py|@ CREATE|@ content|x"), "file-exists");
        assert_eq!(outcome("@ FILE|n|@ CREATE|@ content|x|@ FILE|N|@ CREATE|@ content|y"), "file-exists");
        assert_eq!(outcome("@ FILE|Src/n|@ CREATE|@ content|x"), "src/User.py=a|b|src/n=x|");
    }

    #[test]
    fn a_deleted_file_is_gone_in_every_spelling() {
        let delete = "@ FILE|src/User.py|@ DELETE|@ FILE|src/user.py";
        assert_eq!(outcome(&format!("{delete}|@ CREATE|@ content|x")), "src/user.py=x|");
        assert_eq!(outcome(&format!("{delete}|@ REPLACE|@ snippet|a|@ content|x")), "file-not-found");
    }

    #[test]
    fn a_rename_may_change_only_the_case() {
        let then_edit = "@ FILE|src/User.py|@ DELETE|@ snippet|a";
        assert_eq!(outcome(&format!("@ FILE|src/User.py|@ RENAME|src/user.py|{then_edit}")), "src/user.py=b|");
        assert_eq!(outcome(&format!("@ FILE|src|@ RENAME|Src|{then_edit}")), "Src/User.py=b|");
        assert_eq!(outcome("@ FILE|src/user.py|@ RENAME|src/User.py"), "src/User.py=a|b|");
        assert_eq!(outcome("@ FILE|src/User.py|@ RENAME|Src/User.py"), "file-exists");
    }
}
