#[cfg(feature = "parsers")]
mod abridge;
mod blocks;
mod guard;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn rows(text: &str) -> Vec<&str> {
    text.lines().collect()
}

fn open(path: &str, text: &str) -> [i32; 3] {
    let mut brackets = Brackets::new(Language::of(path));
    text.lines().for_each(|line| brackets.feed(line.as_bytes()));
    brackets.open()
}

#[test]
fn names_tell_the_language() {
    for (path, language) in [
        ("src/a.b/Main.JAVA", Language::Java),
        ("docker\\Dockerfile.dev", Language::Dockerfile),
        ("makefile.py", Language::Python),
        ("web/tsconfig.base.json", Language::Jsonc),
        (".vscode/settings.json", Language::Jsonc),
        ("package.json", Language::Json),
        ("LICENSE", Language::Plain),
    ] {
        assert_eq!(Language::of(path), language, "{path}");
    }
    assert!(Language::Python.has_hash_lines() && Language::Plain.has_hash_lines());
    assert!(!Language::Rust.has_hash_lines() && !Language::C.has_hash_lines());
}

#[test]
fn brackets_in_literals_and_comments_do_not_count() {
    for (path, text) in [
        ("a.rs", "fn f<'a>(x: &'a u8) { '{'; '\\''; r#\"a\"{\n\"#; \"}\n(\"; /* /* { */ ( */ // }"),
        ("a.c", "int n = 1'000; char c = '\"'; f('('); /* {\n [ */ {"),
        ("a.cpp", "auto s = R\"x(\n)\" { )x\"; {"),
        ("a.cs", "var s = @\"\\\" + @\"a\"\"{\n\" + \"\" + \"\"\"\n \" ( \"\"\"; {"),
        ("a.js", "x = a / b / (c); y = /[/{]\\(/g; z = `${ {a: `}`}.a } (\n`; {"),
        ("a.jsx", "const a = (<p>Don't {x} or won't</p>); {"),
        ("a.go", "s := `\\` + `\n(` ; {"),
        ("a.py", "s = '''\n( ' ''' + \"\\\"[\" + { # )"),
        ("a.sh", "echo $# \"$(echo \")\")\" '\\' <<-'END' # (\n(\nEND\nf() {"),
        ("a.lua", "s = [==[ ]] ( ]==] --[[\n( ]] t = {"),
        ("a.rb", "s = \"#{h[\"}\"]}\" + <<~SQL\n (\n SQL\nh = {"),
        ("a.php", "#[Route('(')]\nif ($a) { ?> it's ( <?php # }"),
    ] {
        assert_eq!(open(path, text), [0, 0, 1], "{path}");
    }
    assert_eq!(open("a.md", "1) {"), [0; 3]);
}

#[test]
fn knows_where_a_comment_is_open() {
    assert!(Language::Rust.ends_in_comment(b"a(); //") && Language::C.ends_in_comment(b"a /* b"));
    assert!(!Language::C.ends_in_comment(b"a /* b */") && !Language::Python.ends_in_comment(b"a = '#' + "));
}

#[test]
fn outlines_hold_signatures_only() {
    for (path, text, expected) in [
        (
            "a.rs",
            "use a::b;\n/// Doc.\nimpl A {\n    fn f(\n        x: u8,\n    ) {\n        fn g() {}\n    }\n}\nconst S: &str = \"\nfn no() {}\";",
            "impl A {\n    fn f(\n        x: u8,\n    ) {\n",
        ),
        (
            "a.py",
            "X = 1\nclass A:\n    '''\n    def no():\n    '''\n    def f(self):\n        pass",
            "X = 1\nclass A:\n    def f(self):\n",
        ),
        ("a.h", "#define A 1\nint f(int a,\n      int b);\nint x;", "#define A 1\nint f(int a,\n      int b);\n"),
        ("a.md", "# A\ntext\n```\n# no\n```\n## B", "# A\n## B\n"),
        ("a.txt", "Words:\n  more", ""),
    ] {
        assert_eq!(outline(Language::of(path), text), expected, "{path}");
    }
}

const EXTENSIONS: &str = "txt sh c dart cpp cs css dockerfile go tf html ini java js json kt lua mk md php py rst rb rs sql \
                          swift toml tsx xml yaml";
const PIECES: &str = r####"( ) [ ] { } < > </ /> " ' ` """ ``` \ / // /* */ # ## -- - = == : ; , @ ${ $( << ?> r#" R"
                           a é fn def class if else end do try case FROM #if #else"####;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_rows_that_exist(
        extension in prop::sample::select(EXTENSIONS.split(' ').collect::<Vec<_>>()),
        pieces in prop::collection::vec((
            prop::sample::select(PIECES.split_whitespace().collect::<Vec<_>>()),
            prop::sample::select(vec!["", "", " ", "\n", "\n  ", "\n\t", "\n\n"]),
        ), 1..40),
    ) {
        let text: String = pieces.into_iter().flat_map(|(piece, gap)| [piece, gap]).collect();
        let (language, rows) = (Language::of(&format!("a.{extension}")), rows(&text));
        for (row, block) in (0..=rows.len()).filter_map(|row| Some((row, block_at(language, &rows, row)?))) {
            prop_assert!(row < block.body && block.body <= block.end && block.end <= rows.len(), "{block:?} at {row}");
        }
        prop_assert!(outline(language, &text).lines().all(|line| rows.contains(&line)));
        prop_assert!(new_error(language, b"", text.as_bytes()).is_none_or(|error| error.row < rows.len()));
    }
}
