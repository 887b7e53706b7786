//! Keeping the history within its limits, and throwing folders of the state away.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::history::{History, HistoryTurn};
use super::state::SCRATCH;
use super::{Workspace, disk};

const DAY: u64 = 24 * 60 * 60;

const MAX_APPLIES: usize = 500;
const MAX_DAYS: u64 = 90;
/// For all the applies that are not recent.
const MAX_MEBIBYTES: u64 = 512;

/// An apply is recent while it is within either of these.
const RECENT_APPLIES: usize = 20;
const RECENT_DAYS: u64 = 7;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Limit {
    Count,
    Age,
    Size,
}

impl Limit {
    fn describe(self) -> String {
        match self {
            Self::Count => format!("it keeps {MAX_APPLIES} applies"),
            Self::Age => format!("it keeps an apply for {MAX_DAYS} days"),
            Self::Size => format!("it keeps {MAX_MEBIBYTES} MiB of applies that are older than {RECENT_DAYS} days"),
        }
    }
}

/// Drops the applies that are past a limit, and says so. A failure is told, and stops nothing.
pub fn prune(workspace: &Workspace, mut history: History, committed: HistoryTurn) {
    history.turns.push(committed);
    let scratch = workspace.state().path().join(SCRATCH);
    let drop_turn = |turn| disk::rename(&history.folder(turn), &scratch).and_then(|()| throw_away(workspace, &scratch));
    let mut dropped = BTreeMap::<Limit, Vec<String>>::new();
    for (number, limit) in past_limits(&history.turns, committed).into_iter().rev() {
        match history.turns.iter().filter(|turn| turn.number == number).try_for_each(drop_turn) {
            Ok(()) => dropped.entry(limit).or_default().push(number.to_string()),
            Err(error) => workspace.tell(&format!("cannot drop apply {number} from the history: {error}")),
        }
    }
    for (limit, numbers) in dropped {
        let (noun, numbers) = (if numbers.len() == 1 { "apply" } else { "applies" }, numbers.join(", "));
        workspace.tell(&format!("the history dropped {noun} {numbers}, since {}", limit.describe()));
    }
}

/// Newest first. Neither the newest apply nor the one just committed is among them.
fn past_limits(turns: &[HistoryTurn], committed: HistoryTurn) -> Vec<(u64, Limit)> {
    let mut applies = BTreeMap::<u64, (u64, u64)>::new();
    for turn in turns {
        let (size, last_used) = applies.entry(turn.number).or_default();
        (*size, *last_used) = (*size + turn.size, turn.time);
    }
    let (mut past, mut room) = (Vec::new(), MAX_MEBIBYTES << 20);
    for (newer, (number, (size, last_used))) in applies.into_iter().rev().enumerate() {
        let age = committed.time.saturating_sub(last_used);
        match () {
            () if newer == 0 || number == committed.number => {}
            () if newer >= MAX_APPLIES => past.push((number, Limit::Count)),
            () if age > MAX_DAYS * DAY => past.push((number, Limit::Age)),
            () if newer < RECENT_APPLIES || age <= RECENT_DAYS * DAY => {}
            // It takes no room, so the smaller ones before it stay.
            () if size > room => past.push((number, Limit::Size)),
            () => room -= size,
        }
    }
    past
}

/// Frees the name of a folder in the state. What cannot be deleted, such as a mount or another user's files, is set aside.
pub fn throw_away(workspace: &Workspace, folder: &Path) -> io::Result<()> {
    let Err(error) = disk::remove(folder) else { return Ok(()) };
    let aside = free_name(|number| folder.with_file_name(format!("leftover-{number}")));
    disk::rename(folder, &aside)?;
    workspace.tell(&format!("cannot delete all of {}: {error}. ap no longer needs it", aside.display()));
    Ok(())
}

pub fn free_name(numbered: impl Fn(u64) -> PathBuf) -> PathBuf {
    (1..).map(numbered).find(|name| name.symlink_metadata().is_err()).expect("the numbers do not run out")
}

#[cfg(test)]
mod tests {
    use super::super::history::TurnKind;
    use super::*;

    /// Each apply is its age in days and its size in MiB, oldest first.
    fn dropped(applies: &[&[(u64, u64)]]) -> Vec<(u64, Limit)> {
        let turn = |(&(days, size), number): (&(u64, u64), u64)| {
            let (time, size) = ((1000 - days) * DAY, size << 20);
            HistoryTurn { serial: number, kind: TurnKind::Apply, number, time, size, patch: 0 }
        };
        let turns: Vec<_> = applies.concat().iter().zip(1..).map(turn).collect();
        past_limits(&turns, *turns.last().unwrap())
    }

    #[test]
    fn a_recent_apply_stays_whatever_its_size() {
        assert_eq!(dropped(&[&[(30, 1), (7, 9000)], &[(0, 9000); 40]]), []);
        assert_eq!(dropped(&[&[(30, 9000)], &[(0, 1); 19]]), []);
    }

    #[test]
    fn a_large_old_apply_goes_alone() {
        assert_eq!(dropped(&[&[(30, 1), (8, 513), (8, 1)], &[(0, 1); 20]]), [(2, Limit::Size)]);
        assert_eq!(dropped(&[&[(8, 200); 3], &[(0, 1); 20]]), [(1, Limit::Size)]);
    }

    #[test]
    fn count_and_age_are_limited() {
        assert_eq!(dropped(&[&[(0, 0); 501]]), [(1, Limit::Count)]);
        assert_eq!(dropped(&[&[(91, 0), (90, 0), (0, 0)]]), [(1, Limit::Age)]);
    }
}
