//! Which files a preview hands out, and whether they have changed since.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::plan::{RelPath, slashed};
use crate::secrets::{ProjectSecrets, is_secret_file};
use crate::text::decode_input;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const MAX_WATCHED: usize = 10_000;

/// Text that a page can use. A server's code and settings are not among it.
const TEXT_EXTENSIONS: &[&str] =
    &["html", "htm", "css", "js", "mjs", "json", "map", "svg", "txt", "md", "csv", "vtt", "webmanifest"];

pub struct ServedSite {
    root: PathBuf,
    state: Mutex<Visits>,
}

struct Visits {
    version: u128,
    /// Every file that was asked for, found or not, with its time and size then.
    watched: HashMap<PathBuf, Option<(SystemTime, u64)>>,
    /// The folder of the last page opened, where `/style.css` is looked for if the root has none.
    home: PathBuf,
}

/// What an address leads to.
pub enum WebResource {
    Text { media_type: String, text: String },
    Binary { media_type: String, file: File, length: u64 },
    Redirect(String),
}

/// A file that may be served.
struct Asset {
    /// From the root, through no link.
    path: RelPath,
    media_type: String,
    is_text: bool,
}

impl ServedSite {
    pub fn new(root: &Path) -> Self {
        let root = dunce::canonicalize(root).unwrap_or_else(|_| root.into());
        // From the clock, so that a page of an earlier run reloads as well.
        let version = UNIX_EPOCH.elapsed().map_or(0, |since| since.as_nanos());
        Self { state: Mutex::new(Visits { version, watched: HashMap::new(), home: root.clone() }), root }
    }

    /// The page's part of its address.
    pub fn open(&self, page: &Path) -> Result<String, &'static str> {
        let page = self.root.join(page);
        let asset = self.asset(&if page.is_dir() { page.join("index.html") } else { page })?;
        self.state().home = self.root.join(asset.path.as_str()).with_file_name("");
        Ok(utf8_percent_encode(asset.path.as_str(), ESCAPED).to_string())
    }

    /// A number that grows when a file that was asked for changes.
    pub fn version(&self) -> u128 {
        let mut state = self.state();
        let mut has_changed = false;
        for (path, seen) in &mut state.watched {
            let now = time_and_size(path);
            has_changed |= std::mem::replace(seen, now) != now;
        }
        state.version += u128::from(has_changed);
        state.version
    }

    pub fn serve(&self, address: &str) -> Result<WebResource, &'static str> {
        let decoded = percent_decode_str(address).decode_utf8_lossy();
        let index = if decoded.ends_with('/') { "index.html" } else { "" };
        let path = RelPath::new(&format!(".{decoded}{index}")).map_err(|_| "it is no path in the project")?;
        let places = [self.root.join(path.as_str()), self.state().home.join(path.as_str())];
        let place = places.iter().find(|place| place.exists()).unwrap_or(&places[0]);
        if place.is_dir() && self.asset(&place.join("index.html")).is_ok() {
            let folder = format!("/{}/", utf8_percent_encode(path.as_str(), ESCAPED));
            return Ok(WebResource::Redirect(folder));
        }
        let asset = self.asset(place);
        // Before the file is read, so that no change after that goes unseen.
        self.watch(&places);
        let version = asset.as_ref().is_ok_and(|asset| asset.media_type == "text/html").then(|| self.version());
        self.read(&asset?, version).map_err(|_| "it cannot be read")
    }

    fn read(&self, asset: &Asset, version: Option<u128>) -> std::io::Result<WebResource> {
        let file = self.root.join(asset.path.as_str());
        if !asset.is_text {
            let file = File::open(file)?;
            return Ok(WebResource::Binary {
                media_type: asset.media_type.clone(),
                length: file.metadata()?.len(),
                file,
            });
        }
        let bytes = fs::read(file)?;
        // As a browser reads text that is not Unicode.
        let text = decode_input(&bytes).unwrap_or_else(|_| encoding_rs::WINDOWS_1252.decode(&bytes).0);
        let mut text = ProjectSecrets::at(&self.root).mask_file(asset.path.as_str(), &text).into_owned();
        text.extend(
            version.map(|version| format!("\n<script src=\"/.ap/reload.js\" data-version=\"{version}\"></script>\n")),
        );
        Ok(WebResource::Text { media_type: asset.media_type.clone(), text })
    }

    /// Judges the file that a path leads to, whatever links lie on the way.
    fn asset(&self, path: &Path) -> Result<Asset, &'static str> {
        let real = dunce::canonicalize(path).ok().filter(|real| real.is_file()).ok_or("there is no such file")?;
        let inside = slashed(real.strip_prefix(&self.root).map_err(|_| "it lies outside the project")?);
        let is_private = inside.split('/').any(|name| name.starts_with('.')) || is_secret_file(&inside);
        let path = RelPath::new(&inside).ok().filter(|_| !is_private).ok_or("it is hidden or may hold secrets")?;
        let extension = real.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let media_type = mime_guess::from_ext(&extension).first_or_text_plain();
        let is_text = TEXT_EXTENSIONS.contains(&extension.as_str());
        let is_media = matches!(media_type.type_().as_str(), "image" | "font")
            || ["woff", "otf", "wasm", "mp3", "mp4", "ogg", "wav", "webm"].contains(&extension.as_str());
        if !is_text && !is_media {
            return Err("it is not a kind of file that web pages use");
        }
        Ok(Asset { path, media_type: media_type.to_string(), is_text })
    }

    fn watch(&self, paths: &[PathBuf]) {
        let mut state = self.state();
        for path in paths {
            if state.watched.len() < MAX_WATCHED {
                state.watched.entry(path.clone()).or_insert_with(|| time_and_size(path));
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, Visits> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn time_and_size(path: &Path) -> Option<(SystemTime, u64)> {
    fs::metadata(path).and_then(|file| Ok((file.modified()?, file.len()))).ok()
}
