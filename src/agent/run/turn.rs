//! The one loop: ask the model, act on its reply, and tell it what failed.

use std::time::SystemTime;

use super::progress::ProgressWatch;
use super::routing::Router;
use super::{Agent, calls};
use crate::agent::checks::Checker;
use crate::agent::edit::{Edited, Patcher, has_edits};
use crate::agent::mode::{PATCH, RUN};
use crate::agent::prompt::compose::Composer;
use crate::agent::quote::without_numbers;
use crate::agent::{AgentError, Event, Kind, TurnEnd};
use crate::git::ObjectId;
use crate::model::{ErrorClass, Message, Reply, Stop, without_keys};
use crate::patch;

const CUT_OFF: &str = "Your reply was cut off at the limit for output, so no patch was applied and no tool ran. \
                       Send less at once: apply the first files with the patch tool, or use shorter snippets.";
const BROKEN: &str = "Your reply did not end normally, so no patch was applied and no tool ran. Send it again.";
const STILL_APPLIED: &str = "Your changes are still applied. Send a patch against the files as they are now.";
const EMPTY: &str = "Your reply was empty. Go on with the task, or say what you did if it is done.";

impl Agent {
    /// Takes a message from the user, and works until the model has finished or must stop.
    pub fn turn(&mut self, words: &str) -> Result<TurnEnd, AgentError> {
        let (start, words) = (self.environment.session.worktree.last_tree()?, &*without_keys(words));
        self.close_calls()?;
        self.notes.lock().note_paths_in(words);
        if let Some(choice) = self.part::<Router>().for_message(words, self.tokens(), !self.attachments.is_empty())? {
            self.switch_model(choice)?;
        }
        let (images, about_images) = self.take_attachments(words)?;
        let text = self.part::<Composer>().message(words, about_images, !images.is_empty())?;
        self.conversation.push(Kind::Asked(words.into()), Message::User { text, images })?;
        self.environment.session.update(|record| {
            record.used = SystemTime::now();
            if record.title.is_empty() {
                record.title = words.trim().lines().next().unwrap_or_default().into();
            }
        })?;
        Turn::new(self, Some(start)).run(None)
    }

    /// Goes on with a turn that a crash, an error or a limit ended.
    pub fn resume(&mut self) -> Result<TurnEnd, AgentError> {
        self.environment.session.update(|record| record.used = SystemTime::now())?;
        self.close_calls()?;
        let would_end_again = |reply: &Reply| reply.stop == Stop::Refused || gives_up(&reply.text);
        // Its patch may not have been applied. If it was, applying it again changes nothing.
        let pending = match self.conversation.messages().last() {
            Some(Message::Assistant(reply)) if !would_end_again(reply) => Some(reply.clone()),
            _ => None,
        };
        let session = &self.environment.session;
        let is_untouched = session.worktree.last_checkpoint()? == session.record().start;
        let start = Some(session.worktree.last_tree()?).filter(|_| is_untouched);
        Turn::new(self, start).run(pending)
    }
}

/// The work on one message of the user.
struct Turn<'a> {
    agent: &'a mut Agent,
    /// The files that need no check: those before it, if they are known.
    start: Option<ObjectId>,
    /// The files that a check last failed on.
    failing: Option<ObjectId>,
    /// Whether a command has run since then.
    may_be_mended: bool,
    /// Whether the last patch was refused, or dropped with a broken reply, with no change since.
    is_refused: bool,
    /// The text of the replies that the next one continues.
    paused: String,
    watch: ProgressWatch,
}

impl<'a> Turn<'a> {
    fn new(agent: &'a mut Agent, start: Option<ObjectId>) -> Self {
        let paused = agent.conversation.paused_text();
        Self {
            agent,
            start,
            failing: None,
            may_be_mended: false,
            is_refused: false,
            paused,
            watch: ProgressWatch::default(),
        }
    }

    /// `pending` is a reply of an earlier run that may not have been acted on.
    fn run(mut self, mut pending: Option<Reply>) -> Result<TurnEnd, AgentError> {
        loop {
            let reply = match (pending.take(), self.agent.environment.stop()) {
                (Some(reply), _) => reply,
                (None, Some(ending)) => return Ok(ending),
                (None, None) => match self.agent.ask_model() {
                    Err(AgentError::Model(error)) if error.class == ErrorClass::Cancelled => {
                        return Ok(TurnEnd::Interrupted);
                    }
                    reply => reply?,
                },
            };
            if let Some(ending) = self.act_on(&reply)? {
                return Ok(ending);
            }
        }
    }

    fn act_on(&mut self, reply: &Reply) -> Result<Option<TurnEnd>, AgentError> {
        let before = self.agent.environment.session.worktree.last_tree()?;
        let text = std::mem::take(&mut self.paused) + &reply.text;
        match reply.stop {
            Stop::Done => self.carry_out_reply(reply, &text, before),
            Stop::Refused => {
                self.agent.emit(Event::Notice { text: &format!("the server's stop reason: {}", reply.stop_reason) });
                Ok(Some(TurnEnd::Declined))
            }
            Stop::Paused => {
                self.paused = text;
                Ok(self.watch.observe(&reply.text, None::<()>))
            }
            Stop::CutOff | Stop::Broken | Stop::Empty => {
                let kept =
                    if reply.stop == Stop::CutOff { self.agent.part::<Patcher>().keep_cut_off(&text)? } else { None };
                let had_patch =
                    reply.dropped_tools.iter().any(|tool| tool == PATCH) || has_edits(&patch::read(&text, None));
                self.is_refused |= kept.is_some() || self.agent.mode.edits() && had_patch;
                self.refuse(&match reply.stop {
                    Stop::CutOff => kept.unwrap_or_else(|| CUT_OFF.into()),
                    Stop::Empty => EMPTY.into(),
                    _ => format!("{BROKEN} The server's stop reason: {}", reply.stop_reason),
                })?;
                Ok(self.watch.observe((&before, &reply.text), Some(&before)))
            }
        }
    }

    /// Applies the patch of a whole reply, and runs its calls. `before` names the files as the reply found them.
    fn carry_out_reply(&mut self, reply: &Reply, text: &str, before: ObjectId) -> Result<Option<TurnEnd>, AgentError> {
        let edited = self.agent.part::<Patcher>().edit(text)?;
        let calls = calls::run(self.agent, &reply.calls)?;
        let files = self.agent.environment.session.worktree.last_tree()?;
        self.is_refused &= files == before && !matches!(edited, Edited::Applied(_));
        if let Some(has_failed) = calls.last_patch_failed.filter(|_| self.agent.mode.edits()) {
            self.is_refused = has_failed;
        }
        // What a command does, such as starting a server or installing a package, need not show in the files.
        self.may_be_mended |= !calls.all_failed && reply.calls.iter().any(|call| call.name == RUN);
        match &edited {
            Edited::Refused(message) => {
                self.refuse(message)?;
                self.is_refused = true;
            }
            Edited::Forbidden(message) => self.refuse(message)?,
            Edited::NoPatch | Edited::Applied(_) => {}
        }
        let is_refused = matches!(edited, Edited::Refused(_));
        if let Some(asked) = calls::asked_files(self.agent.state(), text)? {
            let ending = self.watch.observe((&files, &asked), None::<()>);
            return self.agent.conversation.push(Kind::Plain, Message::user(asked)).map(|()| ending);
        } else if reply.calls.is_empty() && !is_refused {
            return self.settle(text, files, matches!(edited, Edited::Applied(_)));
        }
        // A step is identified by its resulting tree, so that A, B, A counts as a repeat.
        let idle = (files == before).then_some((calls.gist, is_refused.then_some(&reply.text)));
        Ok(self.watch.observe((&files, idle), (idle.is_some() && calls.all_failed).then_some(&files)))
    }

    /// The model has finished. The turn ends, unless a check fails in a way that the model has not been told.
    fn settle(&mut self, reply: &str, files: ObjectId, has_patched: bool) -> Result<Option<TurnEnd>, AgentError> {
        let passed = if self.has_reverted(&files) { TurnEnd::GaveUp } else { TurnEnd::Done };
        if self.is_refused {
            return Ok(Some(TurnEnd::PatchRefused));
        } else if self.failing.as_ref() == Some(&files) && !has_patched && !self.may_be_mended {
            return Ok(Some(TurnEnd::ChecksFail));
        } else if gives_up(reply) {
            return Ok(Some(TurnEnd::GaveUp));
        } else if !self.agent.mode.powers.are_checked()
            || self.agent.defers_checks
            || (self.start.as_ref() == Some(&files) && !has_patched && !self.agent.must_pass)
        {
            return Ok(Some(passed));
        }
        let failure = self.agent.part::<Checker>().check()?;
        if self.agent.environment.cancel.is_cancelled() {
            return Ok(Some(TurnEnd::Interrupted));
        }
        let Some(message) = failure else { return Ok(Some(passed)) };
        let ending = self.watch.observe(&files, Some(without_numbers(&message)));
        self.agent.conversation.push(Kind::Failure, Message::user(message + STILL_APPLIED))?;
        (self.failing, self.may_be_mended) = (Some(files), false);
        Ok(ending)
    }

    /// Whether the model answered a failed check by taking back all that it had changed.
    fn has_reverted(&self, files: &ObjectId) -> bool {
        self.start.as_ref() == Some(files) && self.failing.as_ref().is_some_and(|failing| failing != files)
    }

    fn refuse(&mut self, message: &str) -> Result<(), AgentError> {
        self.agent.emit(Event::Refused { message });
        self.agent.conversation.push(Kind::Failure, Message::user(message))
    }
}

/// The prompts ask for these words at the start. After an apology or as the last line they count too.
fn gives_up(reply: &str) -> bool {
    let mut lines = reply.lines().filter(|line| !line.trim().is_empty());
    // With a patch, the last line could be a line of a file.
    let ends = [lines.next(), lines.next_back().filter(|_| patch::read(reply, None).files.is_empty())];
    let mut clauses = ends.into_iter().flatten().flat_map(|line| line.split(['.', ',', ';', ':', '!']));
    clauses.any(|clause| clause.trim_start_matches([' ', '*', '_', '#', '`']).to_lowercase().starts_with("i give up"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn giving_up_is_told_from_talk_of_it() {
        for reply in ["I give up: no such API.", "\n**I GIVE UP**\nwhy", "Sorry, I give up.", "No way.\n\nI give up.\n"]
        {
            assert!(gives_up(reply), "{reply}");
        }
        for reply in ["Done.", "It now prints \"I give up\".", "Before I give up, I fixed it.", "a\nI give up\nb", ""] {
            assert!(!gives_up(reply), "{reply}");
        }
    }
}
