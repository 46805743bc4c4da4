//! Progress and cancellation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use serde::Serialize;
use ts_rs::TS;

use crate::model::error::{Error, Result};

const REPORT_EVERY: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// Listing directories. It counts entries.
    List,
    Capture,
    Restore,
}

#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct Progress {
    pub phase: Phase,
    pub done: u64,
    /// 0 while it is not known.
    pub total: u64,
}

type Listener = dyn Fn(Progress) + Send + Sync;

/// Lets a caller follow and cancel one operation. Clones share the cancellation.
#[derive(Clone, Default)]
pub struct Control {
    cancellation: Arc<Cancellation>,
    listener: Option<(Arc<Listener>, Arc<Mutex<Instant>>)>,
}

#[derive(Default)]
struct Cancellation {
    cancelled: AtomicBool,
    sleepers: Mutex<()>,
    wake: Condvar,
}

impl Control {
    /// Calls `listener` a few times a second, and never for a quick operation.
    pub fn on_progress(self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { listener: Some((Arc::new(listener), Arc::new(Mutex::new(Instant::now())))), ..self }
    }

    /// Stops the operation at the next place where that is safe.
    pub fn cancel(&self) {
        let _sleepers = self.cancellation.sleepers.lock();
        self.cancellation.cancelled.store(true, Ordering::SeqCst);
        self.cancellation.wake.notify_all();
    }

    pub fn wait_until_cancelled(&self) {
        let mut sleepers = self.cancellation.sleepers.lock();
        self.cancellation.wake.wait_while(&mut sleepers, |()| self.check().is_ok());
    }

    /// Sleeps, or fails as soon as the operation is cancelled.
    pub(crate) fn sleep(&self, time: Duration) -> Result<()> {
        let mut sleepers = self.cancellation.sleepers.lock();
        self.cancellation.wake.wait_while_for(&mut sleepers, |()| self.check().is_ok(), time);
        self.check()
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.cancellation.cancelled.load(Ordering::SeqCst) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Repeats `attempt` until it gives a value. This stands in for a blocking OS lock, which could not be cancelled.
    pub(crate) fn retry<T>(&self, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        let mut pause = Duration::from_millis(1);
        loop {
            self.check()?;
            if let Some(value) = attempt()? {
                return Ok(value);
            }
            std::thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(10));
        }
    }

    pub(crate) fn report(&self, phase: Phase, done: u64, total: u64) {
        let Some((listener, last)) = &self.listener else { return };
        if let Some(mut last) = last.try_lock().filter(|last| last.elapsed() >= REPORT_EVERY) {
            *last = Instant::now();
            listener(Progress { phase, done, total });
        }
    }
}
