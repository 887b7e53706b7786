//! Commands that run in the background, such as a server, until they are stopped or the run ends.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::environment::{Environment, Workplace};
use super::error::{AgentError, ToolError};
use super::quote::masked;
use crate::git::ObjectId;
use crate::process::{Cancel, End, OutputExcerpt, ProcessError, Shell};

const MAX_RUNNING: usize = 8;
const POLL: Duration = Duration::from_millis(20);
/// Output that is followed by this much silence counts as complete.
const PAUSE: Duration = Duration::from_millis(300);

/// The jobs of an agent and its subagents, numbered from 1.
#[derive(Default)]
pub struct Jobs(Mutex<Vec<BackgroundJob>>);

/// What a job has done since it was last asked.
pub struct JobProgress {
    pub output: String,
    pub end: Option<End>,
    /// The tree that it started on.
    pub files: ObjectId,
}

struct BackgroundJob {
    command: String,
    files: ObjectId,
    unread: Arc<Mutex<Unread>>,
    cancel: Cancel,
    running: Option<(JoinHandle<Result<End, ProcessError>>, Workplace)>,
    end: Option<Result<End, ProcessError>>,
}

/// Bounded, however long nobody reads it.
struct Unread {
    output: OutputExcerpt,
    last_written: Option<Instant>,
}

impl Default for Unread {
    fn default() -> Self {
        Self { output: OutputExcerpt::new(Shell::OUTPUT_LIMIT), last_written: None }
    }
}

impl Jobs {
    pub fn start(&self, command: &str, environment: &Environment) -> Result<usize, ToolError> {
        let mut jobs = lock(&self.0);
        if jobs.iter().filter(|job| job.is_running()).count() >= MAX_RUNNING {
            return Err(format!("{MAX_RUNNING} jobs are running, which is the most: stop one first.").into());
        }
        jobs.push(BackgroundJob::start(command, environment)?);
        Ok(jobs.len())
    }

    /// Returns once the job has ended, or has written something and paused, or the time is up.
    pub fn wait(&self, number: usize, time_limit: Duration, cancel: &Cancel) -> Result<JobProgress, ToolError> {
        let (started, mut jobs) = (Instant::now(), lock(&self.0));
        let job = numbered(&mut jobs, number)?;
        while job.is_running() && !job.has_paused() && started.elapsed() < time_limit && !cancel.is_cancelled() {
            thread::sleep(POLL);
        }
        if !job.is_running() {
            job.stop();
        }
        let end = job.end.as_ref().map(|end| end.as_ref().copied().map_err(ToString::to_string)).transpose()?;
        let output = std::mem::take(&mut *lock(&job.unread)).output.finish();
        Ok(JobProgress { output, end, files: job.files.clone() })
    }

    pub fn stop(&self, number: usize) -> Result<(), ToolError> {
        numbered(&mut lock(&self.0), number).map(BackgroundJob::stop)
    }

    /// Stops those that started on other files than these, and names them.
    pub fn stop_outdated(&self, files: &ObjectId) -> Vec<String> {
        let mut stopped = Vec::new();
        for (number, job) in (1..).zip(lock(&self.0).iter_mut()) {
            if job.is_running() && job.files != *files {
                job.stop();
                stopped.push(format!("job {number} (`{}`)", masked(&job.command)));
            }
        }
        stopped
    }
}

impl BackgroundJob {
    fn start(command: &str, environment: &Environment) -> Result<Self, AgentError> {
        let (files, workplace) = (environment.session.worktree.last_tree()?, environment.workplace()?);
        let (unread, cancel) = (Arc::<Mutex<Unread>>::default(), Cancel::default());
        let run = {
            let (command, folder, sandbox) =
                (command.to_owned(), workplace.folder.clone(), workplace.sandbox().clone());
            let (unread, cancel, mask) = (unread.clone(), cancel.clone(), environment.output_mask());
            move || {
                let shell = Shell {
                    time_limit: Duration::MAX,
                    searches_path_only: true,
                    sandbox: Some(&sandbox),
                    ..Shell::new(&command, &folder)
                };
                let mut keep = |text: &str| {
                    // Masked before the excerpt cuts it, since half a secret would not be recognised.
                    let (text, mut unread) = (mask(text), lock(&unread));
                    unread.output.push(&text);
                    unread.last_written = Some(Instant::now());
                };
                shell.run(&cancel, &mut keep).map(|finished| finished.end)
            }
        };
        let running = Some((thread::spawn(run), workplace));
        Ok(Self { command: command.into(), files, unread, cancel, running, end: None })
    }

    fn is_running(&self) -> bool {
        self.running.as_ref().is_some_and(|(thread, _)| !thread.is_finished())
    }

    fn has_paused(&self) -> bool {
        lock(&self.unread).last_written.is_some_and(|time| time.elapsed() >= PAUSE)
    }

    /// Ends it with all that it started, unless it has ended, and notes how.
    fn stop(&mut self) {
        self.cancel.cancel();
        if let Some((thread, _workplace)) = self.running.take() {
            self.end = thread.join().ok();
        }
    }
}

impl Drop for BackgroundJob {
    fn drop(&mut self) {
        self.stop();
    }
}

fn numbered(jobs: &mut [BackgroundJob], number: usize) -> Result<&mut BackgroundJob, ToolError> {
    let job = number.checked_sub(1).and_then(|index| jobs.get_mut(index));
    job.ok_or_else(|| format!("There is no job {number}. Jobs end with the run of ap that started them.").into())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
