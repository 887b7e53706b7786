//! What a file is for, by its path.

use super::terms::Query;
use crate::syntax::Language;

const VENDORED: &str = "vendor vendored third_party third-party node_modules bower_components site-packages .venv venv \
                        .tox deps dist __generated__ generated";
const GENERATED_ENDINGS: [&str; 5] = [".pb.go", "_pb2.py", ".generated.ts", ".g.dart", ".designer.cs"];
const LOCALES: &str = "locale locales i18n l10n translations lc_messages";
const LOCALE_EXTENSIONS: &str = "po pot xlf xliff arb strings";
const TESTS: &str = "test tests spec specs __tests__ testdata fixtures __snapshots__ e2e runtime_tests runtime-tests";
const EXAMPLES: &str = "example examples sample samples demo bench benches benchmark benchmarks fuzz";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileRole {
    Source,
    /// Settings, markup and data.
    Data,
    Document,
    Example,
    Test,
    Locale,
    /// Another project's code, or a generator's.
    Vendored,
}

impl FileRole {
    pub const ALL: [Self; 7] =
        [Self::Source, Self::Data, Self::Document, Self::Example, Self::Test, Self::Locale, Self::Vendored];

    /// `environments` are the folders of Python's virtual environments, each ending in `/`.
    pub fn of(path: &str, environments: &[&str]) -> Self {
        let lower = path.to_ascii_lowercase();
        let (folders, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
        let lies_in = |list: &str| folders.split('/').any(|folder| list.split(' ').any(|known| known == folder));
        let extension = name.rsplit('.').next().unwrap_or_default();
        let language = Language::of(path);
        let is_data = {
            use Language::{Ini, Json, Jsonc, Toml, Xml, Yaml};
            matches!(language, Ini | Json | Jsonc | Toml | Xml | Yaml)
        };
        if lies_in(VENDORED)
            || environments.iter().any(|folder| path.starts_with(folder))
            || GENERATED_ENDINGS.iter().any(|ending| name.ends_with(ending))
        {
            Self::Vendored
        } else if LOCALE_EXTENSIONS.split(' ').any(|known| known == extension) || lies_in(LOCALES) && is_data {
            Self::Locale
        } else if lies_in(TESTS) || tested_name(path).is_some() {
            Self::Test
        } else if lies_in(EXAMPLES) && !path.contains("/com/example/") {
            Self::Example
        } else if matches!(language, Language::Markdown | Language::Rst) || lies_in("doc docs") {
            Self::Document
        } else if is_data || language == Language::Plain {
            Self::Data
        } else {
            Self::Source
        }
    }

    /// What a file of this role loses against source code. It is less if the task is about such files.
    pub fn penalty(self, query: &Query) -> f64 {
        let penalty = match self {
            Self::Source => 0.0,
            Self::Data => 3.5,
            Self::Document | Self::Example => 5.0,
            Self::Test => 5.5,
            Self::Locale => 10.0,
            Self::Vendored => 12.0,
        };
        if self.is_topic_of(query) { penalty / 3.0 } else { penalty }
    }

    pub fn is_topic_of(self, query: &Query) -> bool {
        query.is_about(match self {
            Self::Source => "",
            Self::Data => "dependency ci workflow yaml toml",
            Self::Document => "doc documentation readme changelog manual",
            Self::Example => "example benchmark demo",
            Self::Test => "test",
            Self::Locale => "translate translation locale i18n",
            Self::Vendored => "vendor vendored",
        })
    }
}

/// The file's name up to its first dot.
pub fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or_default();
    name.split('.').find(|part| !part.is_empty()).unwrap_or(name)
}

/// `cart` for `test_cart.py`, `cart_test.go` and `cart.spec.ts`, and `Cart` for `CartTest.java`.
pub fn tested_name(path: &str) -> Option<&str> {
    let stem = stem(path);
    let prefixed = ["test_", "test-"].iter().find_map(|prefix| stem.strip_prefix(prefix));
    let suffixes = ["_test", "_tests", "-test", "_spec", "Test", "Tests", "Spec"];
    let suffixed = suffixes.iter().find_map(|suffix| stem.strip_suffix(suffix));
    let is_marked = path.contains(".test.") || path.contains(".spec.") || matches!(stem, "test" | "tests");
    prefixed.or(suffixed).or(is_marked.then_some(stem))
}
