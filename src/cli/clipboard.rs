//! The system clipboard.

use super::Failure;

pub fn paste() -> Result<String, Failure> {
    arboard::Clipboard::new().and_then(|mut clipboard| clipboard.get_text()).map_err(|error| match error {
        arboard::Error::ContentNotAvailable => {
            Failure::refused("clipboard-empty", "the clipboard holds no text").help("Copy the model's answer first.")
        }
        error => Failure::environment("no-clipboard", format_args!("there is no clipboard to read: {error}"))
            .help("Pipe the text in instead: `ap apply < answer.md`, or run `ap apply -`, paste, and press Ctrl-D."),
    })
}
