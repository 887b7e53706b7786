#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    /// Plain text, or a language that is not known.
    Plain,
    Bash,
    C,
    /// Braces and C's comments, and no more is known: Dart, Groovy, Scala, Zig and the like.
    CLike,
    Cpp,
    CSharp,
    Css,
    Dockerfile,
    Go,
    /// Braces and `#` comments, and no more is known: HCL, Nix, Perl, R and the like.
    HashLike,
    Html,
    Ini,
    Java,
    JavaScript,
    Json,
    /// JSON with comments and trailing commas.
    Jsonc,
    Kotlin,
    Lua,
    Makefile,
    Markdown,
    Php,
    Python,
    Rst,
    Ruby,
    Rust,
    Sql,
    Swift,
    Toml,
    Tsx,
    TypeScript,
    Xml,
    Yaml,
}

impl Language {
    pub fn of(path: &str) -> Self {
        let path = path.to_ascii_lowercase();
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        match Self::by_name(name).or_else(|| Self::by_extension(extension)).or_else(|| Self::by_name(stem)) {
            Some(Self::Json) if allows_trailing_commas(&path, stem) => Self::Jsonc,
            language => language.unwrap_or(Self::Plain),
        }
    }

    /// The language that a code block's label names, as in "```python".
    pub fn of_label(label: &str) -> Option<Self> {
        let label = label.split([' ', ',', '{', ':']).next().unwrap_or_default().to_ascii_lowercase();
        let extension = match label.as_str() {
            "python" | "python3" => "py",
            "javascript" => "js",
            "typescript" => "ts",
            "rust" => "rs",
            "ruby" => "rb",
            "kotlin" => "kt",
            "golang" => "go",
            "csharp" | "c#" => "cs",
            "c++" => "cpp",
            "shell" => "sh",
            "make" => "mk",
            other => other,
        };
        Self::by_extension(extension).or_else(|| Self::by_name(extension))
    }

    fn by_name(name: &str) -> Option<Self> {
        Some(match name {
            "makefile" | "gnumakefile" => Self::Makefile,
            "dockerfile" | "containerfile" => Self::Dockerfile,
            "gemfile" | "rakefile" | "podfile" | "vagrantfile" => Self::Ruby,
            "cargo.lock" | "pipfile" | "poetry.lock" | "uv.lock" => Self::Toml,
            ".bashrc" | ".bash_profile" | ".profile" | "pkgbuild" => Self::Bash,
            ".babelrc" | ".jshintrc" | ".swcrc" => Self::Jsonc,
            ".env" | ".editorconfig" | ".gitconfig" | ".gitmodules" | ".flake8" | ".pylintrc" | ".coveragerc" => {
                Self::Ini
            }
            "jenkinsfile" | "go.mod" => Self::CLike,
            "cmakelists.txt" => Self::HashLike,
            _ => return None,
        })
    }

    fn by_extension(extension: &str) -> Option<Self> {
        Some(match extension {
            "sh" | "bash" => Self::Bash,
            "c" => Self::C,
            // A header may be either language, and the C++ grammar reads nearly all of C.
            "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" | "ino" => Self::Cpp,
            "dart" | "groovy" | "gradle" | "scala" | "zig" | "proto" | "sol" | "glsl" | "wgsl" | "cu" | "mm"
            | "json5" => Self::CLike,
            "cs" => Self::CSharp,
            "css" | "scss" | "less" => Self::Css,
            "dockerfile" => Self::Dockerfile,
            "go" => Self::Go,
            "tf" | "hcl" | "nix" | "pl" | "pm" | "r" | "ps1" | "cmake" | "graphql" | "zsh" => Self::HashLike,
            "html" | "htm" | "vue" | "svelte" => Self::Html,
            "ini" | "cfg" | "properties" | "service" | "desktop" => Self::Ini,
            "java" => Self::Java,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "json" | "ipynb" | "webmanifest" => Self::Json,
            "jsonc" | "code-workspace" => Self::Jsonc,
            "kt" | "kts" => Self::Kotlin,
            "lua" => Self::Lua,
            "mk" | "mak" => Self::Makefile,
            "md" | "markdown" | "mdx" => Self::Markdown,
            "php" => Self::Php,
            "py" | "pyi" | "pyw" | "bzl" => Self::Python,
            "rst" => Self::Rst,
            "rb" | "rake" | "gemspec" => Self::Ruby,
            "rs" => Self::Rust,
            "sql" => Self::Sql,
            "swift" => Self::Swift,
            "toml" => Self::Toml,
            "tsx" => Self::Tsx,
            "ts" | "mts" | "cts" => Self::TypeScript,
            "xml" | "xhtml" | "svg" | "xsd" | "xsl" | "xaml" | "plist" | "csproj" => Self::Xml,
            "yaml" | "yml" => Self::Yaml,
            _ => return None,
        })
    }

    /// Whether indentation alone makes blocks (Python, YAML, Makefile).
    pub fn is_indented(self) -> bool {
        matches!(self, Self::Python | Self::Yaml | Self::Makefile)
    }

    /// Whether the file is text for people (Markdown, reST, plain text) rather than code or data.
    pub fn is_prose(self) -> bool {
        matches!(self, Self::Plain | Self::Markdown | Self::Rst)
    }

    /// Whether a line such as `# Some words` can stand in the language. True where it is unknown.
    pub fn has_hash_lines(self) -> bool {
        self.is_prose() || self == Self::Sql || self.rules().spans.iter().any(|span| span.open == b"#")
    }

    /// Whether it is JavaScript, or one of its typed forms.
    pub fn is_script(self) -> bool {
        matches!(self, Self::JavaScript | Self::TypeScript | Self::Tsx)
    }

    /// Whether a header owns the lines down to the next one, as `[section]`, `FROM` and headings do.
    pub fn has_sections(self) -> bool {
        matches!(self, Self::Toml | Self::Ini | Self::Dockerfile | Self::Markdown | Self::Rst)
    }

    /// Whether braces hold the bodies of its functions and classes.
    pub fn has_braces(self) -> bool {
        use Language::{C, CLike, CSharp, Cpp, Go, Java, Kotlin, Php, Rust, Swift};
        self.is_script() || matches!(self, C | CLike | CSharp | Cpp | Go | Java | Kotlin | Php | Rust | Swift)
    }

    pub(super) fn has_at_decorators(self) -> bool {
        self.is_script() || matches!(self, Self::Python | Self::Java | Self::Kotlin | Self::Swift | Self::CLike)
    }

    /// Whether a word that no rule of the language names may close a block: `endif()`, `{% endfor %}`, `END LOOP`.
    pub(super) fn may_close_by_word(self) -> bool {
        matches!(self, Self::Plain | Self::CLike | Self::HashLike | Self::Html | Self::Php | Self::Sql | Self::Xml)
    }

    pub(super) fn has_macros(self) -> bool {
        matches!(self, Self::C | Self::Cpp)
    }

    pub(super) fn has_preprocessor(self) -> bool {
        self.has_macros() || self == Self::CSharp
    }
}

fn allows_trailing_commas(path: &str, stem: &str) -> bool {
    const STEMS: [&str; 7] = ["tsconfig", "jsconfig", ".eslintrc", "devcontainer", "deno", "appsettings", "turbo"];
    STEMS.iter().any(|known| stem.starts_with(known)) || path.contains(".vscode") || path.contains(".zed")
}
