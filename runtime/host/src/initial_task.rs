//! Runs a `target` region that stays on the host as OpenMP's initial task: outside every parallel
//! region, and with a copy of the encountering task's control variables.
//!
//! libomp has no way to hide the regions around a thread. So inside one, another thread stands in,
//! and takes over the floating-point environment for that time.

use std::ffi::c_int;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::error::{Error, Result};
use crate::libomp::{self, Controls};

/// A region may need as much as the main thread has.
const LEAST_STACK_BYTES: usize = 16 << 20;

/// How long a thread looks for the other's message before it sleeps. Waking it costs more than
/// a small region does.
const PATIENCE: Duration = Duration::from_micros(100);

type Work = Box<dyn FnOnce() + Send>;

/// An `fenv_t`: a thread's floating-point modes and flags.
#[repr(C)]
#[derive(Default)]
struct FloatEnvironment([u32; 8]);

#[link(name = "m")]
unsafe extern "C" {
    safe fn fegetenv(environment: &mut FloatEnvironment) -> c_int;
    safe fn fesetenv(environment: &FloatEnvironment) -> c_int;
}

impl FloatEnvironment {
    fn get() -> FloatEnvironment {
        let mut environment = FloatEnvironment::default();
        fegetenv(&mut environment);
        environment
    }
}

/// `None` if the other thread has ended.
fn receive<T>(inbox: &Receiver<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Ok(message) = inbox.try_recv() {
            return Some(message);
        }
        // The two may well share a core.
        std::thread::yield_now();
    }
    inbox.recv().ok()
}

/// A thread that libomp takes for an initial one. It never ends, so it keeps its workers.
struct Deputy {
    work: Sender<Work>,
    done: Receiver<FloatEnvironment>,
    /// A child of `fork` has none of its parent's threads.
    process: u32,
}

static IDLE: Mutex<Vec<Deputy>> = Mutex::new(Vec::new());

impl Deputy {
    fn start() -> Result<Deputy> {
        let ((work, inbox), (finished, done)) = (channel::<Work>(), channel());
        let serve = move || {
            while let Some(work) = receive(&inbox) {
                work();
                _ = finished.send(FloatEnvironment::get());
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
    let (controls, environment) = (Controls::get(), FloatEnvironment::get());
    let work = move || {
        libomp::as_task(|| {
            controls.set();
            fesetenv(&environment);
            region();
        })
    };
    let left = deputy.work.send(Box::new(work)).ok().and_then(|()| receive(&deputy.done));
    IDLE.lock().push(deputy);
    fesetenv(&left.ok_or_else(|| Error::new("the thread of this region has ended"))?);
    Ok(())
}
