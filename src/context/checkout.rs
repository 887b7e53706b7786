//! Git's view of the project: what is tracked, what changed, and the log.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::git::{Git, GitError, ObjectId, Repo, records};
use crate::secrets::ProjectSecrets;

/// Keeps a command line within every system's limit.
const PATHS_AT_ONCE: usize = 100;

pub struct Checkout {
    pub repo: Repo,
    pub ignores_case: bool,
    /// From the root, sorted.
    tracked: Vec<String>,
    excludes_file: Option<PathBuf>,
}

/// How the files differ from a revision.
pub struct GitChanges {
    base: ObjectId,
    /// Sorted, with those that are deleted.
    pub paths: Vec<String>,
}

fn paths(git: Git) -> Result<Vec<String>, GitError> {
    let mut paths: Vec<String> = records(&git.run()?).map(|path| path.to_str_lossy().into_owned()).collect();
    paths.sort_unstable();
    Ok(paths)
}

impl Checkout {
    /// There is none outside a repository, or without git.
    pub fn open(root: &Path) -> Result<Option<Self>, GitError> {
        let repo = match Repo::discover(root) {
            Ok(Some(repo)) => repo,
            Ok(None) | Err(GitError::Start(_)) => return Ok(None),
            Err(error) => return Err(error),
        };
        let setting = |kind: &str, name: &str| repo.git("config").args([kind, "--get", name]).ask();
        let (tracked, (excludes_file, ignores_case)) = rayon::join(
            || paths(repo.git("ls-files").inert().arg("-z")),
            || (setting("--path", "core.excludesFile"), setting("--bool", "core.ignoreCase")),
        );
        Ok(Some(Self {
            tracked: tracked?,
            ignores_case: ignores_case?.is_some_and(|value| value.starts_with(b"true")),
            excludes_file: excludes_file?.map(|path| repo.top().join(path.trim_end().to_path_lossy())),
            repo,
        }))
    }

    /// The ignore files that lie outside the tree, the weakest first.
    pub fn excludes(&self) -> Vec<PathBuf> {
        let users = self.excludes_file.clone().or_else(ignore::gitignore::gitconfig_excludes_path);
        users.into_iter().chain([self.repo.common_dir().join("info/exclude")]).collect()
    }

    pub fn tracks(&self, path: &str) -> bool {
        self.first_from(path) == Some(path)
    }

    /// `folder` ends in `/`.
    pub fn tracks_in(&self, folder: &str) -> bool {
        self.first_from(folder).is_some_and(|path| path.starts_with(folder))
    }

    pub fn is_gone(&self, path: &str) -> bool {
        self.repo.root().join(path).symlink_metadata().is_err()
    }

    fn first_from(&self, path: &str) -> Option<&str> {
        self.tracked.get(self.tracked.partition_point(|tracked| tracked.as_str() < path)).map(String::as_str)
    }

    pub fn changes(&self, revision: &str) -> Result<GitChanges, GitError> {
        let base = match self.repo.resolve(revision) {
            Err(GitError::UnknownRevision(_)) if revision == "HEAD" => self.repo.empty_tree()?,
            resolved => resolved?,
        };
        // Unlike `--name-only`, this leaves out a file that was only touched.
        let counted = paths(self.diff(&base).args(["--numstat", "-z", "--"]))?;
        let mut paths: Vec<String> =
            counted.iter().filter_map(|line| Some(line.splitn(3, '\t').nth(2)?.into())).collect();
        paths.sort_unstable();
        Ok(GitChanges { base, paths })
    }

    /// The diff of these paths. A deleted file is only named.
    pub fn diff_text(
        &self,
        changes: &GitChanges,
        paths: &[&str],
        secrets: Option<&ProjectSecrets>,
    ) -> Result<String, GitError> {
        let with = |context: &[&str]| -> Result<String, GitError> {
            let options = ["--irreversible-delete", "--submodule=short", "--src-prefix=a/", "--dst-prefix=b/"];
            let run = |some| self.diff(&changes.base).args(options).args(context).paths(some).run();
            paths.chunks(PATHS_AT_ONCE).map(|some| Ok(run(some)?.to_str_lossy().into_owned())).collect()
        };
        let Some(secrets) = secrets else { return with(&[]) };
        let (text, whole) = (with(&[])?, with(&["--unified=1000000"])?);
        let mut wholes = whole.split_inclusive("\ndiff --git ");
        let files = text.split_inclusive("\ndiff --git ");
        Ok(files.map(|file| secrets.mask_diff(file, wholes.next().unwrap_or_default())).collect())
    }

    fn diff(&self, base: &ObjectId) -> Git {
        self.repo
            .git("diff")
            .args(["--relative", "--no-renames", "--no-color", "--no-ext-diff", "--no-textconv"])
            .arg(base)
    }

    /// The changes since the last commit, with no lines around them.
    pub fn uncommitted_diff(&self) -> Result<String, GitError> {
        let diff = self.diff(&self.repo.resolve("HEAD")?).inert();
        Ok(diff.args(["--unified=0", "--irreversible-delete", "--dst-prefix=b/", "--"]).run()?.to_str_lossy().into())
    }

    /// Their subjects and files, the latest first. Only trees are compared, so no file is read or fetched.
    pub fn latest_commits(&self, count: usize) -> Result<Vec<Commit>, GitError> {
        let options = ["--no-merges", "--no-renames", "--no-color", "--relative", "--name-only"];
        let log = self.repo.git("log").inert().args(options).args(["-z", "--encoding=UTF-8", "--format=%x01%s"]);
        let log = log.arg(format!("--max-count={count}")).args(["HEAD", "--"]).run()?;
        let commit = |text: &[u8]| {
            let mut fields = records(text).map(|field| field.to_str_lossy().trim_start_matches('\n').to_owned());
            Some(Commit { subject: fields.next()?, paths: fields.collect() })
        };
        Ok(log.split(|&byte| byte == 1).filter_map(commit).collect())
    }

    /// The latest commits, one to a line.
    pub fn log(&self, count: usize) -> Result<String, GitError> {
        let Some(head) = self.repo.head()? else { return Ok(String::new()) };
        let options = ["--no-color", "--encoding=UTF-8", "--date=short", "--format=%h %ad %s"];
        let limit = format!("--max-count={}", count.min(i32::MAX as usize));
        let log = self.repo.git("log").inert().args(options).arg(limit).arg(head).arg("--").run()?;
        Ok(log.to_str_lossy().into_owned())
    }
}

impl GitChanges {
    pub fn has(&self, path: &str) -> bool {
        self.paths.binary_search_by(|changed| changed.as_str().cmp(path)).is_ok()
    }
}

pub struct Commit {
    pub subject: String,
    pub paths: Vec<String>,
}
