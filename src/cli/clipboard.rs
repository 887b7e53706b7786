//! The system clipboard.

use std::fs::OpenOptions;
use std::io::{self, IsTerminal, Write};

use base64::prelude::{BASE64_STANDARD, Engine};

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

/// Puts the text on the clipboard, else asks the terminal to. Says which, as in "the prompt is …".
pub fn copy(text: &str) -> Result<&'static str, Failure> {
    let Err(cause) = set(text) else { return Ok("on the clipboard") };
    let request = format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text));
    let sent = if io::stderr().is_terminal() {
        io::stderr().write_all(request.as_bytes())
    } else {
        OpenOptions::new().write(true).open("/dev/tty").and_then(|mut terminal| terminal.write_all(request.as_bytes()))
    };
    sent.map(|()| "sent to the terminal's clipboard (OSC 52), which some terminals limit or ignore").map_err(|_| {
        Failure::environment(
            "no-clipboard",
            format_args!("there is no clipboard, and no terminal to ask for one: {cause}"),
        )
        .help("Leave out --copy, and redirect the output to a file.")
    })
}

#[cfg(any(not(unix), target_os = "macos"))]
fn set(text: &str) -> io::Result<()> {
    arboard::Clipboard::new().and_then(|mut clipboard| clipboard.set_text(text)).map_err(io::Error::other)
}

#[cfg(all(unix, not(target_os = "macos")))]
pub use holder::hold;
#[cfg(all(unix, not(target_os = "macos")))]
use holder::set;

/// On X11 and Wayland a copied text lives in the process that copied it. So a second `ap` stays behind with it,
/// until something else is copied.
#[cfg(all(unix, not(target_os = "macos")))]
mod holder {
    use std::io::{self, BufRead, BufReader, Write};
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use arboard::Clipboard;

    use crate::cli::Status;

    const READY: &str = "ready\n";

    pub fn set(text: &str) -> io::Result<()> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("hold-clipboard").current_dir("/").process_group(0);
        let mut holder = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        holder.stdin.take().expect("it is piped").write_all(text.as_bytes())?;
        let mut answer = String::new();
        BufReader::new(holder.stdout.take().expect("it is piped")).read_line(&mut answer)?;
        std::thread::spawn(move || holder.wait());
        if answer == READY { Ok(()) } else { Err(io::Error::other(answer.trim_end())) }
    }

    pub fn hold() -> Status {
        let held = io::read_to_string(io::stdin()).and_then(|text| {
            let mut clipboard = Clipboard::new().map_err(io::Error::other)?;
            clipboard.set_text(&text).map_err(io::Error::other)?;
            io::stdout().write_all(READY.as_bytes())?;
            // Arboard can wait by itself, but would wait for ever once the display is gone.
            while clipboard.get_text().is_ok_and(|held| held == text) {
                std::thread::sleep(Duration::from_secs(3));
            }
            Ok(())
        });
        let Err(error) = held else { return Status::Done };
        let _ = writeln!(io::stdout(), "{error}");
        Status::Environment
    }
}
