//! Carrying out a plan: a turn for each subtask, and a tick for each that the checks bear out.

use std::fs;
use std::path::Path;

use super::Agent;
use crate::agent::checkpoints::Checkpoints;
use crate::agent::checks::Checker;
use crate::agent::library::{PLAN_FOLDER, confined, read_text};
use crate::agent::{AgentError, Event, Session, SteeringError, TurnEnd};
use crate::plan::{ChangeSet, Entry, RelPath, Step, Tree};
use crate::secrets::ProjectSecrets;
use crate::text::decode;
use crate::workspace::{Note, Workspace};

/// A file in `.ap/plans`.
#[derive(Debug)]
pub struct PlanFile(RelPath);

/// An outermost box, with the lines below it.
#[derive(Debug, Default, PartialEq)]
struct Subtask {
    text: String,
    /// Where the blank in its own box lies, unless that is ticked.
    open: Option<usize>,
    /// The same for the boxes below it.
    inner: Vec<usize>,
}

impl PlanFile {
    /// Takes `NAME`, `NAME.md` or the path from the root.
    pub fn named(name: &str) -> Result<Self, SteeringError> {
        let stem = name.trim_start_matches("./").trim_start_matches(".ap/plans/").trim_end_matches(".md");
        RelPath::new(&format!("{PLAN_FOLDER}/{stem}.md")).map(Self).map_err(|_| SteeringError::NoPlan(name.into()))
    }

    fn is_in(&self, root: &Path) -> bool {
        root.join(self.0.as_str()).exists()
    }

    /// The latest session that holds a plan which the checkout lacks. It fails unless there is a plan to carry out.
    pub fn session(&self, root: &Path) -> Result<Option<u32>, AgentError> {
        if self.is_in(root) {
            return self.read(root, &ProjectSecrets::default()).map(|_| None);
        }
        let holds = |number: &u32| Session::peek(root, *number).is_ok_and(|it| self.is_in(it.worktree.root()));
        let number = Session::numbers(root)?.into_iter().rfind(holds);
        Ok(Some(number.ok_or_else(|| SteeringError::NoPlan(self.0.file_name().trim_end_matches(".md").into()))?))
    }

    fn read(&self, root: &Path, secrets: &ProjectSecrets) -> Result<(String, Vec<Subtask>), AgentError> {
        let text =
            read_text(root, self.0.as_str(), secrets).map_err(|why| SteeringError::file(self.0.as_str(), why))?;
        let subtasks = subtasks(&text);
        if subtasks.is_empty() {
            Err(SteeringError::NoSubtasks(self.0.to_string()).into())
        } else {
            Ok((text, subtasks))
        }
    }

    /// Ticks the subtasks before `end`, and keeps every other byte.
    fn tick(&self, workspace: &Workspace, end: usize) -> Result<(), AgentError> {
        let unusable = |why: &dyn ToString| SteeringError::file(self.0.as_str(), why.to_string());
        let locked = workspace.lock()?;
        let real = confined(workspace.root(), self.0.as_str()).map_err(|why| unusable(&why))?;
        let Ok(Entry::File(was)) = workspace.entry(&self.0) else { return Err(unusable(&"it is a link").into()) };
        let bytes = fs::read(&real).map_err(AgentError::at(real))?;
        let (text, form) = decode(bytes.into(), None).map_err(|why| unusable(&why))?;
        let mut ticked = text.to_vec();
        let subtasks = subtasks(std::str::from_utf8(&text).map_err(|why| unusable(&why))?);
        subtasks.iter().take(end).flat_map(|it| it.open.iter().chain(&it.inner)).for_each(|&at| ticked[at] = b'x');
        if ticked != text {
            let step = Step::Replace { path: self.0.clone(), content: form.encode(ticked.into()), was, mode: was.mode };
            locked.commit(
                &ChangeSet { steps: vec![step] },
                Note { patch: 0, summary: Some("Tick off a plan"), edits: &[] },
            )?;
        }
        Ok(())
    }
}

fn subtasks(plan: &str) -> Vec<Subtask> {
    let (mut subtasks, mut outer_indent) = (Vec::<Subtask>::new(), None);
    let (mut start, mut is_fenced) = (0, false);
    for line in plan.split_inclusive('\n') {
        let indent = line.len() - line.trim_start().len();
        is_fenced ^= line.trim_start().starts_with("```");
        let item = line.trim_start().trim_start_matches(|it: char| "-*+.)# ".contains(it) || it.is_ascii_digit());
        let has_box = !is_fenced
            && item.len() + indent < line.len()
            && ["[ ]", "[x]", "[X]"].iter().any(|it| item.starts_with(it));
        let open = (has_box && item.starts_with("[ ]")).then_some(start + line.len() - item.len() + 1);
        let is_inner = line.trim().is_empty() || outer_indent.is_some_and(|outer| indent > outer);
        match subtasks.last_mut() {
            Some(last) if is_inner && outer_indent.is_some() => {
                last.text += line;
                last.inner.extend(open);
            }
            _ if has_box => {
                subtasks.push(Subtask { text: item[3..].trim_start().into(), open, inner: Vec::new() });
                outer_indent = Some(indent);
            }
            _ => outer_indent = None,
        }
        start += line.len();
    }
    subtasks
}

impl Agent {
    /// The paths of the plans that this session wrote, and that have a subtask left.
    pub fn open_plans(&self) -> Result<Vec<String>, AgentError> {
        let (worktree, start) = (&self.environment.session.worktree, self.environment.session.record().start.clone());
        let is_open = |path: &String| {
            let plan = PlanFile::named(path).ok().filter(|plan| plan.0.as_str() == path);
            let read = plan.and_then(|plan| plan.read(worktree.root(), &ProjectSecrets::default()).ok());
            read.is_some_and(|(_, subtasks)| subtasks.iter().any(|subtask| subtask.open.is_some()))
        };
        if !worktree.root().join(PLAN_FOLDER).exists() {
            return Ok(Vec::new());
        }
        let files = self.environment.session.diffs_since(&start)?;
        Ok(files.iter().map(|file| file.path().to_owned()).filter(is_open).collect())
    }

    /// The plan that an earlier run left unfinished.
    pub fn unfinished_plan(&self) -> Option<PlanFile> {
        PlanFile::named(self.notes.lock().plan.as_ref()?).ok()
    }

    /// `remark` is the user's, for the first subtask.
    pub fn carry_out(&mut self, plan: &PlanFile, remark: &str) -> Result<TurnEnd, AgentError> {
        if !self.mode.powers.are_checked() {
            return Err(SteeringError::CannotCarryOut(self.mode.name.clone()).into());
        }
        self.notes.lock().plan = Some(plan.0.to_string());
        let (must_pass, ending) = (self.must_pass, self.work_through(plan, remark));
        (self.must_pass, self.defers_checks) = (must_pass, false);
        if matches!(ending, Ok(TurnEnd::Done)) {
            self.notes.lock().plan = None;
        }
        self.notes.save().and(ending)
    }

    fn work_through(&mut self, plan: &PlanFile, remark: &str) -> Result<TurnEnd, AgentError> {
        let (environment, root) = (self.environment.clone(), self.library.root.clone());
        // A plan that git ignores is not in the worktree, and is ticked where it is.
        let is_merged = plan.is_in(environment.session.worktree.root());
        let home = if is_merged { environment.session.workspace()? } else { Workspace::find(Some(&root), &root)? };
        let (text, subtasks) = plan.read(home.root(), &environment.secrets())?;
        let open = Vec::from_iter(subtasks.iter().enumerate().filter(|(_, subtask)| subtask.open.is_some()));
        if open.is_empty() {
            self.emit(Event::Notice { text: &format!("every subtask of {} is ticked off", plan.0) });
        }
        let mut opening = format!("We carry out the plan {}, which I tick off myself:\n\n{text}\n{remark}\n\n", plan.0);
        for (turn, (index, subtask)) in open.iter().enumerate() {
            let (number, is_last) = (format!("{} of {}", index + 1, subtasks.len()), turn + 1 == open.len());
            self.emit(Event::Notice {
                text: &format!("Subtask {number}: {}", subtask.text.lines().next().unwrap_or_default()),
            });
            // The checks may well need the whole plan.
            (self.must_pass, self.defers_checks) = (is_last, !is_last);
            let before = environment.session.worktree.last_tree()?;
            let ending = self.turn(&format!(
                "{}Do only subtask {number} now. If it needs no change, start your reply with `Done`.\n\n{}",
                std::mem::take(&mut opening),
                subtask.text.trim_end()
            ))?;
            let says_done =
                self.last_words().trim_start_matches(['`', '*', ' ', '\n']).to_lowercase().starts_with("done");
            if ending != TurnEnd::Done {
                return Ok(ending);
            } else if !says_done && environment.session.worktree.last_tree()? == before {
                return Ok(TurnEnd::NoProgress(format!("the model did not do subtask {number}")));
            } else if is_last || self.part::<Checker>().check()?.is_none() {
                plan.tick(&home, index + 1)?;
                self.part::<Checkpoints>()
                    .commit(&format!("Tick off subtask {number}"), &Vec::from_iter(is_merged.then_some(&plan.0)))?;
            }
        }
        Ok(TurnEnd::Done)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subtasks_are_the_outermost_boxes_outside_code() {
        let plan = "# T\n[ ] no item\n1. [x] one\n   - [ ] inner\n\n```\n- [ ] code\n```\n## [ ] two\n* [ ] three\n  more\nend\n";
        let found = subtasks(plan);
        assert_eq!(
            Vec::from_iter(found.iter().map(|it| it.text.as_str())),
            ["one\n   - [ ] inner\n\n", "two\n", "three\n  more\n"]
        );
        assert_eq!((found[0].open, found[0].inner.len()), (None, 1));
        assert!(plan[found[1].open.unwrap()..].starts_with(" ] two"));
    }
}
