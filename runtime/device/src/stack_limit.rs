//! The size of a GPU thread's stack. A driver reserves it for every thread that the GPU can hold,
//! which comes to gigabytes. So it is raised only when a kernel that needs that is launched, and is
//! put back when memory runs short.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::gpu::{Calls, Driver, Handle};
use crate::pool::Hoard;
use crate::{Result, settings};

/// What both drivers start with.
const USUAL_BYTES: u64 = 1 << 10;
/// For the calls that a driver cannot follow.
const CALL_BYTES: u64 = 8 << 10;
/// HIP gives no more to a kernel that makes such calls.
const MOST_BYTES: u64 = 16 << 10;

pub struct StackLimit<D> {
    driver: Arc<D>,
    chosen_call_bytes: Option<u64>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// For each kernel that needs more than the usual, the limit to set. It is 0 where the driver
    /// raises the limit itself.
    needs: FxHashMap<usize, u64>,
    /// From before the first of those was launched. The program's own GPU code may have set it.
    earlier: Option<u64>,
    leases: Lease,
}

/// Keeps the limit from falling.
#[derive(Clone, Default)]
pub struct Lease(Arc<()>);

impl<D: Driver> StackLimit<D> {
    pub fn new(driver: Arc<D>) -> Result<StackLimit<D>> {
        let chosen_call_bytes = settings::number("FERRY_GPU_STACK_BYTES", 1..=512 << 10)?;
        Ok(StackLimit { driver, chosen_call_bytes, state: Mutex::default() })
    }

    /// A driver gives a kernel the larger of its frame and the limit, and not their sum.
    pub fn note(&self, kernel: Handle, frame_bytes: u64, is_unbounded: bool) {
        let needs = &mut self.state.lock().needs;
        match self.chosen_call_bytes {
            Some(bytes) if is_unbounded => needs.insert(kernel.0, frame_bytes + bytes),
            None if is_unbounded => {
                needs.insert(kernel.0, MOST_BYTES.min(frame_bytes + CALL_BYTES))
            }
            _ if frame_bytes > USUAL_BYTES => needs.insert(kernel.0, 0),
            _ => needs.remove(&kernel.0),
        };
    }

    /// Comes before each launch. The lease is kept until the kernel has ended.
    pub fn provide(&self, calls: &impl Calls, kernel: Handle) -> Result<Option<Lease>> {
        let mut state = self.state.lock();
        let Some(&needed) = state.needs.get(&kernel.0) else { return Ok(None) };
        let current = calls.stack_bytes()?;
        state.earlier.get_or_insert(current);
        if current < needed {
            calls.set_stack_bytes(needed)?;
        }
        Ok(Some(state.leases.clone()))
    }
}

impl<D: Driver> Hoard for StackLimit<D> {
    fn give_up(&self) -> Result<()> {
        let mut state = self.state.lock();
        let is_idle = Arc::strong_count(&state.leases.0) == 1;
        match state.earlier.take_if(|_| is_idle) {
            Some(earlier) => self.driver.enter()?.set_stack_bytes(earlier),
            None => Ok(()),
        }
    }
}
