//! Reports a kernel's fault under HIP, which returns no error for one: a thread of its own calls
//! `abort`. So the kernels in flight are listed, and the handler of that signal speaks for them.

use std::ffi::{c_int, c_void};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use std::{mem, ptr};

use device::support::{Console, Running};
use parking_lot::Mutex;

use crate::construct::Site;
use crate::error::Error;
use crate::{failure, registry};

/// The threads that wait for the driver never return, and an exit handler might wait for them.
const TIME_TO_EXIT: Duration = Duration::from_secs(10);

static FLIGHTS: Mutex<Vec<Entry>> = Mutex::new(Vec::new());
static EARLIER_ACTION: OnceLock<libc::sigaction> = OnceLock::new();

#[derive(Clone)]
struct Entry {
    number: u64,
    site: Site,
    may_overflow: bool,
    console: Option<Arc<Console>>,
}

/// A kernel, from before it is queued until it is known to be over.
pub struct Flight(u64);

impl Flight {
    pub fn begin(site: Site, may_overflow: bool, running: Option<&Running>) -> Flight {
        static NUMBERS: AtomicU64 = AtomicU64::new(0);
        // SAFETY: an action is plain data, and the handler has the type that its flags promise.
        EARLIER_ACTION.get_or_init(|| unsafe {
            let [mut action, mut earlier]: [libc::sigaction; 2] = mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO;
            // The first backtrace loads the unwinder, which it cannot do if `malloc` has aborted.
            is_called_by_driver();
            libc::sigaction(libc::SIGABRT, &action, &mut earlier);
            earlier
        });
        let number = NUMBERS.fetch_add(1, Relaxed);
        FLIGHTS.lock().push(Entry {
            number,
            site,
            may_overflow,
            console: running.and_then(Running::console),
        });
        Flight(number)
    }
}

impl Drop for Flight {
    fn drop(&mut self) {
        FLIGHTS.lock().retain(|entry| entry.number != self.0);
    }
}

/// The driver's call of `abort` has interrupted nothing that holds a lock of ours. Any other signal
/// is passed on before one is taken.
extern "C" fn handle(signal: c_int, origin: *const libc::siginfo_t, _context: *mut c_void) {
    // SAFETY: the system describes the signal. One from `kill` may have interrupted the driver too.
    let is_abort = unsafe { (*origin).si_code } == libc::SI_TKILL;
    let flights =
        if is_abort && is_called_by_driver() { FLIGHTS.lock().clone() } else { Vec::new() };
    let Some(last) = flights.last() else {
        // SAFETY: the action came from the system. The signal is delivered on return.
        unsafe {
            libc::sigaction(signal, EARLIER_ACTION.wait(), ptr::null_mut());
            libc::raise(signal);
        }
        return;
    };
    registry::opened().iter().for_each(|accelerator| accelerator.device().close());
    let _ = std::thread::Builder::new().spawn(|| {
        std::thread::sleep(TIME_TO_EXIT);
        failure::exit_now()
    });
    let reason = |entry: &Entry| Some((entry.site, entry.console.as_ref()?.flush()?));
    let reasons = Vec::from_iter(flights.iter().filter_map(reason));
    let (site, error) = match reasons.into_iter().next_back() {
        Some((site, reason)) => (site, Error::new(reason)),
        None => {
            let error =
                Error::new("HIP stopped the kernel, as it does for a bad address or a trap");
            let error = super::with_stack_help(error, flights.iter().any(|it| it.may_overflow));
            (last.site, super::with_suspects(error, last.site, flights.iter().map(|it| it.site)))
        }
    };
    failure::guard(site, || Err::<(), _>(error));
}

fn is_called_by_driver() -> bool {
    let mut frames = [ptr::null_mut::<c_void>(); 16];
    // SAFETY: the array has room for so many.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as c_int) };
    frames[..count as usize].iter().any(|&frame| device::loaded::is_in_driver(frame as u64))
}
