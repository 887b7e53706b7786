//! Applying a part of a patch.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::context::{ContextError, Globs};
use crate::patch::{Action, Patch};
use crate::plan::{Options, Plan, RelPath};
use crate::workspace::{Error, Workspace};

/// One number or a range of them, such as `3-5`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Numbers(RangeInclusive<usize>);

impl FromStr for Numbers {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first @ 1..), Ok(last)) if first <= last => Ok(Self(first..=last)),
            _ => Err("edits are numbered from 1; write a list such as 1,3-5"),
        }
    }
}

/// An edit is chosen if every list that is not empty lets it through.
#[derive(Debug, Clone, Copy, Default)]
pub struct EditSelection<'a> {
    pub pick: &'a [Numbers],
    pub skip: &'a [Numbers],
    /// Patterns for paths, as in `.gitignore`.
    pub only: &'a [String],
}

#[derive(Debug, thiserror::Error)]
pub enum SelectionError {
    #[error("there is no edit {number}: the patch has {count}")]
    NoSuchEdit { number: usize, count: usize },
    #[error(transparent)]
    BadPattern(#[from] ContextError),
    #[error("no path in the patch matches {}", .0.join(" or "))]
    NoMatch(Vec<String>),
}

impl EditSelection<'_> {
    /// The edits to leave out. `whole` is the plan for all of them, which knows their real paths.
    pub fn left_out(&self, patch: &Patch<'_>, whole: &Plan) -> Result<BTreeSet<usize>, SelectionError> {
        let count = patch.edits().count();
        if let Some(number) = self.pick.iter().chain(self.skip).map(|it| *it.0.end()).find(|&number| number > count) {
            return Err(SelectionError::NoSuchEdit { number, count });
        }
        let names = |list: &[Numbers], number: usize| list.iter().any(|numbers| numbers.0.contains(&number));
        let matching = self.matching(patch, whole)?;
        let is_chosen = |&number: &usize| {
            (self.pick.is_empty() || names(self.pick, number))
                && !names(self.skip, number)
                && (self.only.is_empty() || matching.contains(&number))
        };
        Ok((1..=count).filter(|number| !is_chosen(number)).collect())
    }

    fn matching(&self, patch: &Patch<'_>, whole: &Plan) -> Result<BTreeSet<usize>, SelectionError> {
        let globs = Globs::among(self.only, || patch.files.iter().map(|file| &file.path))?;
        let matches = |path: &RelPath| globs.matches(path.as_str());
        let mut matching = BTreeSet::new();
        for (number, block, edit) in patch.edits() {
            let target = if let Action::Rename { to } = &edit.action { RelPath::new(to).ok() } else { None };
            let found = whole.edits.get(number - 1).and_then(|outcome| outcome.path.clone());
            let target = target.or_else(|| whole.edits.get(number - 1)?.moved_to.clone());
            if [found, RelPath::new(&block.path).ok(), target].iter().flatten().any(matches) {
                matching.insert(number);
            }
        }
        if matching.is_empty() && !self.only.is_empty() {
            return Err(SelectionError::NoMatch(self.only.to_vec()));
        }
        Ok(matching)
    }
}

/// The plan for one edit as a person should see it: alone, else on top of the `accepted` edits that it needs.
pub fn plan_one(
    workspace: &Workspace,
    patch: &Patch<'_>,
    options: &Options,
    number: usize,
    accepted: &BTreeSet<usize>,
) -> Result<Plan, Error> {
    let with = |others: &BTreeSet<usize>| {
        let skip = patch.edits().map(|(other, ..)| other).filter(|other| *other != number && !others.contains(other));
        // One edit alone may well leave a bracket open.
        super::plan(workspace, patch, &Options { skip: skip.collect(), force: true, ..options.clone() })
    };
    let alone = with(&BTreeSet::new())?;
    if alone.refusals.is_empty() || accepted.is_empty() { Ok(alone) } else { with(accepted) }
}
