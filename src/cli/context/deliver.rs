//! Takes a prompt to standard output, files or the clipboard.

use std::fs;
use std::io::{self, BufWriter, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use super::ContextArgs;
use crate::cli::{Failure, output};
use crate::context::{PackPart, is_prompt};
use crate::report::visible;

const FIRST_LINE_BYTES: u64 = 256;

/// Puts a text on the clipboard, and says where it is.
pub type Copier<'a> = &'a mut dyn FnMut(String) -> Result<String, Failure>;

/// Delivers the parts, numbered from 1 to `total`, and says where they went.
pub fn deliver(
    arguments: &ContextArgs,
    parts: &[(usize, &PackPart)],
    total: usize,
    copier: Copier,
) -> Result<Vec<String>, Failure> {
    let mut places = Vec::new();
    if let Some(path) = &arguments.output {
        places.push(save(path, parts, total)?);
    }
    if arguments.copy {
        places.push(copy(parts, total, copier)?);
    }
    if places.is_empty() && !arguments.json {
        output::print_texts(parts.iter().flat_map(|(_, part)| part.texts()))?;
    }
    Ok(places)
}

/// `prompt.md` becomes `prompt.1.md`.
fn numbered(path: &Path, number: usize) -> PathBuf {
    let extension = path.extension().map_or(String::new(), |it| format!(".{}", it.to_string_lossy()));
    path.with_extension(format!("{number}{extension}"))
}

/// A pipe, a device and an empty file have nothing to lose.
fn holds_other_text(path: &Path) -> bool {
    let is_filled = fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0);
    is_filled && !holds_prompt(path)
}

fn holds_prompt(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = || fs::File::open(path).and_then(|file| file.take(FIRST_LINE_BYTES).read_to_end(&mut start));
    path.is_file().then(read).is_some_and(|read| read.is_ok()) && is_prompt(&start)
}

fn save(path: &Path, parts: &[(usize, &PackPart)], total: usize) -> Result<String, Failure> {
    let name = |number: usize| if parts.len() > 1 { numbered(path, number) } else { path.into() };
    if let Some(taken) = parts.iter().map(|(number, _)| name(*number)).find(|path| holds_other_text(path)) {
        let message = format_args!("-o would overwrite {}, which is not an earlier prompt", taken.display());
        return Err(Failure::usage("output", message).help("Name a new file, such as prompt.md."));
    }
    for (number, part) in parts {
        let path = name(*number);
        let written = fs::File::create(&path).and_then(|file| {
            let mut file = BufWriter::with_capacity(output::BUFFER_BYTES, file);
            part.texts().try_for_each(|text| file.write_all(text.as_bytes())).and_then(|()| file.flush())
        });
        written.map_err(|error| {
            Failure::environment("output", format_args!("cannot write {}: {error}", path.display()))
        })?;
    }
    if parts.len() == 1 {
        return Ok(format!("written to {}", path.display()));
    }
    // The last parts of a longer prompt would pass for the end of this one.
    for leftover in (total + 1..).map(name).take_while(|path| holds_prompt(path)) {
        let failure =
            |error| Failure::environment("output", format_args!("cannot remove {}: {error}", leftover.display()));
        fs::remove_file(&leftover).map_err(failure)?;
    }
    Ok(format!("written to {} \u{2026} {}", name(1).display(), name(total).display()))
}

fn copy(parts: &[(usize, &PackPart)], total: usize, copier: Copier) -> Result<String, Failure> {
    let [earlier @ .., (last, last_part)] = parts else { unreachable!("a prompt has a part") };
    if !earlier.is_empty() && !io::stdin().is_terminal() {
        let failure = Failure::usage(
            "several-parts",
            format_args!("the clipboard holds one part at a time, and there are {total}"),
        );
        return Err(failure.help("Choose one with --part, or run this on a terminal to step through them."));
    }
    for (number, part) in earlier {
        let place = copier(part.text())?;
        output::remark(&format!("Part {number} of {total} is {}. Paste it, then press Enter. ", visible(&place)));
        if io::stdin().read_line(&mut String::new()).unwrap_or(0) == 0 {
            return Err(Failure::refused("stopped", format_args!("stopped after part {number} of {total}")));
        }
    }
    let place = copier(last_part.text())?;
    Ok(if total > 1 { format!("part {last} is {place}") } else { place })
}
