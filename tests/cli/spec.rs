//! Runs every example in `spec/`. The line above a fenced block says what the block is.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::support::Project;

#[derive(Default)]
struct Example {
    line: usize,
    before: Vec<(String, String)>,
    patch: Option<String>,
    is_strict: bool,
    /// None for a file that is gone.
    after: Vec<(String, Option<String>)>,
    refusal: Option<String>,
}

fn examples(page: &str) -> Vec<Example> {
    let mut examples: Vec<Example> = Vec::new();
    let (mut lines, mut caption) = (page.lines().zip(1..), "");
    while let Some((line, number)) = lines.next() {
        let fence = &line[..line.len() - line.trim_start_matches('`').len()];
        let quoted = |text: &str| text.split('`').nth(1).unwrap().to_owned();
        if fence.len() < 3 {
            caption = if line.is_empty() { caption } else { line };
            if line.starts_with("Refused with `") {
                examples.last_mut().unwrap().refusal = Some(quoted(line));
            } else if line.ends_with("` is gone.") {
                examples.last_mut().unwrap().after.push((quoted(line), None));
            }
            continue;
        }
        let block = lines.by_ref().map_while(|(line, _)| (line != fence).then(|| format!("{line}\n"))).collect();
        if !caption.ends_with("` after:") && examples.last().is_none_or(|last| last.patch.is_some()) {
            examples.push(Example { line: number, ..Example::default() });
        }
        let example = examples.last_mut().unwrap();
        match caption {
            "Patch:" => example.patch = Some(block),
            "Patch, with `--strict`:" => (example.patch, example.is_strict) = (Some(block), true),
            _ if caption.ends_with("` before:") => example.before.push((quoted(caption), block)),
            _ if caption.ends_with("` after:") => example.after.push((quoted(caption), Some(block))),
            _ => panic!("the block on line {number} has no caption"),
        }
    }
    examples
}

fn run(example: &Example) -> Result<(), String> {
    let before: Vec<_> = example.before.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    let project = Project::new(&before);
    let mut expected: BTreeMap<_, _> = example.before.iter().cloned().collect();
    for (path, text) in example.after.iter().cloned() {
        match text {
            Some(text) => expected.insert(path, text),
            None => expected.remove(&path),
        };
    }
    let arguments: &[&str] = if example.is_strict { &["apply", "--strict"] } else { &["apply"] };
    // The second run must change nothing more.
    for _ in 0..2 {
        let run = project.pipe(arguments, example.patch.as_ref().ok_or("it has no patch")?);
        let ends_right = match &example.refusal {
            Some(code) => run.status == 1 && run.stderr.contains(code),
            None => run.status == 0 && !example.after.is_empty(),
        };
        let files: BTreeMap<_, _> =
            project.files().into_iter().map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap())).collect();
        if !ends_right || files != expected {
            return Err(format!("status {}\n{}{}{files:#?}", run.status, run.stdout, run.stderr));
        }
    }
    Ok(())
}

#[test]
fn every_example_holds() {
    let (mut count, mut failures) = (0, Vec::new());
    for page in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("spec")).unwrap() {
        let page = page.unwrap().path();
        for example in examples(&fs::read_to_string(&page).unwrap()) {
            count += 1;
            failures.extend(run(&example).err().map(|why| format!("{}:{}: {why}", page.display(), example.line)));
        }
    }
    assert!(count > 0 && failures.is_empty(), "{}", failures.join("\n\n"));
}
