use bytes::Bytes;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::syntax::guard::abridge::abridged;
use crate::syntax::{Language, new_error, new_error_in_edited};
use crate::text::{Content, Lines, Rows};

/// The text with a line put in place of each row, as the planner leaves it.
fn edited(old: &Bytes, changes: &[(usize, &str)]) -> Content {
    let (lines, mut chunks, mut next) = (Lines::new(old.clone()), Vec::new(), 0);
    for &(row, line) in changes {
        chunks.extend([old.slice(lines.span(next..row)), Bytes::from(line.to_owned())]);
        next = row + 1;
    }
    chunks.push(old.slice(lines.span(next..lines.count())));
    chunks.into_iter().filter(|chunk| !chunk.is_empty()).collect()
}

fn short(path: &str, old: &'static str, changes: &[(usize, &str)]) -> String {
    let old = Bytes::from(old);
    String::from_utf8(abridged(Language::of(path), &old, &edited(&old, changes)).unwrap().1).unwrap()
}

fn is_refused(path: &str, old: &'static str, changes: &[(usize, &str)]) -> bool {
    let old = Bytes::from(old);
    new_error_in_edited(Language::of(path), &old, &edited(&old, changes)).is_some()
}

const PYTHON: &str = r#"import a
import b

class Cart:
    """Holds items.

    def not_code(:
    """

    @property
    def size(self):
        try:
            return len(self.items)
        except TypeError:
            return 0

    def total(self):
        a = 1
        b = [
            1,
            2,
        ]
        c = 3
        d = 4
        e = 5
        return c

def last():
    pass
"#;

const RUST: &str = r#"use a::b;
use c::d;

/// A cart.
#[derive(Debug)]
struct Cart {
    a: u8,
    b: u8,
    c: u8,
}

impl Cart {
    fn size(&self) -> u8 {
        let text = "}
            let = ;";
        if self.a > 1 {
            go();
            stop();
        } else {
            wait();
        }
        match self.b {
            1 => one(),
            2 => two(),
            _ => many(),
        }
    }

    fn last() {}
}
"#;

const C: &str = r#"#include <a.h>
#define TWICE(a) { \
    a; a; }

static int size(int a)
{
    int b = 1;
#ifdef FAST
    if (a) {
#else
    if (b) {
#endif
        go();
        stop();
    }
    if (a)
        b = 2;
    b += 1;
    return b;
}

void last(void)
{
    first();
    second();
    third();
}
"#;

const SCRIPT: &str = "import a from 'a'
const b = `
  ${a} }
`
class Cart {
  @logged
  size() {
    if (a) {
      go()
      stop()
    }
    const c = {
      d: 1,
      e: 2,
      f: 3,
    }
    return c
  }
  other() {}
  last() {}
}
";

#[test]
fn a_change_keeps_its_neighbours_and_the_blocks_around_it() {
    let expected = "import a\nclass Cart:\n    def total(self):\n        b = [\n            1,\n            2,\n        ]\n        c = 9\n        \
                    d = 4\n        return c\n\ndef last():\n    pass\n";
    assert_eq!(short("a.py", PYTHON, &[(22, "        c = 9\n")]), expected);
}

#[test]
fn lines_that_a_change_takes_out_of_a_comment_are_parsed() {
    let old = "fn a() {\n    /*\n    b();\n    c();\n    d(1 1);\n    e();\n    f();\n    */\n}\n";
    assert!(is_refused("a.rs", old, &[(1, ""), (7, "")]));
}

#[test]
fn lines_that_a_change_moves_to_another_block_are_parsed() {
    let old = "class A {\n  void a() {\n    if (b) {\n    }\n  }\n  // Here.\n  int c;\n  int d;\n  void e() {}\n  int f;\n  int g;\n}\n";
    // The fields are as good in a method, and only `e` shows that they are in one now.
    assert!(is_refused("A.java", old, &[(2, ""), (5, "  void h() {\n  {\n"), (11, "}\n}\n")]));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn the_verdict_is_that_on_the_whole_file(
        (path, text) in prop::sample::select(vec![("a.py", PYTHON), ("a.rs", RUST), ("a.c", C), ("a.ts", SCRIPT)]),
        slips in prop::collection::btree_map(0..20_usize, (0..20_usize, 0..4_u8), 1..3),
    ) {
        let lines: Vec<&str> = text.lines().collect();
        let slip = |row: usize, other: usize, kind: u8| match kind {
            0 => String::new(),
            1 => format!("{}\n", lines[other]),
            2 => format!("{}\n{}\n", lines[row], lines[other]),
            _ => format!("{}\n", &lines[row][..lines[row].len().saturating_sub(1)]),
        };
        let written: Vec<_> = slips.into_iter().map(|(row, (other, kind))| (row, slip(row, other, kind))).collect();
        let changes: Vec<_> = written.iter().map(|(row, line)| (*row, line.as_str())).collect();
        let (language, old) = (Language::of(path), Bytes::from(text));
        let new = edited(&old, &changes);
        prop_assert_eq!(new_error_in_edited(language, &old, &new), new_error(language, &old, &new.to_bytes()));
    }
}
