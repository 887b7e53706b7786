//! Shares the terminal between the agent's output, its questions and the user's typing.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::screen::Screen;
use super::typing::keyboard::{self, Unechoed};
use super::typing::{Entered, Typing};
use crate::process::Cancel;

const KEY_INTERVAL: Duration = Duration::from_millis(20);
const DRAW_INTERVAL: Duration = Duration::from_millis(80);

/// Its locks are taken in the order of its fields.
pub struct Terminal {
    /// Held by whoever reads keys.
    keys: Mutex<Unechoed>,
    typing: Mutex<Typing>,
    screen: Option<Mutex<Screen>>,
    /// Outside a chat, only Esc means something.
    takes_messages: AtomicBool,
}

impl Terminal {
    pub fn new(is_json: bool) -> Self {
        let screen = Screen::open().filter(|_| !is_json).map(Mutex::new);
        Self { keys: Mutex::default(), typing: Mutex::default(), screen, takes_messages: false.into() }
    }

    pub fn take_messages(&self) {
        self.takes_messages.store(true, Ordering::Relaxed);
    }

    pub fn screen(&self) -> Option<MutexGuard<'_, Screen>> {
        self.screen.as_ref().map(lock)
    }

    pub fn typing(&self) -> MutexGuard<'_, Typing> {
        lock(&self.typing)
    }

    /// Runs `work` with a spinner, while Esc cancels and messages queue up. A `/btw` goes to `at_once` instead, which
    /// gives it back if it has to wait.
    pub fn during<T>(
        &self,
        cancel: &Cancel,
        at_once: &(dyn Fn(String) -> Option<String> + Sync),
        work: impl FnOnce() -> T,
    ) -> T {
        if self.screen.is_none() && !self.takes_messages.load(Ordering::Relaxed) {
            return work();
        }
        let is_over = AtomicBool::new(false);
        self.screen().map(|mut screen| screen.set_started(Some(Instant::now())));
        let result = thread::scope(|scope| {
            let is_over = &is_over;
            let listener = scope.spawn(move || {
                let mut drawn = Instant::now();
                while !is_over.load(Ordering::Relaxed) {
                    let keys = self.keys.try_lock().ok();
                    if let Some(side_question) = keys.and_then(|mut keys| self.listen(&mut keys, cancel)) {
                        scope.spawn(move || at_once(side_question).map(|it| self.typing().queue.push_back(it)));
                    }
                    if drawn.elapsed() >= DRAW_INTERVAL {
                        self.draw();
                        drawn = Instant::now();
                    }
                    thread::park_timeout(KEY_INTERVAL);
                }
            });
            let result = work();
            is_over.store(true, Ordering::Relaxed);
            listener.thread().unpark();
            result
        });
        self.screen().map(|mut screen| screen.set_started(None));
        lock(&self.keys).restore();
        result
    }

    /// Gives the terminal to a question. It waits while the user is typing, so that no word of a message answers it.
    pub fn lend<T>(&self, cancel: &Cancel, ask: impl FnOnce() -> T) -> T {
        let mut keys = lock(&self.keys);
        loop {
            let side_question = self.listen(&mut keys, cancel);
            self.typing().queue.extend(side_question);
            if !self.typing().is_going_on() {
                break;
            }
            thread::sleep(KEY_INTERVAL);
        }
        keys.restore();
        let started = self.screen().and_then(|mut screen| screen.set_started(None));
        let asked = Instant::now();
        let answer = ask();
        // The user's time is not the agent's.
        self.screen().map(|mut screen| screen.set_started(started.map(|started| started + asked.elapsed())));
        answer
    }

    /// Takes in the keys that are waiting. Gives a side question, if they end one.
    fn listen(&self, echo: &mut Unechoed, cancel: &Cancel) -> Option<String> {
        if self.screen.is_some() {
            echo.ensure();
        }
        let keys = Some(keyboard::keys()).filter(|keys| !keys.is_empty())?;
        let mut typing = self.typing();
        match typing.take(&keys) {
            Some(Entered::Escape) => cancel.cancel(),
            _ if !self.takes_messages.load(Ordering::Relaxed) => typing.unsent.clear(),
            Some(Entered::Message(message)) if message.starts_with("/btw ") => return Some(message),
            Some(Entered::Message(message)) => typing.queue.push_back(message),
            None => {}
        }
        drop(typing);
        self.draw();
        None
    }

    fn draw(&self) {
        let typing = self.typing();
        let Some(mut screen) = self.screen() else { return };
        screen.input = if typing.is_empty() { Vec::new() } else { typing.rows(screen.width()) };
        screen.tick();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
