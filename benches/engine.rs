//! The pure steps on their own, on one file of 20,000 lines with 1,000 edits: `cargo bench --features bench`.

use std::fmt::Write;
use std::hint::black_box;

use ap::internals::context::count_tokens;
use ap::internals::locate::{Finder, Line, Pattern, Tolerance};
use ap::internals::patch;
use ap::internals::plan::{self, MemoryTree, Options};
use ap::internals::secrets::{MASK_PREFIX, mask};
use ap::internals::syntax::Language;
use ap::internals::text::Lines;
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

const EDITS: usize = 1000;
const WORDS: [&str; 10] = ["batch", "cache", "depth", "entry", "field", "group", "index", "queue", "total", "user"];

/// The line that edit `number` changes, with its arguments as they are quoted.
fn target(number: usize, arguments: &str) -> String {
    format!("    limit_{number} = min({arguments})")
}

fn source() -> String {
    let (mut random, mut text) = (fastrand::Rng::with_seed(1), String::new());
    for number in 0..EDITS {
        _ = writeln!(text, "def step_{number}(state, value):\n{}", target(number, "value, 10"));
        for _ in 0..17 {
            let [name, verb, noun] = [(); 3].map(|()| WORDS[random.usize(..WORDS.len())]);
            _ = writeln!(text, "    {name} = {verb}_{noun}(value, {})", random.u32(..999));
        }
        text.push('\n');
    }
    text
}

/// The same edits in each format.
fn patches(quoted: &str) -> [(&'static str, String); 4] {
    let edits = |write: fn(usize, String, String) -> String| -> String {
        (0..EDITS).map(|number| write(number * 20 + 2, target(number, quoted), target(number, "value, 20"))).collect()
    };
    let ap = edits(|_, old, new| format!("7c1e90ab REPLACE\n7c1e90ab snippet\n{old}\n7c1e90ab content\n{new}\n"));
    let hunks = edits(|line, old, new| format!("@@ -{line} +{line} @@\n-{old}\n+{new}\n"));
    let blocks = edits(|_, old, new| format!("big.py\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"));
    let chunks = edits(|_, old, new| format!("@@\n-{old}\n+{new}\n"));
    [
        ("ap", format!("7c1e90ab AP 3.2\n7c1e90ab FILE\nbig.py\n{ap}7c1e90ab END\n")),
        ("diff", format!("--- a/big.py\n+++ b/big.py\n{hunks}")),
        ("search-replace", blocks),
        ("envelope", format!("*** Begin Patch\n*** Update File: big.py\n{chunks}*** End Patch\n")),
    ]
}

/// Times the work, once it has given the expected number.
fn time(
    criterion: &mut Criterion,
    (group, name): (&str, &str),
    input: &str,
    expected: usize,
    work: impl Fn() -> usize,
) {
    assert_eq!(work(), expected, "{group}/{name}");
    let mut group = criterion.benchmark_group(group);
    group.throughput(Throughput::Bytes(input.len() as u64)).bench_function(name, |bencher| bencher.iter(&work));
}

fn reading(criterion: &mut Criterion) {
    for (format, text) in patches("value, 10") {
        let edits = || patch::read(black_box(&text), None).edits().count();
        time(criterion, ("read", format), &text, EDITS, edits);
    }
}

fn locating(criterion: &mut Criterion) {
    let source = source();
    let text = Lines::new(source.clone().into());
    let mut locate = |name, quoted, count, find: fn(&Finder<'_>, Pattern<'_>) -> usize| {
        let lines: Vec<[Line<'_>; 1]> = (0..count).map(|number| [target(number, quoted).into()]).collect();
        let patterns = || lines.iter().filter_map(|lines| Pattern::new(lines));
        time(criterion, ("locate", name), &source, count, || {
            let finder = Finder::new(&text);
            finder.prepare(patterns());
            patterns().map(|pattern| find(&finder, pattern)).sum()
        });
    };
    locate("exact", "value, 10", EDITS, |finder, pattern| finder.exact(pattern).len());
    locate("retyped", "value,10", EDITS, |finder, pattern| {
        finder.fuzzy(pattern, Language::Python, Tolerance::Any, |_| true).len()
    });
    locate("nearest", "value, 11", 1, |finder, pattern| usize::from(finder.nearest(pattern, 0).is_some()));
}

fn planning(criterion: &mut Criterion) {
    let source = source();
    let tree = MemoryTree::from_iter([("big.py", source.clone())]);
    let [(_, repaired), ..] = patches("value,10");
    for (name, text) in patches("value, 10").into_iter().chain([("repaired", repaired)]) {
        let patch = patch::read(&text, None);
        time(criterion, ("plan", name), &source, 1, || {
            plan::plan(&patch, &tree, &Options::default()).expect("memory can be read").changes.steps.len()
        });
    }
}

fn masking(criterion: &mut Criterion) {
    let secrets: String = (0..EDITS).map(|number| format!("password = \"k8Jd0s{number:06}PqzX1v\"\n")).collect();
    for (name, text, count) in [("code", source(), 0), ("secrets", secrets, EDITS)] {
        time(criterion, ("mask", name), &text, count, || mask(black_box(&text)).matches(MASK_PREFIX).count());
    }
}

fn counting(criterion: &mut Criterion) {
    let reference = tiktoken::get_encoding("o200k_base").expect("its feature is on");
    for (name, text) in [("code", source()), ("prose", "Größe, размер и 大小 are all sizes.\n".repeat(10_000))]
    {
        time(criterion, ("count", name), &text, reference.count(&text), || count_tokens(black_box(&text)));
    }
}

criterion_group!(benches, reading, locating, planning, masking, counting);
criterion_main!(benches);
