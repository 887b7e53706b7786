//! The commands that only read, and what each one would show. An option that is not listed here makes a command ask.

use super::command::SimpleCommand;

/// What a command shows of the project.
#[derive(Debug, PartialEq, Eq)]
pub enum Reading<'a> {
    /// Names, sizes and times in or of these paths.
    Names(Vec<&'a str>),
    /// The text of these files, and of all in these folders. With none, it reads its input.
    Text(Vec<&'a str>),
    Git(GitReading<'a>),
}

#[derive(Debug, PartialEq, Eq)]
pub struct GitReading<'a> {
    /// Revisions or paths.
    pub operands: Vec<&'a str>,
    /// Those after `--`.
    pub paths: Vec<&'a str>,
    /// If it prints changed lines, its words from the subcommand on, up to any `--`.
    pub diff: Option<&'a [&'a str]>,
}

/// The options that a command may have.
struct KnownOptions {
    /// Letters that stand alone.
    flags: &'static str,
    /// Letters that take a value.
    valued: &'static str,
    /// Without their dashes. One that ends in `=` takes a value in the same word.
    long: &'static str,
}

const LS: KnownOptions =
    KnownOptions { flags: "1AFRSadhilprst", valued: "", long: "all color= group-directories-first" };
const CAT: KnownOptions = KnownOptions { flags: "n", valued: "", long: "" };
const ENDS: KnownOptions = KnownOptions { flags: "0123456789", valued: "n", long: "lines=" };
const WC: KnownOptions = KnownOptions { flags: "clmw", valued: "", long: "" };
const SORTING: KnownOptions = KnownOptions { flags: "cnru", valued: "", long: "" };
const GREP: KnownOptions =
    KnownOptions { flags: "EFHILchilnqrsvwx", valued: "ABCm", long: "include= exclude= exclude-dir=" };
const STATUS: KnownOptions =
    KnownOptions { flags: "bs", valued: "", long: "short branch porcelain porcelain= untracked-files= ignored" };
const BRANCH: KnownOptions = KnownOptions { flags: "arv", valued: "", long: "all remotes list show-current" };
const LS_FILES: KnownOptions =
    KnownOptions { flags: "cdmo", valued: "", long: "cached modified others exclude-standard" };
const REV_PARSE: KnownOptions = KnownOptions { flags: "", valued: "", long: "abbrev-ref short show-toplevel verify" };
const HISTORY: KnownOptions = KnownOptions {
    // `-U` takes no value from the next word.
    flags: "0123456789Upsw",
    valued: "n",
    long: "abbrev-commit all author= cached date= decorate first-parent format= graph max-count= name-only \
           name-status no-color no-merges numstat oneline pretty= reverse shortstat since= staged stat unified= until=",
};
/// With one of these and without `-p`, git prints no changed line.
const SUMMARIES: [&str; 5] = ["--name-only", "--name-status", "--numstat", "--shortstat", "--stat"];

const FIND_FLAGS: [&str; 10] = ["!", "(", ")", "-a", "-empty", "-not", "-o", "-or", "-print", "-prune"];
const FIND_TESTS: [&str; 7] = ["-iname", "-ipath", "-maxdepth", "-mindepth", "-name", "-path", "-type"];

/// A command's words, if all are known.
pub fn words(command: &SimpleCommand) -> Option<Vec<&str>> {
    command.0.iter().map(Option::as_deref).collect()
}

/// Whether it only shortens or counts the lines of its input, as in `cargo test | tail -20`.
pub fn only_trims(command: &SimpleCommand) -> bool {
    let Some(words) = words(command) else { return false };
    matches!(words.first(), Some(&("head" | "tail" | "wc"))) && reading(&words) == Some(Reading::Text(Vec::new()))
}

pub fn reading<'a>(words: &'a [&'a str]) -> Option<Reading<'a>> {
    let (program, arguments) = words.split_first()?;
    Some(match *program {
        "pwd" | "true" if arguments.is_empty() => Reading::Names(Vec::new()),
        "echo" => Reading::Names(Vec::new()),
        "ls" => Reading::Names(LS.operands(arguments)?),
        "find" => Reading::Names(find_operands(arguments)?),
        "cat" => Reading::Text(CAT.operands(arguments)?),
        "head" | "tail" => Reading::Text(ENDS.operands(arguments)?),
        "wc" => Reading::Text(WC.operands(arguments)?),
        // With two files, `uniq` writes the second.
        "sort" | "uniq" => Reading::Text(SORTING.operands(arguments).filter(Vec::is_empty)?),
        "sed" => match arguments {
            ["-n", lines, files @ ..] if prints_lines(lines) && !files.iter().any(is_option) => {
                Reading::Text(files.into())
            }
            _ => return None,
        },
        "grep" => {
            let operands = GREP.operands(arguments)?;
            let (_pattern, files) = operands.split_first()?;
            let is_recursive = arguments.iter().any(|word| is_option(word) && word.contains('r'));
            Reading::Text(if files.is_empty() && is_recursive { vec!["."] } else { files.into() })
        }
        "git" => Reading::Git(git(arguments.strip_prefix(&["--no-pager"]).unwrap_or(arguments))?),
        _ => return None,
    })
}

fn git<'a>(words: &'a [&'a str]) -> Option<GitReading<'a>> {
    let (words, paths) = words.split_at(words.iter().position(|word| *word == "--").unwrap_or(words.len()));
    let (subcommand, arguments) = words.split_first()?;
    let operands = match *subcommand {
        "status" => STATUS.operands(arguments)?,
        "ls-files" => LS_FILES.operands(arguments)?,
        "rev-parse" => REV_PARSE.operands(arguments)?,
        // With a name, it makes a branch.
        "branch" => BRANCH.operands(arguments).filter(|names| names.is_empty() && paths.is_empty())?,
        _ if arguments.iter().any(|word| has_running_placeholder(word)) => return None,
        "diff" | "log" | "show" => HISTORY.operands(arguments)?,
        _ => return None,
    };
    let asks_for_lines = |word: &&str| {
        word.starts_with("--unified") || (is_option(word) && !word.starts_with("--") && word.contains(['p', 'U']))
    };
    let shows_lines = match *subcommand {
        "diff" | "show" if !arguments.iter().any(|word| SUMMARIES.contains(word)) => true,
        _ => arguments.iter().any(asks_for_lines),
    };
    Some(GitReading { operands, paths: paths.iter().skip(1).copied().collect(), diff: shows_lines.then_some(words) })
}

/// In a format, `%G?` runs gpg and `%(describe)` git, also with a modifier as in `%+G?`.
fn has_running_placeholder(format: &str) -> bool {
    format.split('%').skip(1).any(|placeholder| placeholder.trim_start_matches(['+', '-', ' ']).starts_with(['G', '(']))
}

/// Such as `10,40p`.
fn prints_lines(script: &str) -> bool {
    let is_line = |line: &str| line == "$" || line.parse::<u32>().is_ok();
    script.strip_suffix('p').is_some_and(|range| range.splitn(2, ',').all(is_line))
}

fn find_operands<'a>(arguments: &[&'a str]) -> Option<Vec<&'a str>> {
    let count = arguments.iter().take_while(|word| !is_option(word) && !FIND_FLAGS.contains(word)).count();
    let mut tests = arguments[count..].iter();
    while let Some(test) = tests.next() {
        if FIND_TESTS.contains(test) {
            tests.next()?;
        } else if !FIND_FLAGS.contains(test) {
            return None;
        }
    }
    Some(arguments[..count].into())
}

fn is_option(word: &&str) -> bool {
    word.starts_with('-')
}

impl KnownOptions {
    /// The words that are neither options nor their values, if all options are known.
    fn operands<'a>(&self, arguments: &[&'a str]) -> Option<Vec<&'a str>> {
        let (mut operands, mut arguments) = (Vec::new(), arguments.iter());
        while let Some(word) = arguments.next() {
            if let Some(long) = word.strip_prefix("--") {
                let name = long.split_inclusive('=').next()?;
                self.long.split_whitespace().find(|known| *known == name)?;
            } else if let Some(letters) = word.strip_prefix('-') {
                // A lone `-` is the input to one program and a pattern to another.
                letters.chars().next()?;
                let rest = letters.trim_start_matches(|letter| self.flags.contains(letter));
                if rest.is_empty() {
                    continue;
                }
                let value = rest.strip_prefix(|letter| self.valued.contains(letter))?;
                // Only numbers, so that no path passes for a value.
                let value = if value.is_empty() { arguments.next()? } else { value };
                value.parse::<i32>().ok()?;
            } else {
                operands.push(*word);
            }
        }
        Some(operands)
    }
}
