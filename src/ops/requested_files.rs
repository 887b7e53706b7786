//! Answers `READ` and `GREP`, as a pack would show those files.

use std::fmt::Write;

use crate::chat::ChatMemory;
use crate::context::{self, ContextError, File, PARTS_NOTE, PackRequest, Reason, Selection, Shown};
use crate::patch::Ask;
use crate::report::followup::SHOWN;
use crate::report::{counted, one_line};
use crate::workspace::{Error, Workspace};

/// The tokens of one message for a web chat.
pub const USUAL_ROOM: usize = 60_000;
const GREP_TOKENS: usize = 8000;
const MAX_ASKS: usize = 30;
const NAMES_LISTED: usize = 20;

/// What a model asked to see.
pub struct RequestedFiles {
    pub message: String,
    pub files: Vec<File>,
}

impl RequestedFiles {
    /// `room` is in tokens. What cannot be shown is explained to the model, and is no error.
    pub fn new(workspace: &Workspace, asks: &[Ask<'_>], mut room: usize) -> Self {
        let (mut body, mut files) = (String::new(), Vec::<File>::new());
        for &ask in asks.iter().take(MAX_ASKS) {
            let _ = writeln!(body, "\n## {} {}", ask.keyword(), one_line(ask.value()));
            let found = match find(workspace, ask, room) {
                Ok(found) => found,
                Err(error) => {
                    body += &explain(&error);
                    continue;
                }
            };
            let (shown, left_out): (Vec<_>, Vec<_>) = found.into_iter().partition(File::is_shown);
            if shown.is_empty() && left_out.is_empty() {
                body += "Nothing that may be shown matches.\n";
            }
            for file in shown {
                if files.iter().any(|it| it.path == file.path && (it.shown == Shown::Whole || it.text() == file.text()))
                {
                    let _ = writeln!(body, "{} is shown above.", file.path);
                } else {
                    body += file.section();
                    room = room.saturating_sub(file.tokens());
                    files.push(file);
                }
            }
            body += &not_shown(&left_out);
        }
        if asks.len() > MAX_ASKS {
            let _ = writeln!(body, "\nAsk again for the other {}.", asks.len() - MAX_ASKS);
        }
        let parts = if files.iter().any(|file| file.shown == Shown::Parts) { PARTS_NOTE } else { "" };
        let masks = if files.iter().any(|file| file.masks > 0) { context::masks_note() } else { String::new() };
        Self { message: format!("{SHOWN}\n{masks}{parts}{body}"), files }
    }

    /// Notes that the current chat has seen these lines, so that it may replace them.
    pub fn remember(&self, workspace: &Workspace) -> Result<(), Error> {
        let Some(mut memory) = ChatMemory::load(workspace.state())?.filter(|_| !self.files.is_empty()) else {
            return Ok(());
        };
        self.files.iter().for_each(|file| memory.add_asked(file, workspace.state()));
        memory.save(workspace.state())
    }
}

fn find(workspace: &Workspace, ask: Ask<'_>, room: usize) -> Result<Vec<File>, ContextError> {
    let (root, mut selection) = (workspace.root(), Selection { is_untrusted: true, ..Selection::default() });
    let budget = match ask {
        Ask::Read(path) => {
            selection.add(root, root, path.trim_matches(['`', '"', '\'']))?;
            room
        }
        Ask::Grep(pattern) => {
            // `rename(` is plain text.
            let is_regex = regex::Regex::new(pattern).is_ok();
            selection.grep = Some(if is_regex { pattern.into() } else { regex::escape(pattern) });
            selection.add(root, root, ".")?;
            room.min(GREP_TOKENS)
        }
    };
    let (topic, budget) = (Some(ask.value()), Some(budget));
    let request = PackRequest { selection, topic, budget, guide: false, rules: false, ..PackRequest::default() };
    let mut files = context::pack(workspace, &request)?.files;
    files.retain(|file| matches!(ask, Ask::Read(_)) || matches!(file.reason(), None | Some(Reason::Budget)));
    Ok(files)
}

fn not_shown(files: &[File]) -> String {
    let named = files.iter().take(NAMES_LISTED).filter_map(|file| Some((&file.path, file.reason()?)));
    let mut text = String::from_iter(named.map(|(path, reason)| format!("Not shown: {path} ({reason})\n")));
    if files.len() > NAMES_LISTED {
        let _ = writeln!(text, "Not shown: {}", counted(files.len() - NAMES_LISTED, "more file"));
    }
    text
}

fn explain(error: &ContextError) -> String {
    match error {
        ContextError::OverBudget { .. } => "It is too large to show now. Ask for `path#name` or `path:A-B`.\n".into(),
        ContextError::Outside { .. } => "It lies outside the project.\n".into(),
        ContextError::SeveralFiles { paths: names, .. } | ContextError::NoSuchSymbol { similar: names, .. } => {
            format!("Not shown: {error}. There are: {}\n", names[..names.len().min(NAMES_LISTED)].join(", "))
        }
        _ => format!("Not shown: {error}.\n"),
    }
}
