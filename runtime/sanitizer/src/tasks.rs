//! Follows the tasks that constructs with `nowait` make, and lets each finish before its maker goes
//! on. A device is free to be so quick, and then a missing `taskwait` shows in every run.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use abi::check::Step;
use parking_lot::{Condvar, Mutex};

use crate::pending;
use crate::strands::{STRAND, Strand, WINDOW};

/// A kernel may be waiting for the host.
const PATIENCE_WITH_RUNNING: Duration = Duration::from_secs(10);
/// A task's dependences may hold it back, so this is halved whenever it runs out.
static MICROSECONDS_TO_BEGIN: AtomicU64 = AtomicU64::new(1_000_000);

/// Some of the program does not report its steps, and might wait for a task unseen.
pub static IS_BLIND: AtomicBool = AtomicBool::new(false);

struct Task {
    window: u64,
    /// What its thread was doing before it began.
    interrupted: Option<Strand>,
}

/// Those that have not ended, by address.
static TASKS: Mutex<BTreeMap<u64, Task>> = Mutex::new(BTreeMap::new());
static CHANGED: Condvar = Condvar::new();

thread_local! {
    /// The task that the thread has made and not yet submitted.
    static MADE: Cell<Option<u64>> = const { Cell::new(None) };
}

pub fn step(step: Step, task: u64) {
    static WINDOWS: AtomicU64 = AtomicU64::new(1);
    match step {
        Step::MakeTask if !IS_BLIND.load(Relaxed) => {
            if WINDOW.get() == 0 {
                WINDOW.set(WINDOWS.fetch_add(1, Relaxed));
            }
            MADE.set(Some(task));
            TASKS.lock().insert(task, Task { window: WINDOW.get(), interrupted: None });
        }
        Step::Synchronize if WINDOW.get() != 0 && MADE.get() != Some(task) => {
            let closed = Strand::Task(WINDOW.replace(0));
            pending::retire(|work| work.strand == closed);
        }
        Step::Submitted if MADE.take() == Some(task) => let_finish(task),
        Step::BeginTask => {
            if let Some(task) = TASKS.lock().get_mut(&task) {
                task.interrupted = Some(STRAND.replace(Strand::Task(task.window)));
                CHANGED.notify_all();
            }
        }
        Step::EndTask => {
            if let Some(strand) = TASKS.lock().remove(&task).and_then(|it| it.interrupted) {
                STRAND.set(strand);
                CHANGED.notify_all();
            }
        }
        _ => {}
    }
}

fn let_finish(address: u64) {
    // Once it has ended, another thread's task may have its address.
    let has_begun = |tasks: &BTreeMap<u64, Task>| {
        tasks
            .get(&address)
            .filter(|it| it.window == WINDOW.get())
            .map(|it| it.interrupted.is_some())
    };
    let (mut tasks, patience) = (TASKS.lock(), MICROSECONDS_TO_BEGIN.load(Relaxed));
    let is_held_back = |tasks: &mut _| has_begun(tasks) == Some(false);
    if CHANGED.wait_while_for(&mut tasks, is_held_back, Duration::from_micros(patience)).timed_out()
    {
        MICROSECONDS_TO_BEGIN.store(patience / 2, Relaxed);
    }
    CHANGED.wait_while_for(
        &mut tasks,
        |tasks| has_begun(tasks) == Some(true),
        PATIENCE_WITH_RUNNING,
    );
}
