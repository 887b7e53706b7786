//! A diff that is printed without a pager, cut to what a person would read.

use crate::report::diff::{self, FileDiff};
use crate::report::{Paint, counted};

const MAX_LINES: usize = 400;
/// So that one huge file does not crowd out the others.
const MAX_LINES_OF_A_FILE: usize = 200;

pub fn abridged(files: &[FileDiff]) -> String {
    let (mut text, mut room, mut is_cut) = (String::new(), MAX_LINES, false);
    for (index, file) in files.iter().enumerate() {
        if room == 0 {
            text +=
                &format!("\n{}\n", Paint::Note.on(format_args!("… and {}", counted(files.len() - index, "more file"))));
            is_cut = true;
            break;
        }
        let whole = diff::colored(std::slice::from_ref(file));
        let lines = Vec::from_iter(whole.split_inclusive('\n'));
        let shown = lines.len().min(MAX_LINES_OF_A_FILE);
        text += if index == 0 { "" } else { "\n" };
        text.extend(lines[..shown].iter().copied());
        if shown < lines.len() {
            text +=
                &format!("{}\n", Paint::Note.on(format_args!("… and {}", counted(lines.len() - shown, "more line"))));
            is_cut = true;
        }
        room = room.saturating_sub(shown);
    }
    if is_cut {
        text + "`ap merge --dry-run` shows a session's whole diff, and `ap show` that of an apply.\n"
    } else {
        text
    }
}
