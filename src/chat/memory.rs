//! What the packs showed, so that `ap apply` can tell which lines a model never saw.

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::context::{
    File, Pack, PackRequest, Reason, RowSet, Seen, SeenFile, Selection, Shown, Visibility, line_hashes,
};
use crate::plan::ShownPart;
use crate::syntax::Language;
use crate::text::{Lines, Rows};
use crate::workspace::{Error, State};

const FOLDER: &str = "pack";
const INDEX: &str = "index.json";
const FORMAT: u32 = 1;
/// More than any chat takes. Of a larger pack only digests are kept, which can refuse a patch but not merge it.
const MAX_PACK_BYTES: usize = 8 << 20;
/// The largest programs that a budget left out are kept too, so that a later change can be sent without the rest.
const LEFT_OUT_BYTES: usize = 4 << 20;
const SMALLEST_LEFT_OUT_BYTES: usize = 4000;
const MAX_BYTES: usize = 32 << 20;
const MAX_VERSIONS: usize = 8;
const MAX_AGE_SECONDS: u64 = 7 * 24 * 60 * 60;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ChatMemory {
    version: u32,
    /// Each pack starts a chat, unless it only brings the last one up to date.
    chat: u64,
    selection: Option<Selection>,
    /// With the outline globs, how the pack that started the chat was fitted.
    #[serde(default)]
    budget: Option<usize>,
    #[serde(default)]
    outline: Vec<String>,
    /// The first line of the chat's latest task.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    task: Option<String>,
    files: BTreeMap<String, KnownFile>,
    /// The files that hold the texts, by digest and size, the oldest first.
    stores: Vec<(u64, usize)>,
    /// Texts that are not saved yet.
    #[serde(skip)]
    fresh: Vec<u8>,
}

/// What a model knows of one file.
#[derive(Debug, Serialize, Deserialize)]
pub struct KnownFile {
    /// How much was shown to the latest chat that knows of the file.
    #[serde(rename = "sight")]
    visibility: Visibility,
    chat: u64,
    /// In seconds since 1970.
    at: u64,
    /// Of the text that the file had then.
    digest: u64,
    /// That text, if it was left out and is kept.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    left_out: Option<KnownVersion>,
    /// The text that was last shown, and what the model's own patches made of it, the oldest first.
    pub versions: Vec<KnownVersion>,
    /// The rows of the first version that were not shown.
    #[serde(default, skip_serializing_if = "RowSet::is_empty")]
    gaps: RowSet,
}

impl KnownFile {
    /// What the model was shown of a file that has these lines now. If the old text is lost, nothing counts as shown.
    pub fn shown_part(&self, now: &Lines, state: State) -> ShownPart {
        match self.versions.first().and_then(|version| version.shown(state)) {
            Some(shown) => self.gaps.shown_part(&line_hashes(&Lines::new(shown.into())), &line_hashes(now)),
            None => ShownPart { gaps: RowSet::from(0..now.count()).ranges().collect(), ..ShownPart::default() },
        }
    }

    pub fn has_gaps(&self) -> bool {
        !self.gaps.is_empty()
    }

    fn as_seen(&self) -> SeenFile<'_> {
        SeenFile { visibility: self.visibility, digest: self.digest, gaps: &self.gaps }
    }

    fn versions_mut(&mut self) -> impl Iterator<Item = &mut KnownVersion> {
        self.versions.iter_mut().chain(&mut self.left_out)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct KnownVersion {
    digest: u64,
    /// It is kept as it was shown, with masks.
    text: Option<StoredText>,
}

/// A text's store (none until it is saved), start and end.
type StoredText = (Option<u64>, usize, usize);

impl KnownVersion {
    pub fn is(&self, text: &[u8]) -> bool {
        self.digest == xxh3_64(text)
    }

    /// Its text with masks, if that is still kept.
    pub fn shown(&self, state: State) -> Option<Vec<u8>> {
        let (store, start, end) = self.text?;
        Some(state.read(&store_name(store?)).ok()??.get(start..end)?.into())
    }
}

fn store_name(digest: u64) -> String {
    format!("{FOLDER}/{digest:016x}")
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}

/// The rows of a shown file that neither this pack nor an earlier one of its chat showed.
fn gaps(file: &File) -> RowSet {
    if file.shown != Shown::Parts {
        return RowSet::default();
    }
    let count = Lines::new(file.source().as_bytes().to_vec().into()).count();
    file.rows.complement(count).without(&file.seen_before)
}

impl ChatMemory {
    /// There is none before the first pack.
    pub fn load(state: State) -> Result<Option<Self>, Error> {
        let mut memory = state.read_json(&format!("{FOLDER}/{INDEX}"), FORMAT, |it: &Self| it.version)?;
        let oldest = now().saturating_sub(MAX_AGE_SECONDS);
        if let Some(memory) = &mut memory {
            memory.files.retain(|_, known| known.at >= oldest);
        }
        Ok(memory)
    }

    /// What the last pack chose.
    pub fn selection(&self) -> Option<&Selection> {
        self.selection.as_ref()
    }

    /// Whether all that was packed is forgotten.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Counts the packs that started a chat.
    pub fn chat(&self) -> u64 {
        self.chat
    }

    pub fn task(&self) -> Option<&str> {
        self.task.as_deref()
    }

    pub fn budget(&self) -> Option<usize> {
        self.budget
    }

    pub fn outline(&self) -> &[String] {
        &self.outline
    }

    pub fn known(&self, path: &str) -> Option<&KnownFile> {
        self.files.get(path)
    }

    /// The known paths in a folder, at any depth. A file's path gives itself.
    pub fn known_in<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a str> {
        let from_there = self.files.range(folder.to_owned()..).map(|(path, _)| path.as_str());
        let alike = from_there.take_while(move |path| path.starts_with(folder));
        alike.filter(|path| matches!(path.as_bytes().get(folder.len()), None | Some(b'/')))
    }

    /// What the current chat knows of the file.
    fn known_to_chat(&self, path: &str) -> Option<&KnownFile> {
        self.known(path).filter(|known| known.chat == self.chat)
    }

    /// Whether the latest chat was shown only parts of the file.
    pub fn was_shown_in_part(&self, path: &str) -> bool {
        self.known_to_chat(path).is_some_and(|known| known.visibility == Visibility::Parts)
    }

    /// Takes in a pack that went out. It starts a chat, unless it only brings the last one up to date.
    pub fn add_pack(&mut self, pack: &Pack, request: &PackRequest) {
        if request.seen.is_none() {
            self.chat += 1;
            // An answer from an earlier chat may still come.
            self.files.retain(|_, known| known.has_gaps() || known.versions.iter().any(|it| it.text.is_some()));
            self.selection = Some(request.selection.clone());
            (self.budget, self.outline) = (request.budget, request.outline.clone());
        }
        if request.seen.is_none() || request.task.is_some() {
            self.task = request.task.and_then(|task| task.trim().lines().next()).map(String::from);
        }
        let is_patchable = |file: &&File| matches!(file.shown, Shown::Whole | Shown::Parts);
        let size: usize = pack.files.iter().filter(is_patchable).map(|file| file.source().len()).sum();
        let mut left_out = Vec::new();
        for file in &pack.files {
            match file.reason() {
                Some(Reason::Seen | Reason::Prompt) => {}
                Some(Reason::Deleted | Reason::Missing) => drop(self.files.remove(&file.path)),
                // Its changes have still not been sent.
                Some(Reason::Budget) if self.known_to_chat(&file.path).is_some() => {}
                _ if is_patchable(&file) => self.add_shown(file, size <= MAX_PACK_BYTES),
                _ => {
                    self.add_named(file);
                    left_out.push(file);
                }
            }
        }
        if request.masks {
            self.keep_largest(left_out);
        }
    }

    /// Takes in a file that the current chat asked for. What it has seen of the same text stays seen.
    pub fn add_asked(&mut self, file: &File, state: State) {
        if !matches!(file.shown, Shown::Whole | Shown::Parts) {
            return;
        }
        let lines = Lines::new(file.source().as_bytes().to_vec().into());
        let unseen = match self.known_to_chat(&file.path).filter(|known| known.visibility >= Visibility::Parts) {
            Some(known) if known.digest == file.digest => known.as_seen().unseen_rows(lines.count()),
            // The model's own patches have made this text.
            Some(known) if known.versions.iter().any(|version| version.digest == file.digest) => {
                known.shown_part(&lines, state).gaps.into_iter().filter(|_| known.has_gaps()).collect()
            }
            _ => (0..lines.count()).into(),
        };
        let mut file = file.clone();
        file.seen_before = unseen.complement(lines.count());
        self.add_shown(&file, true);
    }

    fn add_shown(&mut self, file: &File, keeps_text: bool) {
        let (digest, gaps) = (file.digest, gaps(file));
        let visibility = if gaps.is_empty() { Visibility::Whole } else { Visibility::Parts };
        let versions = vec![KnownVersion { digest, text: keeps_text.then(|| self.keep(file.source())).flatten() }];
        let known = KnownFile { visibility, chat: self.chat, at: now(), digest, left_out: None, versions, gaps };
        self.files.insert(file.path.clone(), known);
    }

    /// What an earlier pack showed of the file stays known.
    fn add_named(&mut self, file: &File) {
        let visibility = if file.shown == Shown::Outline { Visibility::Outline } else { Visibility::Name };
        let earlier = self.files.remove(&file.path).filter(|known| !known.versions.is_empty());
        let (at, versions, gaps) =
            earlier.map_or((now(), Vec::new(), RowSet::default()), |it| (it.at, it.versions, it.gaps));
        let known = KnownFile { visibility, chat: self.chat, at, digest: file.digest, left_out: None, versions, gaps };
        self.files.insert(file.path.clone(), known);
    }

    fn keep_largest(&mut self, mut files: Vec<&File>) {
        files.retain(|file| file.source().len() >= SMALLEST_LEFT_OUT_BYTES && !Language::of(&file.path).is_prose());
        files.sort_by_key(|file| std::cmp::Reverse(file.source().len()));
        let mut room = LEFT_OUT_BYTES;
        for file in files {
            let Some(left) = room.checked_sub(file.source().len()) else { continue };
            room = left;
            let version = KnownVersion { digest: file.digest, text: self.keep(file.source()) };
            self.files.entry(file.path.clone()).and_modify(|known| known.left_out = Some(version));
        }
    }

    /// Takes in a text that the model wrote itself, or was told.
    pub fn add_version(&mut self, path: &str, text: &[u8]) {
        let shown = self.keep(&crate::secrets::mask_file(path, &String::from_utf8_lossy(text)));
        let version = KnownVersion { digest: xxh3_64(text), text: shown };
        let known = self.files.entry(path.into()).or_insert(KnownFile {
            visibility: Visibility::Whole,
            chat: self.chat,
            at: 0,
            digest: 0,
            left_out: None,
            versions: Vec::new(),
            gaps: RowSet::default(),
        });
        // The first stays, since the gaps and the next pack's changes are told from it.
        let mut later = known.versions.split_off(known.versions.len().min(1));
        later.retain(|kept| kept.digest != version.digest);
        known.versions.extend(later.drain(later.len().saturating_sub(MAX_VERSIONS - 2)..));
        known.versions.push(version);
        known.at = now();
    }

    /// The model knows that nothing stands at `from` now, and that what stood there is at `to`.
    pub fn moved(&mut self, from: &str, to: Option<&str>) {
        for path in self.known_in(from).map(String::from).collect::<Vec<_>>() {
            let known = self.files.remove(&path);
            self.files.extend(to.map(|to| format!("{to}{}", &path[from.len()..])).zip(known));
        }
    }

    fn keep(&mut self, shown: &str) -> Option<StoredText> {
        let (start, end) = (self.fresh.len(), self.fresh.len() + shown.len());
        (end <= MAX_PACK_BYTES).then(|| {
            self.fresh.extend(shown.as_bytes());
            (None, start, end)
        })
    }

    pub fn save(mut self, state: State) -> Result<(), Error> {
        let fresh = xxh3_64(&self.fresh);
        state.write(&store_name(fresh), &self.fresh)?;
        self.stores.retain(|&(digest, _)| digest != fresh);
        self.stores.push((fresh, self.fresh.len()));
        let texts = self.files.values_mut().flat_map(KnownFile::versions_mut).filter_map(|it| it.text.as_mut());
        let used: foldhash::HashSet<u64> = texts.map(|(store, ..)| *store.get_or_insert(fresh)).collect();
        self.stores.retain(|(digest, _)| used.contains(digest));
        while self.stores.iter().map(|(_, size)| size).sum::<usize>() > MAX_BYTES {
            self.stores.remove(0);
        }
        self.version = FORMAT;
        state.write(&format!("{FOLDER}/{INDEX}"), &serde_json::to_vec(&self).expect("its keys are strings"))?;
        let kept: Vec<String> = self.stores.iter().map(|&(digest, _)| store_name(digest)).collect();
        let names = state.list(FOLDER)?.into_iter().filter(|name| name != INDEX).map(|name| format!("{FOLDER}/{name}"));
        names.filter(|name| !kept.contains(name)).try_for_each(|name| state.remove(&name))
    }
}

impl Seen for ChatMemory {
    fn selection(&self) -> Option<&Selection> {
        self.selection.as_ref()
    }

    fn paths(&self) -> Vec<&str> {
        self.files.iter().filter(|(_, known)| known.chat == self.chat).map(|(path, _)| path.as_str()).collect()
    }

    fn file(&self, path: &str) -> Option<SeenFile<'_>> {
        self.known_to_chat(path).map(KnownFile::as_seen)
    }

    fn packed_text(&self, path: &str, state: State) -> Option<Vec<u8>> {
        let known = self.known_to_chat(path)?;
        known.left_out.iter().chain(&known.versions).find(|version| version.digest == known.digest)?.shown(state)
    }
}
