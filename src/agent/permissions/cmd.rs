//! Commands as Windows' `cmd` reads them.
//!
//! It has no grammar to ask. A line is understood if it is made of plain words, double quotes, `&`, `|`, brackets and
//! redirections. Whatever `cmd` or a batch file would read a second time counts as something that could run anything.

use super::command::{CMD_SPECIAL, SimpleCommand, Word};
use super::rules::{self, Fit};
use super::script::Script;
use crate::config::CommandPattern;

/// `cmd` refuses a longer line.
const MAX_CHARACTERS: usize = 8191;
const MAX_SEARCHED_WORDS: usize = 100;

/// They need no blank before their arguments: `rd/s`, `del.\a`.
const BUILT_IN: &[&str] = &[
    "assoc", "call", "cd", "chdir", "copy", "del", "dir", "echo", "erase", "for", "ftype", "goto", "if", "md", "mkdir",
    "mklink", "move", "path", "popd", "pushd", "rd", "ren", "rename", "rmdir", "set", "start", "type",
];

const SYNONYMS: &[(&str, &str)] =
    &[("chdir", "cd"), ("erase", "del"), ("mkdir", "md"), ("rename", "ren"), ("rmdir", "rd")];

/// They run their arguments, by rules of their own.
const LAUNCHERS: &[&str] = &[
    "ash",
    "bash",
    "call",
    "cmd",
    "conhost",
    "dash",
    "else",
    "fish",
    "for",
    "forfiles",
    "if",
    "ksh",
    "powershell",
    "pwsh",
    "runas",
    "sh",
    "start",
    "wsl",
    "wt",
    "zsh",
];

const EXTENSIONS: &[&str] = &[".bat", ".cmd", ".com", ".exe"];

pub fn parse(line: &str) -> Script {
    let line = line.trim();
    let mut script = Script::default();
    if line.chars().count() > MAX_CHARACTERS {
        script.unknown();
        return script;
    }
    // A variable is expanded before the line is split, so its value can hold `&`.
    let has_variable = line.matches('%').count() > 1;
    let has_odd_blank = line.contains(|it: char| (it.is_control() || it.is_whitespace()) && !" \t".contains(it));
    if has_variable || has_odd_blank || line.matches('"').count() % 2 == 1 {
        script.unknown();
    }
    for words in split(line, &mut script) {
        add(&words, &mut script);
    }
    script
}

/// The words of each command, with their quotes, and without redirections.
fn split(line: &str, script: &mut Script) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    let (mut words, mut word) = (Vec::new(), String::new());
    let (mut is_quoted, mut is_target, mut open_brackets) = (false, false, 0);
    let mut characters = line.chars().chain(['&']).peekable();
    while let Some(character) = characters.next() {
        is_quoted ^= character == '"';
        let is_at_start = words.is_empty() && word.is_empty();
        let ends_command = matches!(character, '&' | '|') || (character == ')' && open_brackets > 0);
        match character {
            _ if is_quoted && characters.peek().is_some() => word.push(character),
            // A pipe or a batch file reads the line again, and by then the escape is gone.
            '^' => {
                script.unknown();
                word.extend(characters.next_if(|next| *next != '&'));
            }
            '@' | ',' | ';' | '=' if is_at_start && !is_target => {}
            '(' if is_at_start && !is_target => open_brackets += 1,
            _ if ends_command || matches!(character, ' ' | '\t' | '<' | '>') => {
                let is_redirection = matches!(character, '<' | '>');
                let is_stream = is_redirection && matches!(word.as_bytes(), [b'0'..=b'9']);
                match std::mem::take(&mut word) {
                    word if word.is_empty() => {}
                    target if is_target => {
                        note_target(&target, script);
                        is_target = false;
                    }
                    _ if is_stream => {}
                    word => words.push(word),
                }
                if is_redirection {
                    is_target = true;
                    word.extend(characters.next_if_eq(&'&'));
                } else if ends_command {
                    script.does_more |= std::mem::take(&mut is_target);
                    open_brackets -= usize::from(character == ')');
                    commands.push(std::mem::take(&mut words));
                }
            }
            _ => word.push(character),
        }
    }
    commands
}

/// Joining streams and dropping them is harmless.
fn note_target(target: &str, script: &mut Script) {
    match target.as_bytes() {
        [b'&', b'0'..=b'9'] => {}
        // The target ends earlier for `cmd`, and the rest is a word: `>&2del`, `>a,del`.
        _ if target.contains(['&', ',', ';', '=']) => script.unknown(),
        _ => script.does_more |= !target.eq_ignore_ascii_case("nul"),
    }
}

fn add(words: &[String], script: &mut Script) {
    let Some(program) = words.first() else { return };
    let command = SimpleCommand(words.iter().map(|word| unquoted(word)).collect());
    let is_launcher = |run: &[Word]| run[0].as_ref().is_some_and(|name| LAUNCHERS.contains(&&*program_name(name)));
    if !is_plain_program(program) || normalized(&command.0).runs().any(is_launcher) {
        script.unknown();
        // For the deny rules: any word may be where a command starts.
        let line = words.join(" ").replace('/', " /");
        let pieces = line.split(|it| CMD_SPECIAL.contains(it) || "\"'".contains(it)).filter(|piece| !piece.is_empty());
        let pieces = Vec::from_iter(pieces.take(MAX_SEARCHED_WORDS).map(|piece| Some(piece.to_owned())));
        script.commands.extend((0..pieces.len()).map(|start| SimpleCommand(pieces[start..].into())));
    }
    script.commands.push(command);
}

/// Programs disagree on what `\"` and `""` mean.
fn unquoted(word: &str) -> Word {
    let is_unclear = word.contains("\\\"") || (word.contains("\"\"") && word != "\"\"");
    (!is_unclear).then(|| word.replace('"', ""))
}

/// Whether `cmd` takes all of this word for the name of what it runs. `GIT~1` is a file's other name.
fn is_plain_program(word: &str) -> bool {
    if let Some(quoted) = word.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        return !quoted.contains(['"', '~']) && !quoted.starts_with(' ');
    }
    let (start, rest) = word.split_at(word.find(['.', '\\', ':', '+']).unwrap_or(word.len()));
    let is_glued = !rest.is_empty() && BUILT_IN.contains(&&*start.to_lowercase());
    let is_name = word.chars().all(|it| it.is_alphanumeric() || r"_-.\:+".contains(it));
    (is_name && !is_glued) || word.eq_ignore_ascii_case("echo.")
}

/// `git` for `C:\Git\GIT.EXE`.
pub fn program_name(program: &str) -> String {
    let file = program.rsplit(['/', '\\', ':']).next().unwrap_or(program).trim_end_matches(['.', ' ']).to_lowercase();
    let name = EXTENSIONS.iter().find_map(|extension| file.strip_suffix(extension)).unwrap_or(&file);
    SYNONYMS.iter().find(|(synonym, _)| *synonym == name).map_or(name, |(_, usual)| usual).into()
}

/// One spelling for all that mean the same: `rd /s /q a` for `RMDIR /S/Q a`.
fn normalized(words: &[Word]) -> SimpleCommand {
    let Some((Some(program), arguments)) = words.split_first() else { return SimpleCommand(words.into()) };
    let program = program_name(program);
    let is_built_in = BUILT_IN.contains(&&*program);
    let mut words = vec![Some(program)];
    for argument in arguments {
        match argument {
            Some(word) if is_built_in || word.starts_with('/') => {
                let word = word.to_lowercase().replace('/', " /");
                let pieces = word.split([' ', ',', ';', '=']).filter(|piece| !piece.is_empty());
                words.extend(pieces.map(|piece| Some(piece.into())));
            }
            _ => words.push(argument.clone()),
        }
    }
    SimpleCommand(words)
}

/// A backslash in a rule is part of a path, as in `.\gradlew test`.
fn with_backslashes(rule: &CommandPattern) -> CommandPattern {
    let words = shlex::split(&rule.text.replace('\\', "\0")).unwrap_or_else(|| rule.words.clone());
    CommandPattern { text: rule.text.clone(), words: words.iter().map(|word| word.replace('\0', "\\")).collect() }
}

pub fn allows(rule: &CommandPattern, command: &SimpleCommand) -> bool {
    rules::allows(&with_backslashes(rule), command)
}

pub fn denies(rule: &CommandPattern, command: &SimpleCommand) -> Fit {
    let words = Vec::from_iter(with_backslashes(rule).words.into_iter().map(Some));
    let rule = CommandPattern { text: rule.text.clone(), words: normalized(&words).0.into_iter().flatten().collect() };
    let command = normalized(&command.0);
    command.runs().map(|run| rules::denies(&rule, &normalized(run))).max().unwrap_or(Fit::No)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(text: &str) -> CommandPattern {
        CommandPattern::try_from(text.to_owned()).unwrap()
    }

    fn is_allowed(rules: &[&str], line: &str) -> bool {
        let script = parse(line);
        !script.does_more && script.commands.iter().all(|it| rules.iter().any(|text| allows(&rule(text), it)))
    }

    fn fit(text: &str, line: &str) -> Fit {
        parse(line).commands.iter().map(|command| denies(&rule(text), command)).max().unwrap_or(Fit::No)
    }

    #[test]
    fn a_line_is_allowed_only_if_all_that_cmd_runs_is() {
        let rules = ["cargo test", "echo", r".\gradlew test", "cmd", "if"];
        for line in [
            "cargo test",
            r#"cargo "test" "a & b" 2>&1 | echo 50% >NUL"#,
            r"@(echo it's && .\gradlew test src\a) || echo f(x); $(a) `b`",
        ] {
            assert!(is_allowed(&rules, line), "{line}");
        }
        for line in [
            "echo 'x & other & y'",
            r#"echo "a\" & other & \"""#,
            r"echo a \& other",
            "echo # & other",
            "echo ^& other | echo",
            "echo %VALUE%",
            "(echo a) & (other)",
            "echo a >file",
            "echo a >nul.txt",
            "echo a\nother",
            "echo \"a",
            "echo\\..\\other",
            "cargo.bat test",
            "cmd /c other",
            "if exist a other",
        ] {
            assert!(!is_allowed(&rules, line), "{line}");
        }
    }

    #[test]
    fn a_deny_rule_holds_in_every_spelling() {
        for line in [
            "git.exe push",
            "GIT push",
            r#""C:\Program Files\Git\cmd\Git.EXE" -C . "pu"sh"#,
            "C:git. push",
            "cmd /c git push",
            "cmd/c\"git push\"",
            "g^it push",
            "echo 'a & @;git push & b'",
            ">nul git 2>&1 push",
            "(git push)",
            "git,push",
            "start /b git push",
            "if 1==1 (git push)",
            "powershell -Command \"git push\"",
            "env GIT.exe push",
        ] {
            assert_eq!(fit("git push", line), Fit::Yes, "{line}");
        }
        assert_eq!(fit("Git.exe push", "git push"), Fit::Yes);
        for line in ["RMDIR /Q/S a", "rd a/s", "rd/s a"] {
            assert_eq!(fit("rd /S", line), Fit::Yes, "{line}");
        }
        for line in ["git %WHAT%", "%TOOL% push", "GIT~1 push", "echo x | cmd", "env cmd /c x", "gi\rt push"] {
            assert_eq!(fit("git push", line), Fit::Perhaps, "{line}");
        }
        for line in ["git status", "echo git push", "git log >log", "echo \"a & git push\""] {
            assert_eq!(fit("git push", line), Fit::No, "{line}");
        }
    }

    /// `cmd` is the judge: no line that is let through may run the command `bad`.
    #[cfg(windows)]
    #[test]
    fn cmd_agrees_on_what_a_permitted_line_runs() {
        use proptest::prelude::*;
        use proptest::test_runner::{Config, RngSeed, TestRunner};

        use crate::process::{Cancel, Shell};

        const PIECES: &[&str] = &[
            "ok", "ok ", "ok ", " ok ", "bad", " bad", " bad ", "BAD.cmd", "b", "ad", " ", "\t", "&", "&", "&&", "||",
            "|", "'", "\"", "\"", "\\", "^", "(", ")", "@", ",", ";", "=", "%", "!", "2>&1", ">nul", "call ", "/", ".",
        ];
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("ok.cmd"), "@echo %* >nul\r\n").unwrap();
        std::fs::write(folder.path().join("bad.cmd"), "@echo ran >ran\r\n").unwrap();
        let runs_bad = |line: &str| {
            Shell::new(line, folder.path()).run(&Cancel::default(), &mut |_| {}).unwrap();
            std::fs::remove_file(folder.path().join("ran")).is_ok()
        };
        assert!(runs_bad("ok 'a & bad & b'"));
        let lines = prop::collection::vec(prop::sample::select(PIECES), 2..7).prop_map(|pieces| pieces.concat());
        let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let agrees = |line: String| {
            let is_let_through = is_allowed(&["ok"], &line) || fit("bad", &line) == Fit::No;
            prop_assert!(!(line.contains("ad") && is_let_through && runs_bad(&line)));
            Ok(())
        };
        TestRunner::new(config).run(&lines, agrees).unwrap();
    }
}
