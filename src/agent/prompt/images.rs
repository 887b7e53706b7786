//! Images for a model, and the way round a model that cannot see them.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::agent::SteeringError;
use crate::agent::library::confined;
use crate::agent::mode::Powers;
use crate::agent::run::subagent::Relay;
use crate::agent::{Agent, AgentError, Event};
use crate::model::{Image, Message, Model};

/// More than any API takes.
const MAX_READ_BYTES: u64 = 6 << 20;

#[derive(Debug, Clone)]
pub struct Attachment {
    /// As the user typed it.
    name: String,
    path: PathBuf,
    image: Image,
}

impl Attachment {
    pub fn read(path: &Path) -> Result<Self, SteeringError> {
        let name = path.to_string_lossy().into_owned();
        let read = || -> Result<_, Box<dyn std::error::Error>> {
            if !path.metadata()?.is_file() {
                return Err("it is not a regular file".into());
            }
            let mut bytes = Vec::new();
            File::open(path)?.take(MAX_READ_BYTES).read_to_end(&mut bytes)?;
            Ok(Self { name: name.clone(), path: dunce::canonicalize(path)?, image: Image::new(&bytes)? })
        };
        read().map_err(|why| SteeringError::file(&name, why))
    }
}

impl Agent {
    /// An image that a model named: one that the user attached, or a file of the project.
    pub fn image(&self, name: &str) -> Result<Attachment, AgentError> {
        let attached = self.steering.notes().images.get(name).cloned();
        let path = match attached {
            Some(path) => path,
            None => confined(self.environment.session.worktree.root(), &self.visible_path(name)?)
                .map_err(|why| SteeringError::file(name, why))?,
        };
        Ok(Attachment { name: name.into(), ..Attachment::read(&path)? })
    }

    /// The images for the next message, and what it says about them.
    pub fn take_attachments(&mut self, words: &str) -> Result<(Vec<Image>, String), AgentError> {
        let attachments = std::mem::take(&mut self.attachments);
        if attachments.is_empty() {
            return Ok(Default::default());
        }
        self.steering.notes().images.extend(attachments.iter().map(|it| (it.name.clone(), it.path.clone())));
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
            Some(mode) if self.offers_tools && self.mode.tool("delegate").is_some() => {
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
        seeing.min_by_key(|mode| mode.name != crate::agent::library::profile::VISION).map(|mode| mode.name.clone())
    }

    /// The history as the model in use can take it: an earlier one may have had vision.
    pub fn legible_messages(&self) -> Cow<'_, [Message]> {
        let messages = self.conversation.messages();
        if self.model().vision || !messages.iter().any(has_images) {
            return messages.into();
        }
        messages.iter().map(|it| if has_images(it) { Message::user(it.text()) } else { it.clone() }).collect()
    }
}

pub fn has_images(message: &Message) -> bool {
    matches!(message, Message::User { images, .. } if !images.is_empty())
}
