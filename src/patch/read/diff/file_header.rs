//! What a unified diff says about a file before its hunks.

use std::borrow::Cow;

use crate::patch::Span;
use crate::patch::read::cursor::{Cursor, InputLine, split_margin};

#[derive(Default)]
pub struct FileHeader<'a> {
    pub span: Span,
    /// The names on the `diff --git` line, and on the `---` and `+++` lines.
    git_names: Option<[Cow<'a, str>; 2]>,
    names: Option<[Cow<'a, str>; 2]>,
    renamed_from: Option<Cow<'a, str>>,
    pub renamed_to: Option<Cow<'a, str>>,
    pub is_git: bool,
    pub is_new: bool,
    pub is_deleted: bool,
    pub executable: Option<bool>,
    /// The `index` line shows that the new file has content.
    has_new_content: bool,
    pub new_blob: Option<String>,
    pub is_binary: bool,
    pub unsupported: Option<&'static str>,
}

/// Whether `text` is a `---` line with a `+++` line below it.
#[inline]
pub fn starts_plain(text: &str, below: &Cursor<'_>) -> bool {
    text.starts_with("--- ") && below.peek().is_some_and(|next| split_margin(next.text).1.starts_with("+++ "))
}

pub fn starts(text: &str, below: &Cursor<'_>) -> bool {
    ["diff --git ", "diff --cc "].iter().any(|opener| text.starts_with(opener))
        || (text.starts_with("Binary files ") && text.trim_end().ends_with(" differ"))
        || starts_plain(text, below)
}

/// Whether a `---` and a `+++` line name one file.
pub fn names_agree(old: &str, new: &str) -> bool {
    let [(old, no_old), (new, no_new)] = [old, new].map(|line| name_on(line.get(4..).unwrap_or_default()));
    no_old
        || no_new
        || old == new
        || (below_first_folder(&old).is_some() && below_first_folder(&old) == below_first_folder(&new))
}

impl<'a> FileHeader<'a> {
    pub fn read(cursor: &mut Cursor<'a>) -> Self {
        let mut header = Self { span: cursor.offset()..cursor.offset(), ..Self::default() };
        while let Some(line) = cursor.peek().filter(|line| header.names.is_none() && header.take(*line, cursor)) {
            cursor.next();
            let last = if header.names.is_some() { cursor.next().unwrap_or(line) } else { line };
            header.span.end = last.end();
        }
        header
    }

    /// Notes what a line says, if it is part of this header.
    fn take(&mut self, line: InputLine<'a>, at_line: &Cursor<'a>) -> bool {
        let text = line.text;
        let after = |prefix: &str| text.strip_prefix(prefix).map(str::trim);
        let is_first = self.span.is_empty();
        if let Some(names) = after("diff --git ").filter(|_| is_first) {
            (self.is_git, self.git_names) = (true, split_git_names(names));
        } else if is_first && text.starts_with("diff --cc ") {
            self.unsupported = Some("the combined diff of a merge");
        } else if let Some(old) = after("--- ") {
            let new = at_line.clone().nth(1).and_then(|next| split_margin(next.text).1.strip_prefix("+++ "));
            let Some([(old, no_old), (new, no_new)]) = new.map(|new| [old, new].map(name_on)) else { return false };
            self.is_new |= no_old && !no_new;
            self.is_deleted |= no_new && !no_old;
            self.names = Some([old, new]);
        } else if let Some(mode) = after("new file mode ") {
            self.is_new = true;
            self.executable = Some(self.mode(mode)).filter(|executable| *executable);
        } else if let Some(mode) = after("deleted file mode ") {
            self.is_deleted = true;
            self.mode(mode);
        } else if let Some(mode) = after("new mode ") {
            self.executable = Some(self.mode(mode));
        } else if let Some(path) = after("rename from ") {
            self.renamed_from = Some(unquote(path));
        } else if let Some(path) = after("rename to ") {
            self.renamed_to = Some(unquote(path));
        } else if text.starts_with("copy from ") || text.starts_with("copy to ") {
            self.unsupported = Some("a copy of a file");
        } else if let Some(index) = after("index ") {
            self.index(index);
        } else if text.starts_with("Binary files ") || text.starts_with("GIT binary patch") {
            self.is_binary = true;
        } else {
            return ["old mode ", "similarity index ", "dissimilarity index "]
                .iter()
                .any(|known| text.starts_with(known));
        }
        true
    }

    fn mode(&mut self, mode: &str) -> bool {
        match mode {
            "120000" => self.unsupported = Some("a change to a symbolic link"),
            "160000" => self.unsupported = Some("a change to a submodule"),
            _ => {}
        }
        u32::from_str_radix(mode, 8).is_ok_and(|mode| mode & 0o100 != 0)
    }

    fn index(&mut self, index: &str) {
        const EMPTY_BLOBS: [&str; 2] = ["e69de29", "473a0f4"];
        let (hashes, mode) = index.split_once(' ').unwrap_or((index, ""));
        self.new_blob = hashes.split_once("..").map(|(_, new)| new.into());
        let new = hashes.rsplit('.').next().unwrap_or_default();
        self.has_new_content = !EMPTY_BLOBS.iter().any(|empty| new.starts_with(empty));
        self.mode(mode);
    }

    /// Whether the header is a whole change without any hunk.
    pub fn stands_alone(&self) -> bool {
        let is_empty_file = self.is_new && (!self.has_new_content || self.names.is_some() && !self.is_git);
        let is_renamed = self.renamed_from.is_some() && self.renamed_to.is_some();
        self.is_deleted
            || (self.names.is_none() && (is_empty_file || (!self.is_new && (is_renamed || self.executable.is_some()))))
    }

    /// The file to change, without the prefix that the diff program gave it.
    pub fn path(&self) -> Option<Cow<'a, str>> {
        if let Some(from) = &self.renamed_from {
            return Some(from.clone());
        }
        let [old, new] = self
            .git_names
            .as_ref()
            .filter(|_| self.names.is_none() || self.is_new || self.is_deleted)
            .or(self.names.as_ref())?;
        let (name, has_prefix) = match (&**old, &**new) {
            (NO_FILE, NO_FILE) => return None,
            (NO_FILE, _) => (new, new.starts_with("b/")),
            (_, NO_FILE) => (old, old.starts_with("a/")),
            _ if old == new => (new, false),
            _ if below_first_folder(old).is_some() && below_first_folder(old) == below_first_folder(new) => (new, true),
            // `diff -u notes notes.new`
            _ if new.starts_with(&**old) => (old, false),
            _ => (new, old.starts_with("a/") && new.starts_with("b/")),
        };
        let prefix = if has_prefix { name.find('/')? + 1 } else { 0 };
        Some(match name {
            Cow::Borrowed(name) => name[prefix..].into(),
            Cow::Owned(name) => name[prefix..].to_owned().into(),
        })
    }
}

const NO_FILE: &str = "/dev/null";

fn below_first_folder(path: &str) -> Option<&str> {
    path.split_once('/').map(|(_, rest)| rest)
}

/// The name on a `---` or `+++` line, and whether it stands for no file: `diff -N` dates those to 1970.
fn name_on(rest: &str) -> (Cow<'_, str>, bool) {
    let is_date = |text: &str| {
        text.len() > 16
            && text
                .bytes()
                .zip(b"0000-00-00 00:00")
                .all(|(byte, shape)| byte == *shape || (*shape == b'0' && byte.is_ascii_digit()))
    };
    let dated =
        || rest.match_indices(' ').map(|(at, _)| (&rest[..at], &rest[at + 1..])).find(|(_, date)| is_date(date));
    let (name, date) = rest.split_once('\t').or_else(dated).unwrap_or((rest, ""));
    let name = match name.trim() {
        "a/dev/null" | "b/dev/null" | "dev/null" => NO_FILE,
        name => name,
    };
    let is_epoch = date.starts_with("1970-01-01") || date.starts_with("1969-12-31");
    (unquote(name), name == NO_FILE || is_epoch)
}

/// Names may hold spaces, so the line can be split only where it is quoted or its halves agree.
fn split_git_names(names: &str) -> Option<[Cow<'_, str>; 2]> {
    let middle = Some(names.len() / 2).filter(|&middle| names.as_bytes().get(middle) == Some(&b' '));
    let at = middle.or_else(|| names.find(" \"")).or_else(|| names.find(" b/")).or_else(|| names.find(' '))?;
    Some([unquote(&names[..at]), unquote(&names[at + 1..])])
}

/// Git writes an unusual name as a C string.
pub fn unquote(name: &str) -> Cow<'_, str> {
    let Some(inner) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else { return name.into() };
    let (mut bytes, mut rest) = (Vec::new(), inner.as_bytes());
    while !rest.is_empty() {
        let (byte, length) = match *rest {
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), 4)
            }
            // These letters stand for the bytes 7 to 13.
            [b'\\', letter, ..] => {
                (b"abtnvfr".iter().position(|&known| known == letter).map_or(letter, |at| at as u8 + 7), 2)
            }
            _ => (rest[0], 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    // A name that is not UTF-8 stays as written, and is then not found.
    String::from_utf8(bytes).map_or(name.into(), Cow::Owned)
}

pub fn starts_a_commit(text: &str) -> bool {
    let hash = text.strip_prefix("From ").or_else(|| text.strip_prefix("commit "));
    hash.is_some_and(|hash| hash.bytes().take_while(u8::is_ascii_hexdigit).count() >= 7)
}
