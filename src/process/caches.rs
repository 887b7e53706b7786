//! The caches of build tools, for commands that must not write the user's own.
//!
//! A cache holds code that later builds run. So a confined command gets an overlay on it: it reads what the
//! user has downloaded, and its writes stay private. Where no overlay can be had, or the cache does not exist
//! yet, the tool's variable points it at a private folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::namespace::{Mount, has_mounts_below};

struct CachingTool {
    /// Moves the tool's folder.
    variable: &'static str,
    /// Where that is otherwise.
    usual: Usual,
    /// The part of it that the tool writes.
    part: &'static str,
    /// Settings in it, which a private folder links to.
    settings: &'static [&'static str],
}

enum Usual {
    Home(&'static str),
    /// Below `$XDG_DATA_HOME`.
    Data(&'static str),
    /// Below the home folder if that exists, and otherwise in a folder that another entry covers.
    Legacy(&'static str),
    /// In the project, or in a folder that another entry covers.
    Covered,
}

const fn tool(variable: &'static str, usual: Usual) -> CachingTool {
    CachingTool { variable, usual, part: "", settings: &[] }
}

/// Stands for the option `-Dmaven.repo.local`, since Maven has no variable for its repository.
const MAVEN: &str = "MAVEN_OPTS";

pub const PNPM_HOME: &str = "PNPM_HOME";
const PNPM: CachingTool = tool(PNPM_HOME, Usual::Data("pnpm"));

const PNPM_STORE: CachingTool = tool("npm_config_store_dir", Usual::Covered);

const TOOLS: &[CachingTool] = &[
    tool("XDG_CACHE_HOME", Usual::Home(".cache")),
    CachingTool {
        settings: &["bin", "config", "config.toml", "credentials", "credentials.toml"],
        ..tool("CARGO_HOME", Usual::Home(".cargo"))
    },
    tool("CARGO_TARGET_DIR", Usual::Covered),
    CachingTool { part: "pkg", ..tool("GOPATH", Usual::Home("go")) },
    tool("GOMODCACHE", Usual::Covered),
    tool("GOCACHE", Usual::Covered),
    CachingTool {
        settings: &["gradle.properties", "init.d", "init.gradle"],
        ..tool("GRADLE_USER_HOME", Usual::Home(".gradle"))
    },
    tool(MAVEN, Usual::Home(".m2/repository")),
    tool("NUGET_PACKAGES", Usual::Home(".nuget/packages")),
    tool("npm_config_cache", Usual::Home(".npm")),
    PNPM,
    tool("YARN_GLOBAL_FOLDER", Usual::Home(".yarn/berry")),
    tool("BUN_INSTALL_CACHE_DIR", Usual::Home(".bun/install/cache")),
    tool("UV_CACHE_DIR", Usual::Covered),
    tool("UV_TOOL_DIR", Usual::Data("uv/tools")),
    tool("UV_PYTHON_INSTALL_DIR", Usual::Data("uv/python")),
    tool("PIP_CACHE_DIR", Usual::Covered),
    CachingTool { settings: &["ccache.conf"], ..tool("CCACHE_DIR", Usual::Legacy(".ccache")) },
];

impl CachingTool {
    fn folder(&self) -> Option<PathBuf> {
        let named = |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
        let in_home = |path| Some(env::home_dir()?.join(path));
        named(self.variable).filter(|_| self.variable != MAVEN).or_else(|| match self.usual {
            Usual::Home(path) => in_home(path),
            Usual::Data(path) => Some(named("XDG_DATA_HOME").or_else(|| in_home(".local/share"))?.join(path)),
            Usual::Legacy(path) => in_home(path).filter(|folder| folder.exists()),
            Usual::Covered => None,
        })
    }
}

struct Cache {
    tool: &'static CachingTool,
    folder: PathBuf,
    /// The real path of the part that is written, if an overlay can cover it.
    coverable: Option<PathBuf>,
}

pub struct Caches<'a> {
    private: &'a Path,
    found: Vec<Cache>,
}

impl<'a> Caches<'a> {
    /// No overlay hides one of `protected`, among which is the project.
    pub fn find(private: &'a Path, protected: &[PathBuf]) -> Self {
        let can_cover =
            |real: &PathBuf| !protected.iter().any(|path| path.starts_with(real)) && !has_mounts_below(real);
        let cache = |(tool, folder): (&'static CachingTool, PathBuf)| Cache {
            tool,
            coverable: dunce::canonicalize(folder.join(tool.part)).ok().filter(can_cover),
            folder,
        };
        let usual = TOOLS.iter().filter_map(|tool| Some((tool, tool.folder()?)));
        // The project's file names it, so it counts only where an overlay keeps all writes private.
        let store =
            protected.iter().find_map(|project| used_pnpm_store(project)).map(|store| cache((&PNPM_STORE, store)));
        // A relative path leads into the project.
        let found = usual.filter(|(_, folder)| folder.is_absolute()).map(cache);
        Self { private, found: found.chain(store.filter(|store| store.coverable.is_some())).collect() }
    }

    pub fn scratch(&self) -> PathBuf {
        self.private.join("mounts")
    }

    pub fn redirected_folder(&self) -> PathBuf {
        self.private.join("redirected")
    }

    pub fn overlays(&self) -> io::Result<Vec<Mount>> {
        let mut covered: Vec<_> = self.found.iter().filter_map(|it| Some((it.coverable.clone()?, it.tool))).collect();
        covered.sort_by(|one, other| one.0.cmp(&other.0));
        covered.dedup_by(|inner, outer| inner.0.starts_with(&outer.0));
        let overlay = |(at, tool): (PathBuf, &CachingTool)| {
            let upper = self.private.join("layers").join(tool.variable);
            fs::create_dir_all(&upper).map(|()| Mount::Overlay { at, mask: None, upper })
        };
        covered.into_iter().map(overlay).collect()
    }

    /// Makes a private folder for each cache that has no overlay, and gives the variables that name them.
    pub fn redirect(&self, are_mounted: bool) -> io::Result<Vec<(&'static str, OsString)>> {
        let mut variables = Vec::new();
        for Cache { tool, folder, .. } in self.found.iter().filter(|cache| !are_mounted || cache.coverable.is_none()) {
            let private = self.redirected_folder().join(tool.variable);
            // A command may have left a link here, and ap itself is not confined.
            if !fs::symlink_metadata(&private).is_ok_and(|found| found.is_dir()) {
                let _ = fs::remove_file(&private);
                fs::create_dir_all(&private)?;
            }
            for name in tool.settings.iter().filter(|name| folder.join(name).exists()) {
                link(&folder.join(name), &private.join(name))?;
            }
            variables
                .push((tool.variable, if tool.variable == MAVEN { maven_options(&private) } else { private.into() }));
        }
        Ok(variables)
    }
}

/// The store that the project's packages came from, else the one in pnpm's home. None for a project of another
/// package manager, since npm warns of a variable that it does not know.
pub fn pnpm_store(project: &Path, private_home: Option<PathBuf>) -> Option<PathBuf> {
    let has_other_lock = ["package-lock.json", "yarn.lock"].iter().any(|lock| project.join(lock).exists());
    if has_other_lock || !super::is_installed("pnpm") {
        return None;
    }
    used_pnpm_store(project).or_else(|| Some(private_home.or_else(|| PNPM.folder())?.join("store")))
}

fn used_pnpm_store(project: &Path) -> Option<PathBuf> {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Installed {
        /// Ends in the store's version, such as `v10`.
        store_dir: PathBuf,
    }
    let text = fs::read_to_string(project.join("node_modules/.modules.yaml")).ok()?;
    serde_saphyr::from_str::<Installed>(&text).ok()?.store_dir.parent().map(Path::to_path_buf)
}

fn maven_options(repository: &Path) -> OsString {
    let mut options = env::var_os(MAVEN).unwrap_or_default();
    options.push(" -Dmaven.repo.local=");
    options.push(repository);
    options
}

#[cfg_attr(not(unix), allow(unused_variables))]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    if fs::symlink_metadata(path).is_err() {
        std::os::unix::fs::symlink(target, path)?;
    }
    Ok(())
}
