//! Lays the o200k vocabulary out as tables that `ap` reads straight from its own executable.
//!
//! Building them at run time would cost every command that counts tokens over 100 ms.

#[path = "../src/context/tokens/layout.rs"]
mod layout;

use std::path::Path;
use std::{fs, io};

use layout::{LETTER, LOWER, NO_TOKEN, NUMBER, SLOTS, SPACE, Slot, UPPER};
use regex_syntax::hir::{Class, HirKind};

pub fn write_tables(folder: &Path) -> io::Result<()> {
    let [slots, spellings, couples] = vocabulary();
    fs::write(folder.join("couples"), couples)?;
    fs::write(folder.join("slots"), slots)?;
    fs::write(folder.join("spellings"), spellings)?;
    let (page_numbers, pages) = classes();
    fs::write(folder.join("page-numbers"), page_numbers)?;
    fs::write(folder.join("pages"), pages)
}

/// Tokens go in by rank, so the common ones get their first slot and lie close together.
fn vocabulary() -> [Vec<u8>; 3] {
    let o200k = tiktoken::get_encoding("o200k_base").expect("its feature is on");
    let (mut slots, mut spellings, mut couples) = (vec![0; SLOTS + 256], Vec::new(), vec![NO_TOKEN; 1 << 16]);
    for rank in 0..o200k.vocab_size() as u32 {
        let spelling = o200k.decode(&[rank]);
        let hash = layout::hash(&spelling);
        let free =
            (layout::first_slot(hash)..).find(|&slot| slots[slot] == 0).expect("there are more slots than tokens");
        slots[free] = Slot::new(hash, spelling.len(), spellings.len(), rank).0;
        assert_eq!(
            (Slot(slots[free]).rank(), Slot(slots[free]).start(hash, spelling.len())),
            (rank, Some(spellings.len()))
        );
        if let [first, second] = spelling[..] {
            couples[layout::couple(first, second)] = rank;
        }
        spellings.extend(spelling);
    }
    [
        slots.into_iter().flat_map(u64::to_le_bytes).collect(),
        spellings,
        couples.into_iter().flat_map(u32::to_le_bytes).collect(),
    ]
}

/// The class of every character, in pages of 256 of which equal ones are stored once.
fn classes() -> (Vec<u8>, Vec<u8>) {
    let mut classes = vec![0; char::MAX as usize + 1];
    for (flag, pattern) in [
        (UPPER, r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"),
        (LOWER, r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"),
        (LETTER, r"\p{L}"),
        (NUMBER, r"\p{N}"),
        (SPACE, r"\s"),
    ] {
        let Ok(HirKind::Class(Class::Unicode(set))) = regex_syntax::parse(pattern).map(|parsed| parsed.into_kind())
        else {
            panic!("{pattern} is not a class");
        };
        for range in set.ranges() {
            classes[range.start() as usize..=range.end() as usize].iter_mut().for_each(|class| *class |= flag);
        }
    }
    let mut pages: Vec<&[u8]> = Vec::new();
    let numbers = classes.chunks(256).map(|page| {
        let number = pages.iter().position(|known| *known == page).unwrap_or_else(|| {
            pages.push(page);
            pages.len() - 1
        });
        u8::try_from(number).expect("under 256 pages differ")
    });
    (numbers.collect(), pages.concat())
}
