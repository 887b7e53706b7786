//! A line on the terminal that says what a long run is doing.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// How long the terminal is left silent before the line appears.
const PATIENCE: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

static IS_SILENCED: AtomicBool = AtomicBool::new(false);

/// With `-q` or `--json`, this run shows no progress.
pub fn silence_if(is_unwanted: bool) {
    IS_SILENCED.fetch_or(is_unwanted, Ordering::Relaxed);
}

pub fn is_silenced() -> bool {
    IS_SILENCED.load(Ordering::Relaxed)
}

/// Shows its line until it is dropped. The default shows nothing.
#[derive(Default)]
pub struct Spinner(Option<SpinnerThread>);

struct SpinnerThread {
    line: Arc<Mutex<StatusLine>>,
    stop: Sender<()>,
    ticker: JoinHandle<()>,
}

struct StatusLine {
    started: Instant,
    silent_since: Instant,
    /// Erases itself when it is dropped.
    drawn: Option<ProgressBar>,
}

impl Spinner {
    pub fn new(text: &'static str) -> Self {
        Self::changing(|| text.into())
    }

    pub fn waiting() -> Self {
        Self::new("Waiting for another run of ap")
    }

    /// `text` is asked each time that the line is drawn.
    pub fn changing(text: impl Fn() -> String + Send + 'static) -> Self {
        if IS_SILENCED.load(Ordering::Relaxed) || !io::stderr().is_terminal() {
            return Self(None);
        }
        let started = Instant::now();
        let line = Arc::new(Mutex::new(StatusLine { started, silent_since: started, drawn: None }));
        let ((stop, stopped), shared) = (mpsc::channel(), line.clone());
        let tick = move || {
            while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                lock(&shared).draw(text());
            }
        };
        // The work can do without its line.
        Self(thread::Builder::new().spawn(tick).ok().map(|ticker| SpinnerThread { line, stop, ticker }))
    }

    /// Erases the line for other output. It comes back after the next silence.
    pub fn make_way(&self, print: impl FnOnce()) {
        let Some(running) = &self.0 else { return print() };
        let mut line = lock(&running.line);
        line.drawn = None;
        print();
        line.silent_since = Instant::now();
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        if let Some(SpinnerThread { stop, ticker, .. }) = self.0.take() {
            drop(stop);
            let _ = ticker.join();
        }
    }
}

impl StatusLine {
    fn draw(&mut self, text: String) {
        if self.silent_since.elapsed() < PATIENCE {
            return;
        }
        let new_bar = || {
            let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("the template is valid");
            ProgressBar::new_spinner().with_style(style).with_elapsed(self.started.elapsed())
        };
        let bar = self.drawn.get_or_insert_with(new_bar);
        bar.set_message(text);
        bar.tick();
    }
}

fn lock(line: &Mutex<StatusLine>) -> MutexGuard<'_, StatusLine> {
    line.lock().unwrap_or_else(PoisonError::into_inner)
}
