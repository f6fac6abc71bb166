//! Runs a `target` region that stays on the host as OpenMP's initial task: outside every parallel
//! region, and with a copy of the encountering task's control variables.
//!
//! libomp has no way to hide the regions around a thread. So inside one, another thread stands in.

use std::sync::mpsc::{Receiver, Sender, channel};

use parking_lot::Mutex;

use crate::error::{Error, Result};
use crate::libomp::{self, Controls};

/// A region may need as much as the main thread has.
const LEAST_STACK_BYTES: usize = 16 << 20;

type Work = Box<dyn FnOnce() + Send>;

/// A thread that libomp takes for an initial one. It never ends, so it keeps its workers.
struct Deputy {
    work: Sender<Work>,
    done: Receiver<()>,
    /// A child of `fork` has none of its parent's threads.
    process: u32,
}

static IDLE: Mutex<Vec<Deputy>> = Mutex::new(Vec::new());

impl Deputy {
    fn start() -> Result<Deputy> {
        let ((work, inbox), (finished, done)) = (channel::<Work>(), channel());
        let serve = move || {
            for work in inbox {
                work();
                _ = finished.send(());
            }
        };
        let stack = libomp::kmp_get_stacksize_s().max(LEAST_STACK_BYTES);
        let thread = std::thread::Builder::new().name("ferry-initial".into()).stack_size(stack);
        thread.spawn(serve).map_err(|error| {
            Error::new(format!("cannot start a thread for this region: {error}"))
        })?;
        Ok(Deputy { work, done, process: std::process::id() })
    }
}

/// Returns when the region has ended.
pub fn run(region: impl FnOnce() + Send + 'static) -> Result<()> {
    if libomp::omp_get_level() == 0 {
        libomp::as_task(region);
        return Ok(());
    }
    let idle = IDLE.lock().pop();
    let deputy = match idle {
        Some(deputy) if deputy.process == std::process::id() => deputy,
        orphan => {
            std::mem::forget(orphan);
            Deputy::start()?
        }
    };
    let controls = Controls::get();
    let work = move || {
        libomp::as_task(|| {
            controls.set();
            region();
        })
    };
    let has_run = deputy.work.send(Box::new(work)).is_ok() && deputy.done.recv().is_ok();
    IDLE.lock().push(deputy);
    has_run.then_some(()).ok_or_else(|| Error::new("the thread of this region has ended"))
}
