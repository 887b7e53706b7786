//! The user's images, and the way round a model that cannot see them.

use super::Agent;
use super::subagent::Relay;
use crate::agent::library::profile::VISION;
use crate::agent::mode::Powers;
use crate::agent::{AgentError, Event};
use crate::model::{Image, Model};

impl Agent {
    /// The images for the next message, and what it says about them.
    pub(super) fn take_attachments(&mut self, words: &str) -> Result<(Vec<Image>, String), AgentError> {
        let attachments = std::mem::take(&mut self.attachments);
        if attachments.is_empty() {
            return Ok(Default::default());
        }
        self.notes.lock().images.extend(attachments.iter().map(|it| (it.name.clone(), it.path.clone())));
        let names = Vec::from_iter(attachments.iter().map(|it| it.name.as_str())).join(", ");
        if self.model().vision {
            return Ok((attachments.into_iter().map(|it| it.image).collect(), format!("Attached: {names}\n\n")));
        }
        let advice = match self.seeing_mode() {
            None => {
                let text = "this model has no vision, and gets only the path: set `modes.vision.model` to one that has";
                self.emit(Event::Notice { text });
                "No subagent can see them either, so do not guess what they show.".into()
            }
            Some(mode) if self.active.offers_tools && self.mode.has("delegate") => {
                format!("To learn what they show, delegate to {mode} mode with these paths as `images`.")
            }
            // This model cannot delegate, so that is done for it.
            Some(mode) => {
                let mut child = self.agent_below(&mode, Powers::none(), Relay::to(&self.receiver, &mode))?;
                child.attachments = attachments;
                let (_, report) =
                    self.run_subagent(child, &format!("Describe the images, for one who has this task:\n\n{words}"))?;
                format!("A subagent that can see them reports:\n\n{report}")
            }
        };
        Ok((Vec::new(), format!("Attached images, which you cannot see: {names}\n{advice}\n\n")))
    }

    /// A mode whose own model has vision.
    fn seeing_mode(&self) -> Option<String> {
        let (config, own) = (&self.environment.config, self.environment.session.record().model.clone());
        let sees = |name: String| Model::resolve(own.switched_to(&name), config).is_ok_and(|model| model.vision);
        let seeing = self.library.modes.iter().filter(|mode| mode.model(config).is_some_and(sees));
        seeing.min_by_key(|mode| mode.name != VISION).map(|mode| mode.name.clone())
    }
}
