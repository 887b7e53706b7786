//! The first phase: follows the patch through the tree, moving names and sorting edits by their file.

use super::document::Document;
use super::outcome::Trace;
use super::overlay::{Node, Overlay, Resolved};
use super::spelling::{PathResolver, WantedPath, cleaned};
use super::task::Task;
use super::{
    Cause, EditStatus, Entry, FileChange, Options, Outcome, PathError, ReadError, ReadResult, Refusal, RelPath, Repair,
    Rule, Step, Tree,
};
use crate::patch::{Action, Edit, FileBlock, IfMissing, Patch};

/// A step of the change set. The content of a new file is known only after the second phase.
pub enum Pending {
    Step(Step),
    Create { path: RelPath, document: usize },
}

pub struct Layout<'a> {
    tree: &'a dyn Tree,
    options: &'a Options,
    pub resolver: PathResolver<'a>,
    pub overlay: Overlay<'a>,
    pub documents: Vec<Document<'a>>,
    pub pending: Vec<Pending>,
    /// Changes to folders and links.
    pub others: Vec<FileChange>,
    pub outcomes: Vec<Outcome>,
    pub refusals: Vec<Refusal>,
    /// The new and old path of each move that is left out, so that later edits still find their file.
    unmoved: Vec<(RelPath, RelPath)>,
}

enum LayoutError {
    Refused(Cause),
    Failed(ReadError),
}

impl From<Cause> for LayoutError {
    fn from(cause: Cause) -> Self {
        Self::Refused(cause)
    }
}

impl From<ReadError> for LayoutError {
    fn from(error: ReadError) -> Self {
        Self::Failed(error)
    }
}

impl<'a> Layout<'a> {
    pub fn of(patch: &'a Patch<'a>, tree: &'a dyn Tree, options: &'a Options) -> ReadResult<Self> {
        let mut overlay = Overlay::new(tree);
        let resolver = PathResolver::new(patch, tree, &options.folders, &mut overlay)?;
        let (documents, pending, others, refusals, unmoved) = Default::default();
        let outcomes = Vec::with_capacity(patch.files.iter().map(|file| file.edits.len()).sum());
        let mut layout =
            Self { tree, options, resolver, overlay, documents, pending, others, outcomes, refusals, unmoved };
        for (index, block) in patch.files.iter().enumerate() {
            layout.block(index, block)?;
        }
        // A code block above a patch may show that patch's result, so it is judged last.
        for document in layout.documents.iter_mut().filter(|document| document.origin.is_some()) {
            document.tasks.sort_by_key(|task| matches!(task.edit.action, Action::CodeBlock { .. }));
        }
        // A new file's own text comes before the lines that move there, wherever the patch gives it.
        for document in layout.documents.iter_mut().filter(|document| document.origin.is_none()) {
            let first_own = document.tasks.iter().position(|task| !task.is_arrival);
            if let Some(at) = first_own.filter(|&at| document.tasks[at].writes_whole_file()) {
                document.tasks[..=at].rotate_right(1);
            }
        }
        Ok(layout)
    }

    fn block(&mut self, index: usize, block: &'a FileBlock<'a>) -> ReadResult<()> {
        let mut path = &*block.path;
        // The file of the edit before, so that a run of line edits looks its path up once.
        let mut open: Option<Result<(usize, RelPath), Cause>> = None;
        for edit in &block.edits {
            let number = self.outcomes.len() + 1;
            self.outcomes.push(Outcome::new(number, edit.span.clone(), EditStatus::Applied));
            let task = Task { number, block_index: index, block, edit, is_arrival: false };
            let is_repeat = open.is_some();
            let result = match edit.action {
                Action::Lines(_) => {
                    let file = match open.take() {
                        Some(known) => known,
                        None => match self.file_at(path) {
                            Err(LayoutError::Failed(error)) => return Err(error),
                            Err(LayoutError::Refused(cause)) => Err(cause),
                            Ok(file) => Ok(file),
                        },
                    };
                    open = Some(file.clone());
                    file.map_err(LayoutError::from).and_then(|file| self.assign(task, file))
                }
                _ => {
                    open = None;
                    self.operate(task, &mut path)
                }
            };
            match result {
                Ok(()) => {}
                Err(LayoutError::Failed(error)) => return Err(error),
                Err(LayoutError::Refused(cause)) => self.refuse(block, edit, path, cause, is_repeat && open.is_some()),
            }
        }
        Ok(())
    }

    fn refuse(&mut self, block: &FileBlock<'_>, edit: &Edit<'_>, path: &str, cause: Cause, is_repeat: bool) {
        let (number, is_skipped) = (self.outcomes.len(), self.is_skipped());
        self.outcome().status = EditStatus::Refused;
        // One message about a path does for all the edits under it.
        let is_told = is_repeat && self.refusals.last().is_some_and(|last| last.span == block.path_span);
        if !is_skipped && !is_told {
            let span = if path == block.path && !matches!(edit.action, Action::Rename { .. }) {
                &block.path_span
            } else {
                &edit.span
            };
            let refusal = Refusal {
                edit: Some(number),
                path: Some(path.into()),
                span: span.clone(),
                cause,
                excerpts: Vec::new(),
            };
            self.refusals.push(refusal);
        }
    }

    fn outcome(&mut self) -> &mut Outcome {
        self.outcomes.last_mut().expect("an edit is under way")
    }

    fn is_skipped(&self) -> bool {
        self.options.skip.contains(&self.outcomes.len())
    }

    fn assign(&mut self, task: Task<'a>, (document, path): (usize, RelPath)) -> Result<(), LayoutError> {
        self.outcome().path = Some(path);
        let arrives_in = match task.edit.action.destination().map(|it| it.path.as_deref()) {
            Some(None) => Some(document),
            Some(Some(to)) => match self.open_destination(task, to) {
                Err(LayoutError::Refused(cause)) => {
                    self.refuse(task.block, task.edit, to, cause, false);
                    return Ok(());
                }
                other => other?,
            },
            None => None,
        };
        self.documents[document].tasks.push(task);
        if let Some(document) = arrives_in.filter(|_| !self.is_settled(task)) {
            self.documents[document].tasks.push(Task { is_arrival: true, ..task });
        }
        Ok(())
    }

    /// Whether the edit will write nothing, since it is left out or done.
    fn is_settled(&self, task: Task<'_>) -> bool {
        self.is_skipped() || self.options.recorded.contains(&task.number)
    }

    /// The document that a MOVE puts its lines in. A missing file is made, unless nothing will be written to it.
    fn open_destination(&mut self, task: Task<'a>, to: &str) -> Result<Option<usize>, LayoutError> {
        let resolved = self.resolve(to, WantedPath::Contents)?;
        self.outcome().moved_to =
            Some(resolved.path.clone()).filter(|to| Some(to) != self.outcomes[task.number - 1].path.as_ref());
        match resolved.node {
            _ if self.is_settled(task) => Ok(None),
            Node::Missing => {
                names_a_file(to)?;
                if !self.options.force {
                    self.is_not_misplaced(&resolved.path)?;
                }
                Ok(Some(self.make_file(resolved)?))
            }
            _ => Ok(Some(self.document(&resolved)?)),
        }
    }

    fn make_file(&mut self, resolved: Resolved) -> Result<usize, Cause> {
        self.make_room(&resolved)?;
        let document = self.documents.len();
        self.documents.push(Document::new(None, resolved.path.clone()));
        self.overlay.set(&resolved.path, Node::File { origin: None, document: Some(document) });
        self.pending.push(Pending::Create { path: resolved.path, document });
        Ok(document)
    }

    fn operate(&mut self, task: Task<'a>, path: &mut &'a str) -> Result<(), LayoutError> {
        let is_recorded = self.options.recorded.contains(&task.number);
        if is_recorded {
            (self.outcome().status, self.outcome().rule) = (EditStatus::Done, Rule::History);
        }
        if let Action::Rename { to } = &task.edit.action {
            let result = if is_recorded { Ok(()) } else { self.rename(path, to) };
            // If the rename may have been done before, the block's later edits go to the new path too.
            if result.is_ok() || self.outcome().trace == Trace::Replaced {
                *path = to;
            }
            return result;
        } else if is_recorded {
            return Ok(());
        }
        let wanted = match task.edit.action {
            Action::Create { .. } | Action::CreateFolder => WantedPath::New,
            Action::Remove { .. } => WantedPath::Name,
            _ => WantedPath::Contents,
        };
        let resolved = self.resolve(path, wanted);
        if let Action::CodeBlock { if_missing: IfMissing::Ignore, .. } = task.edit.action
            && !matches!(resolved, Ok(Resolved { node: Node::File { .. }, .. }) | Err(LayoutError::Failed(_)))
        {
            self.outcome().status = EditStatus::Skipped;
            return Ok(());
        }
        let resolved = resolved?;
        self.outcome().path = Some(resolved.path.clone());
        match (&task.edit.action, &resolved.node) {
            _ if self.is_skipped() => {}
            (
                Action::Create { .. }
                | Action::Recreate { .. }
                | Action::CodeBlock { if_missing: IfMissing::Create, .. },
                Node::Missing,
            ) => {
                names_a_file(path)?;
                if !matches!(task.edit.action, Action::Create { .. }) {
                    self.has_no_namesake(&resolved.path)?;
                }
                // A diff with an `index` line comes from git, which knows where its files are.
                if !self.options.force && task.block.new_blob.is_none() {
                    self.is_not_misplaced(&resolved.path)?;
                }
                let document = self.make_file(resolved)?;
                self.documents[document].tasks.push(task);
            }
            (Action::CreateFolder, Node::Missing) => {
                self.make_room(&resolved)?;
                self.note(None, Some(resolved.path.clone()), true);
                self.make_folder(resolved.path);
            }
            (Action::CreateFolder, Node::Folder { .. }) => self.outcome().status = EditStatus::Done,
            (Action::CreateFolder, _) => return Err(Cause::NotAFolder(resolved.path).into()),
            (Action::Remove { .. }, _) => self.remove(task, resolved)?,
            _ => {
                let document = self.document(&resolved)?;
                self.overwrites_once(task, document)?;
                self.spares_moved_lines(task, document)?;
                self.documents[document].tasks.push(task);
            }
        }
        Ok(())
    }

    fn resolve(&mut self, written: &str, wanted: WantedPath) -> Result<Resolved, LayoutError> {
        let (mut resolved, is_respelled) =
            self.resolver.resolve(written, wanted, &mut self.overlay)?.map_err(Cause::BadPath)?;
        if is_respelled {
            self.outcome().repairs.push(Repair::PathSpelling);
        }
        let old_path =
            |(to, from): &(RelPath, RelPath)| RelPath::new(&format!("{from}{}", resolved.path.below(to)?)).ok();
        if matches!(resolved.node, Node::Missing)
            && let Some(path) = self.unmoved.iter().rev().find_map(old_path)
        {
            resolved = self.overlay.resolve(&path, wanted != WantedPath::Name)?.map_err(Cause::BadPath)?;
        }
        Ok(resolved)
    }

    fn file_at(&mut self, written: &str) -> Result<(usize, RelPath), LayoutError> {
        let resolved = self.resolve(written, WantedPath::Lines)?;
        Ok((self.document(&resolved)?, resolved.path))
    }

    /// The document for a file, which is opened if this is the first edit to it.
    fn document(&mut self, resolved: &Resolved) -> Result<usize, Cause> {
        match &resolved.node {
            Node::File { document: Some(document), .. } => Ok(*document),
            Node::File { origin, document: None } => {
                self.overlay
                    .set(&resolved.path, Node::File { origin: origin.clone(), document: Some(self.documents.len()) });
                self.documents.push(Document::new(origin.clone(), resolved.path.clone()));
                Ok(self.documents.len() - 1)
            }
            Node::Missing => Err(self.no_such_file(&resolved.path)),
            _ => Err(Cause::NotAFile),
        }
    }

    fn no_such_file(&self, path: &RelPath) -> Cause {
        // Each search walks the tree, and a patch for another project would ask for hundreds.
        let mut namesakes = if self.refusals.len() < 10 { self.tree.namesakes(path.file_name()) } else { Vec::new() };
        namesakes.retain(|namesake| namesake != path);
        Cause::NoSuchFile { namesakes }
    }

    /// Refuses RECREATE or a code block for a missing `util.py` if there is a `src/util.py`, which is more likely
    /// meant.
    fn has_no_namesake(&mut self, path: &RelPath) -> Result<(), LayoutError> {
        if self.tree.entry(path).is_ok_and(|entry| entry != Entry::Missing) {
            return Ok(());
        }
        let mut namesakes = Vec::new();
        for other in self.tree.namesakes(path.file_name()) {
            // One that the patch has moved or deleted is no rival.
            if self.overlay.resolve(&other, false)?.is_ok_and(|it| !matches!(it.node, Node::Missing)) {
                namesakes.push(other);
            }
        }
        if namesakes.is_empty() { Ok(()) } else { Err(Cause::NothingToRecreate { namesakes }.into()) }
    }

    /// Beside `backend/app/main.py`, a new `app/util.py` has most likely lost its first folder.
    fn is_not_misplaced(&self, path: &RelPath) -> Result<(), Cause> {
        let missing = self.overlay.missing_above(path);
        let top = missing.first().filter(|folder| folder.parent().is_none());
        match top.and_then(|top| self.resolver.folder_above(top.as_str())) {
            Some(above) => Err(Cause::Misplaced { likelier: Vec::from_iter(RelPath::new(&format!("{above}/{path}"))) }),
            None => Ok(()),
        }
    }

    /// Refuses a second RECREATE of one file, since the text of the first would be lost.
    fn overwrites_once(&self, task: Task<'_>, document: usize) -> Result<(), Cause> {
        let overwrites = |task: &&Task<'_>| {
            matches!(task.edit.action, Action::Recreate { .. }) && !self.options.skip.contains(&task.number)
        };
        if overwrites(&&task)
            && let Some(earlier) = self.documents[document].tasks.iter().find(overwrites)
        {
            return Err(Cause::Overlaps(earlier.number));
        }
        Ok(())
    }

    /// Refuses to overwrite or delete a file that a MOVE has brought lines to, since those would be lost.
    fn spares_moved_lines(&self, task: Task<'_>, document: usize) -> Result<(), Cause> {
        let document = &self.documents[document];
        let discards_text = match task.edit.action {
            // A new file's first text goes before the moved lines.
            Action::Recreate { .. } => document.origin.is_some() || document.tasks.iter().any(|it| !it.is_arrival),
            Action::Remove { .. } => true,
            _ => false,
        };
        // An amendment may take the lines back.
        let brings_lines = |earlier: &&Task<'_>| {
            earlier.is_arrival && earlier.block.answer == task.block.answer && !document.has_cut(earlier.number)
        };
        if discards_text && let Some(lost) = document.tasks.iter().find(brings_lines) {
            return Err(Cause::Overlaps(lost.number));
        }
        Ok(())
    }

    fn make_room(&mut self, resolved: &Resolved) -> Result<(), Cause> {
        if let Some(blocker) = &resolved.blocker {
            return Err(Cause::NotAFolder(blocker.clone()));
        }
        self.overlay.missing_above(&resolved.path).into_iter().for_each(|folder| self.make_folder(folder));
        Ok(())
    }

    fn make_folder(&mut self, path: RelPath) {
        self.overlay.set(&path, Node::Folder { origin: None });
        self.pending.push(Pending::Step(Step::MakeFolder { path }));
    }

    fn note(&mut self, from: Option<RelPath>, to: Option<RelPath>, is_folder: bool) {
        self.others.push(FileChange {
            from,
            to,
            is_folder,
            bytes: None,
            modes: None,
            edits: vec![self.outcomes.len()],
        });
    }

    fn remove(&mut self, task: Task<'a>, resolved: Resolved) -> Result<(), LayoutError> {
        let mut was = None;
        match &resolved.node {
            Node::Missing => {
                self.outcome().trace = Trace::FileGone;
                return Err(self.no_such_file(&resolved.path).into());
            }
            Node::File { origin, .. } => {
                was = origin.as_ref().map(|(_, stamp)| *stamp);
                if was.is_some_and(|stamp| stamp.is_read_only()) {
                    return Err(Cause::ReadOnly.into());
                }
                let document = self.document(&resolved)?;
                self.spares_moved_lines(task, document)?;
                self.documents[document].tasks.push(task);
            }
            Node::Folder { .. } if !task.block.takes_folders => return Err(Cause::NotAFile.into()),
            Node::Folder { origin } => {
                holds_no_state(&resolved.path)?;
                self.note(origin.clone().or(Some(resolved.path.clone())), None, true);
            }
            Node::Link { origin, .. } => self.note(Some(origin.clone()), None, false),
            Node::Special => return Err(Cause::NotAFile.into()),
        }
        self.overlay.take(&resolved.path);
        self.pending.push(Pending::Step(Step::Remove { path: resolved.path, was }));
        Ok(())
    }

    fn rename(&mut self, from: &str, to: &str) -> Result<(), LayoutError> {
        let (source, mut target) = (self.resolve(from, WantedPath::Name)?, self.resolve(to, WantedPath::New)?);
        // A link that leads nowhere still takes up its name.
        if let Ok(named @ Resolved { node: Node::Link { .. }, .. }) =
            self.resolver.resolve(to, WantedPath::Name, &mut self.overlay)?.map(|it| it.0)
        {
            target = named;
        }
        self.outcome().path = Some(source.path.clone());
        if matches!(source.node, Node::File { .. }) {
            names_a_file(to)?;
        }
        match (&source.node, &target.node) {
            (Node::Missing, Node::Missing) => return Err(self.no_such_file(&source.path).into()),
            (Node::Missing, _) => {
                self.outcome().trace = Trace::Replaced;
                return Err(Cause::MaybeApplied.into());
            }
            _ if source.path == target.path && target.asked_name.is_some() => self.change_case(source, target)?,
            _ if source.path == target.path => {
                self.outcome().status = EditStatus::Done;
                self.outcome().rule = Rule::NoChange;
            }
            _ if self.is_skipped() => self.unmoved.push((target.path, source.path)),
            _ if target.path.below(&source.path).is_some() => return Err(Cause::IntoItself.into()),
            (Node::Special, _) => return Err(Cause::NotAFile.into()),
            (_, Node::Missing) => self.carry(source, target)?,
            _ => return Err(Cause::TargetExists(target.path).into()),
        }
        Ok(())
    }

    /// Renames `readme.md` to `README.md` where the file system ignores case, by way of a temporary name.
    fn change_case(&mut self, source: Resolved, target: Resolved) -> Result<(), Cause> {
        let name = target.asked_name.as_deref().filter(|&name| name != source.path.file_name());
        let Some(name) = name else { return Err(Cause::TargetExists(target.path)) };
        if self.is_skipped() {
            return Ok(());
        }
        let [to, free] = [name, ".ap-renaming.tmp"].map(|name| source.path.with_file_name(name));
        let (from, to, free) = (source.path.clone(), to.map_err(Cause::BadPath)?, free.map_err(Cause::BadPath)?);
        self.carry(source, Resolved { path: to.clone(), node: Node::Missing, ..target })?;
        self.pending.pop();
        self.pending.extend([Step::Move { from, to: free.clone() }, Step::Move { from: free, to }].map(Pending::Step));
        Ok(())
    }

    fn carry(&mut self, source: Resolved, target: Resolved) -> Result<(), Cause> {
        holds_no_state(&source.path).and(holds_no_state(&target.path))?;
        self.make_room(&target)?;
        match &source.node {
            Node::File { .. } => {
                let document = self.document(&source)?;
                self.documents[document].moves.push(self.outcomes.len());
            }
            node => {
                self.note(Some(source.path.clone()), Some(target.path.clone()), matches!(node, Node::Folder { .. }))
            }
        }
        let nodes = self.overlay.take(&source.path);
        self.overlay.put(&target.path, nodes);
        self.pending.push(Pending::Step(Step::Move { from: source.path, to: target.path }));
        Ok(())
    }
}

fn names_a_file(written: &str) -> Result<(), Cause> {
    if cleaned(written).ends_with('/') { Err(Cause::BadPath(PathError::NamesAFolder)) } else { Ok(()) }
}

/// Moving or removing `.ap` would take the history along.
fn holds_no_state(folder: &RelPath) -> Result<(), Cause> {
    match RelPath::new(&format!("{folder}/state")) {
        Err(PathError::Protected) => Err(Cause::BadPath(PathError::Protected)),
        _ => Ok(()),
    }
}
