//! Lines added and removed in each file.

use serde_json::{Value, json};

use super::{Comparison, FileDiff};
use crate::report::{Paint, counted};

const BAR_WIDTH: usize = 40;

/// Added and removed. A binary file has no lines.
fn counts(file: &FileDiff) -> Option<(usize, usize)> {
    let differences = Comparison::new(&file.texts()?).differences;
    Some(differences.iter().fold((0, 0), |(added, removed), each| (added + each.new.len(), removed + each.old.len())))
}

pub fn stat(files: &[FileDiff]) -> String {
    let title =
        |file: &FileDiff| file.title() + &file.remark().map(|remark| format!(" ({remark})")).unwrap_or_default();
    let rows: Vec<_> = files.iter().map(|file| (title(file), counts(file))).collect();
    let of_texts = || rows.iter().filter_map(|(_, counts)| *counts);
    let width = rows.iter().map(|(title, _)| title.chars().count()).max().unwrap_or(0);
    let most = of_texts().map(|(added, removed)| added + removed).max().unwrap_or(0);
    let digits = most.to_string().len();
    let bar = |paint: Paint, sign: &str, count: usize| {
        paint.on(sign.repeat((count * BAR_WIDTH).div_ceil(most.max(BAR_WIDTH))))
    };

    let mut out = String::new();
    for (title, counts) in &rows {
        let change = match *counts {
            None => "binary".into(),
            Some((0, 0)) => format!("{:digits$}", 0),
            Some((added, removed)) => {
                format!("{:digits$} {}{}", added + removed, bar(Paint::Good, "+", added), bar(Paint::Bad, "-", removed))
            }
        };
        out += &format!(" {title:width$} | {change}\n");
    }
    let (added, removed) = of_texts().fold((0, 0), |sum, counts| (sum.0 + counts.0, sum.1 + counts.1));
    out + &format!(" {} changed, +{added} -{removed}\n", counted(files.len(), "file"))
}

pub fn json(files: &[FileDiff]) -> Value {
    let one = |file: &FileDiff| {
        let (added, removed) = counts(file).unzip();
        json!({
            "old": file.old.as_ref().map(|old| &old.path),
            "new": file.new.as_ref().map(|new| &new.path),
            "added": added,
            "removed": removed,
            "edits": file.edits.iter().map(|edit| edit.number).collect::<Vec<_>>(),
        })
    };
    files.iter().map(one).collect()
}
