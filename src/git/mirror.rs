//! Makes one folder hold the same files as another, byte for byte, and writes only those that differ.
//!
//! Copying, not checking out, is what makes line endings, filters, sparse checkouts and submodules come
//! out as the user has them. A copy gets a new time, never its source's: a build tool that saw a rejected
//! patch must see that the file changed back.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::GitError;
use super::files::{is_same_file, make_folder, make_link, remove};
use super::listing::{self, is_out_of_reach};
use super::manifest::{Folder, Kind, Manifest, Mark, Record, Seen};

pub struct Mirror<'a> {
    pub source: &'a Path,
    pub copy: &'a Path,
    pub manifest: &'a Path,
    /// Whether git can list the source.
    pub in_git: bool,
    /// Copied with all below them, though ignored. Missing ones are taken out of the copy at the next sync.
    pub also: &'a [PathBuf],
    /// Stand in the copy as links to the source.
    pub links: &'a [PathBuf],
    /// Never copied: the place of the worktrees, should it lie in the source.
    pub own_folder: Option<&'a Path>,
}

/// The files of the source, and what the last sync saw of the copy.
struct Survey {
    started: SystemTime,
    files: HashMap<OsString, Seen>,
    previous: Manifest,
    untouched: HashMap<OsString, Record>,
}

impl Mirror<'_> {
    /// Gives the files that the copy now has.
    pub fn sync(&self) -> Result<Vec<PathBuf>, GitError> {
        let mut survey = self.survey()?;
        let folders = self.folders(&mut survey.files)?;
        let unsettled = self.make_folders(&folders, &mut survey.untouched)?;
        self.remove_former(&survey, &folders)?;
        let (current, stale): (Vec<_>, Vec<_>) =
            survey.files.iter().map(|(path, seen)| (Path::new(path), seen)).partition(|(path, seen)| {
                survey.untouched.get(path.as_os_str()).is_some_and(|record| record.source == seen.mark)
            });
        let copy = |&(path, seen): &(&Path, &Seen)| {
            let copy = self.copy_file(path, seen).map_err(GitError::at(self.source.join(path)))?;
            Ok(Record { source: seen.mark_if_settled(survey.started), copy })
        };
        let copied: Vec<Record> = stale.par_iter().map(copy).collect::<Result<_, GitError>>()?;
        self.link()?;
        if !survey.previous.records.is_empty() {
            self.remove_strays(&survey, &folders, &unsettled)?;
        }

        let unknown = Record { source: Mark::UNKNOWN, copy: Mark::UNKNOWN };
        let mark = |path: &Path| Seen::at(&self.copy.join(path)).map_or(Mark::UNKNOWN, |seen| seen.mark);
        let settled = folders.iter().filter(|folder| is_settled(&survey.untouched, folder)).map(Path::new);
        // Later records replace earlier ones.
        let records = (self.also.iter().chain(self.links).map(|path| (path.as_path(), unknown)))
            .chain(
                current.iter().map(|file| file.0).chain(settled).map(|path| (path, survey.untouched[path.as_os_str()])),
            )
            .chain(stale.iter().map(|file| file.0).zip(copied))
            .chain(unsettled.iter().map(|&path| (path, Record { source: Mark::FOLDER, copy: mark(path) })));
        Manifest::write(self.manifest, records).map_err(GitError::at(self.manifest))?;
        Ok(survey.files.into_keys().map(PathBuf::from).collect())
    }

    /// Looks at the copy while git lists the source.
    fn survey(&self) -> Result<Survey, GitError> {
        let started = SystemTime::now();
        let copy = Folder::open(self.copy).map_err(GitError::at(self.copy))?;
        let look_at_copy = || {
            let previous = Manifest::read(self.manifest);
            let untouched =
                |path: &OsString| Some((path.clone(), previous.untouched(path.as_ref(), copy.seen(path.as_ref()))?));
            let untouched = previous.records.par_iter().filter_map(|(path, _)| untouched(path)).collect();
            (previous, untouched)
        };
        let (files, (previous, untouched)) = rayon::join(|| self.source_files(), look_at_copy);
        Ok(Survey { started, files: files?, previous, untouched })
    }

    fn source_files(&self) -> Result<HashMap<OsString, Seen>, GitError> {
        let listed =
            if self.in_git { listing::listed_by_git(self.source) } else { listing::files_below(self.source, true) };
        let mut files = HashMap::default();
        self.add(listed?, true, &mut files)?;
        self.add(self.also.to_vec(), false, &mut files)?;
        Ok(files)
    }

    fn add(
        &self,
        mut paths: Vec<PathBuf>,
        ignore_rules: bool,
        files: &mut HashMap<OsString, Seen>,
    ) -> Result<(), GitError> {
        if let Some(own) = self.own_folder {
            paths.retain(|path| !path.starts_with(own));
        }
        let source = Folder::open(self.source).map_err(GitError::at(self.source))?;
        let seen: Vec<_> = paths.par_iter().map(|path| source.seen(path)).collect();
        files.reserve(paths.len());
        for (path, seen) in paths.into_iter().zip(seen).filter_map(|(path, seen)| Some((path, seen?))) {
            if seen.kind == Kind::File || seen.kind == Kind::Link {
                files.insert(path.into(), seen);
            } else if seen.kind == Kind::Folder {
                let folder = self.source.join(&path);
                let below = match (ignore_rules, folder.join(".git").exists()) {
                    (true, true) => listing::listed_by_git(&folder)?,
                    // A tracked file that became a folder, whose contents are listed already.
                    (true, false) => continue,
                    (false, _) => listing::files_below(&folder, false)?,
                };
                self.add(below.iter().map(|file| path.join(file)).collect(), ignore_rules, files)?;
            }
        }
        Ok(())
    }

    /// The folders that the copy needs, with the top as the empty path. Drops files that lie behind a link.
    fn folders(&self, files: &mut HashMap<OsString, Seen>) -> Result<HashSet<OsString>, GitError> {
        // An ignore rule for a folder does not match a link to one, so git may list it.
        files.retain(|path, _| !self.links.iter().any(|link| link.as_os_str() == path));
        let mut folders = ancestors(files.keys().map(Path::new).chain(self.links.iter().map(PathBuf::as_path)));
        if let Some(link) = folders.iter().find(|folder| files.contains_key(*folder)).map(PathBuf::from) {
            files.retain(|path, _| Path::new(path) == link || !Path::new(path).starts_with(&link));
            if let Some(path) = self.links.iter().find(|path| path.starts_with(&link)) {
                return Err(GitError::Linked { link, path: path.clone() });
            }
            return self.folders(files);
        }
        for link in self.links {
            let copied = files.keys().map(Path::new).filter(|_| folders.contains(link.as_os_str()));
            let nested = self.links.iter().filter(|other| *other != link);
            if let Some(path) =
                self.also.iter().chain(nested).map(PathBuf::as_path).chain(copied).find(|path| path.starts_with(link))
            {
                return Err(GitError::Linked { link: link.clone(), path: path.into() });
            }
        }
        folders.insert(OsString::new());
        Ok(folders)
    }

    /// Gives those that are new or have changed.
    fn make_folders<'a>(
        &self,
        folders: &'a HashSet<OsString>,
        untouched: &mut HashMap<OsString, Record>,
    ) -> Result<Vec<&'a Path>, GitError> {
        let mut unsettled: Vec<_> =
            folders.iter().filter(|folder| !is_settled(untouched, folder)).map(Path::new).collect();
        unsettled.sort_unstable_by_key(|folder| folder.as_os_str().len());
        for folder in &unsettled {
            let path = self.copy.join(folder);
            if make_folder(&path).map_err(GitError::at(path))? && !untouched.is_empty() {
                // It may have been a link, and what we saw below it was somewhere else.
                untouched.clear();
                return self.make_folders(folders, untouched);
            }
        }
        Ok(unsettled)
    }

    /// Takes away what the last sync put there, or let a patch put there, and the source does not have.
    fn remove_former(&self, survey: &Survey, folders: &HashSet<OsString>) -> Result<(), GitError> {
        let is_wanted = |path: &OsString| {
            survey.files.contains_key(path)
                || folders.contains(path)
                || self.links.iter().any(|link| link.as_os_str() == path)
        };
        let mut former: Vec<_> = survey.previous.records.iter().filter(|(path, _)| !is_wanted(path)).collect();
        former.sort_unstable_by_key(|(path, _)| std::cmp::Reverse(path.len()));
        for (path, record) in former {
            let is_folder =
                |folder: &Path| Seen::at(&self.copy.join(folder)).is_some_and(|seen| seen.kind == Kind::Folder);
            if !Path::new(path).ancestors().skip(1).all(is_folder) {
                continue;
            }
            let path = self.copy.join(path);
            if record.source == Mark::FOLDER {
                // It stays if a build has put ignored files in it.
                let _ = fs::remove_dir(path);
            } else {
                remove(&path).map_err(GitError::at(path))?;
            }
        }
        Ok(())
    }

    /// Takes away what checks left behind, unless it is ignored. It can only be in folders that have changed.
    fn remove_strays(&self, survey: &Survey, folders: &HashSet<OsString>, unsettled: &[&Path]) -> Result<(), GitError> {
        let is_known = |path: &Path| {
            survey.files.contains_key(path.as_os_str())
                || folders.contains(path.as_os_str())
                || self.links.iter().any(|link| link == path)
        };
        let mut unknown = Vec::new();
        for folder in unsettled {
            let entries = fs::read_dir(self.copy.join(folder)).map_err(GitError::at(self.copy.join(folder)))?;
            let paths = entries.flatten().map(|entry| folder.join(entry.file_name()));
            unknown.extend(paths.filter(|path| !is_known(path) && !path.ends_with(".git")));
        }
        if unknown.is_empty() {
            return Ok(());
        }
        let on_the_way = ancestors(unknown.iter().map(PathBuf::as_path));
        let unknown: HashSet<PathBuf> = unknown.into_iter().collect();
        let wanted = move |path: &Path| {
            on_the_way.contains(path.as_os_str()) || path.ancestors().any(|above| unknown.contains(above))
        };
        for found in listing::walk(self.copy, true, wanted)?.iter().rev().filter(|found| !is_known(&found.path)) {
            let path = self.copy.join(&found.path);
            if found.is_folder {
                let _ = fs::remove_dir(path);
            } else {
                remove(&path).map_err(GitError::at(path))?;
            }
        }
        Ok(())
    }

    fn copy_file(&self, path: &Path, seen: &Seen) -> io::Result<Mark> {
        let (from, to) = (self.source.join(path), self.copy.join(path));
        if seen.kind == Kind::Link {
            let target = fs::read_link(&from)?;
            // An absolute link into the project would lead a check back to the files without the patch.
            make_link(&target.strip_prefix(self.source).map_or(target.clone(), |inside| self.copy.join(inside)), &to)?;
        } else if !is_same_file(&from, &to).unwrap_or(false) {
            remove(&to)?;
            match fs::copy(&from, &to) {
                // What we may not read, a check may not either.
                Err(error) if is_out_of_reach(&error) && File::open(&from).is_err() => return Ok(Mark::UNKNOWN),
                copied => copied?,
            };
            // Only Linux gives a copy a time of its own.
            #[cfg(not(target_os = "linux"))]
            File::options().write(cfg!(windows)).read(true).open(&to)?.set_modified(SystemTime::now())?;
        }
        Ok(Seen::at(&to).map_or(Mark::UNKNOWN, |seen| seen.mark))
    }

    fn link(&self) -> Result<(), GitError> {
        self.links.iter().try_for_each(|path| {
            make_link(&self.source.join(path), &self.copy.join(path)).map_err(GitError::at(self.copy.join(path)))
        })
    }
}

fn is_settled(untouched: &HashMap<OsString, Record>, folder: &OsStr) -> bool {
    untouched.get(folder).is_some_and(|record| record.source == Mark::FOLDER)
}

fn ancestors<'a>(paths: impl Iterator<Item = &'a Path>) -> HashSet<OsString> {
    let mut folders = HashSet::default();
    for path in paths {
        for folder in path.ancestors().skip(1) {
            if folders.contains(folder.as_os_str()) {
                break;
            }
            folders.insert(folder.into());
        }
    }
    folders
}
