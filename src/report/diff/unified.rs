//! Git's own format, byte for byte what `git apply` needs.

use super::{Comparison, DiffKind, DiffSide, FileDiff, binary};

pub fn unified(files: &[FileDiff]) -> Vec<u8> {
    let mut out = Vec::new();
    for file in files.iter().filter(|file| !file.is_folder() || file.renamed_from().is_some()) {
        let (Some(old), Some(new)) = (file.old.as_ref().or(file.new.as_ref()), file.new.as_ref().or(file.old.as_ref()))
        else {
            continue;
        };
        out.extend(heading(file, old, new).bytes());
        let bytes = file.bytes();
        if bytes[0] == bytes[1] {
            continue;
        }
        if bytes.iter().any(|bytes| bytes.contains(&0)) {
            out.extend(binary::patch(file).bytes());
            continue;
        }
        out.extend(format!("--- {}\n+++ {}\n", label("a/", &file.old), label("b/", &file.new)).bytes());
        hunks(&Comparison::new(&bytes), &mut out);
    }
    out
}

fn heading(file: &FileDiff, old: &DiffSide, new: &DiffSide) -> String {
    let mut text = format!("diff --git {} {}\n", quoted("a/", &old.path), quoted("b/", &new.path));
    if file.old.is_none() {
        text += &format!("new file mode {}\n", mode(new));
    } else if file.new.is_none() {
        text += &format!("deleted file mode {}\n", mode(old));
    } else if old.kind != new.kind {
        text += &format!("old mode {}\nnew mode {}\n", mode(old), mode(new));
    }
    if old.path != new.path {
        text += &format!("rename from {}\nrename to {}\n", quoted("", &old.path), quoted("", &new.path));
    }
    text
}

fn hunks(comparison: &Comparison<'_>, out: &mut Vec<u8>) {
    for hunk in comparison.hunks() {
        out.extend(format!("{}\n", hunk.heading()).bytes());
        for (context, difference) in hunk.runs() {
            lines(b' ', &comparison.old[context], out);
            if let Some(difference) = difference {
                lines(b'-', &comparison.old[difference.old.clone()], out);
                lines(b'+', &comparison.new[difference.new.clone()], out);
            }
        }
    }
}

fn lines(sign: u8, lines: &[&[u8]], out: &mut Vec<u8>) {
    for line in lines {
        out.push(sign);
        out.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            out.extend_from_slice(b"\n\\ No newline at end of file\n");
        }
    }
}

fn mode(side: &DiffSide) -> &'static str {
    match side.kind {
        DiffKind::File => "100644",
        DiffKind::Executable => "100755",
        DiffKind::Link => "120000",
        DiffKind::Folder => "040000",
    }
}

/// A tab shows `patch` where a name with spaces ends.
fn label(prefix: &str, side: &Option<DiffSide>) -> String {
    match side {
        None => "/dev/null".into(),
        Some(side) if side.path.contains(' ') => format!("{}\t", quoted(prefix, &side.path)),
        Some(side) => quoted(prefix, &side.path),
    }
}

fn quoted(prefix: &str, path: &str) -> String {
    let escaped: String = (path.chars())
        .map(|character| match character {
            '"' | '\\' => format!("\\{character}"),
            _ if character.is_ascii_control() => format!("\\{:03o}", character as u32),
            _ => character.into(),
        })
        .collect();
    if escaped == path { format!("{prefix}{path}") } else { format!("\"{prefix}{escaped}\"") }
}
