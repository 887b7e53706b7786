//! The check that a project's own files suggest.

use std::fs;
use std::path::Path;

/// What `npm init` writes for a project without tests.
const NO_TESTS: &str = "no test specified";

/// A `test` target comes first, since it is how the authors run whatever else there is.
pub fn usual_check(root: &Path) -> Option<String> {
    let has = |name: &str| root.join(name).exists();
    let read = |name: &str| fs::read_to_string(root.join(name)).unwrap_or_default();
    let makefiles = ["GNUmakefile", "makefile", "Makefile"].map(read).concat();
    let target = |name: &'static str| {
        let is_rule = |line: &str| {
            line.split_once(':').is_some_and(|(left, right)| left.trim_end() == name && !right.starts_with('='))
        };
        makefiles.lines().any(is_rule).then(|| format!("make {name}"))
    };
    let by_language = || {
        let package: serde_json::Value =
            serde_json::from_str(read("package.json").trim_start_matches('\u{feff}')).unwrap_or_default();
        let command = if has("Cargo.toml") {
            if read("Cargo.toml").contains("[workspace]") { "cargo test --workspace" } else { "cargo test" }
        } else if has("go.mod") {
            "go test ./..."
        } else if package["scripts"]["test"].as_str().is_some_and(|script| !script.contains(NO_TESTS)) {
            let managers = [("pnpm-lock.yaml", "pnpm test"), ("yarn.lock", "yarn test"), ("bun.lock", "bun run test")];
            managers.into_iter().find(|(lock, _)| has(lock)).map_or("npm test", |(_, command)| command)
        } else if ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py"]
            .into_iter()
            .any(has)
        {
            let runners = [
                (".venv/bin/pytest", ".venv/bin/pytest"),
                (".venv/Scripts/pytest.exe", r".venv\Scripts\pytest"),
                ("uv.lock", "uv run pytest"),
            ];
            runners.into_iter().find(|(file, _)| has(file)).map_or("pytest", |(_, command)| command)
        } else {
            return None;
        };
        Some(command.into())
    };
    target("test").or_else(by_language).or_else(|| target("check"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_project_has_its_check() {
        let tested = r#"{"scripts": {"test": "vitest"}}"#;
        for (files, expected) in [
            (&[("Cargo.toml", "[package]")][..], Some("cargo test")),
            (&[("Cargo.toml", "[workspace]"), ("Makefile", "test := 1\ncheck:\n")], Some("cargo test --workspace")),
            (&[("go.mod", ""), ("Makefile", "all:\r\ntest: all\r\n")], Some("make test")),
            (&[("go.mod", "")], Some("go test ./...")),
            (&[("package.json", tested)], Some("npm test")),
            (&[("package.json", tested), ("pnpm-lock.yaml", "")], Some("pnpm test")),
            (
                &[("package.json", r#"{"scripts": {"test": "echo no test specified"}}"#), ("setup.py", "")],
                Some("pytest"),
            ),
            (&[("pyproject.toml", ""), ("uv.lock", "")], Some("uv run pytest")),
            (&[("Makefile", "check:\n")], Some("make check")),
            (&[("README.md", "")], None),
        ] {
            let folder = tempfile::tempdir().unwrap();
            files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
            assert_eq!(usual_check(folder.path()).as_deref(), expected, "{files:?}");
        }
    }
}
