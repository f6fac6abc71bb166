//! Explains the crash of host code that follows an address in a GPU's memory. The usual culprit is an
//! MPI that is not built for GPUs, whose own report names only `memcpy`.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use parking_lot::Mutex;

use crate::Address;

const EXPLANATION: &str = "\
error: host code used an address in a GPU's memory
note: such addresses come from `use_device_addr`, `use_device_ptr`, `host_data`, `omp_target_alloc` and `acc_malloc`
help: if one was passed to MPI, use an MPI that is built for GPUs, or update the host's copy and pass that
";

/// The sizes of the blocks that GPUs' drivers have given, by their addresses.
static BLOCKS: Mutex<BTreeMap<Address, u64>> = Mutex::new(BTreeMap::new());
static EARLIER_ACTION: OnceLock<libc::sigaction> = OnceLock::new();

pub fn watch(address: Address, bytes: u64) {
    BLOCKS.lock().insert(address, bytes);
    // SAFETY: an action is plain data, and the handler has the type that its flags promise.
    EARLIER_ACTION.get_or_init(|| unsafe {
        let [mut action, mut earlier]: [libc::sigaction; 2] = mem::zeroed();
        action.sa_sigaction = handle as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGSEGV, &action, &mut earlier);
        earlier
    });
}

pub fn forget(address: Address) {
    BLOCKS.lock().remove(&address);
}

/// False too while the blocks are being changed, since a handler must not wait.
fn is_watched(address: Address) -> bool {
    let holds = |(start, bytes): (&Address, &u64)| address - start < *bytes;
    BLOCKS.try_lock().is_some_and(|it| it.range(..=address).next_back().is_some_and(holds))
}

/// Only adds the explanation. The fault recurs on return, under the earlier action.
unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the system passes the signal's details, and the earlier action came from it. A handler
    // may make each of these calls.
    unsafe {
        let was_sent = (*info).si_code <= 0;
        if !was_sent && is_watched((*info).si_addr() as Address) {
            libc::write(libc::STDERR_FILENO, EXPLANATION.as_ptr().cast(), EXPLANATION.len());
        }
        libc::sigaction(signal, EARLIER_ACTION.wait(), ptr::null_mut());
        if was_sent {
            libc::raise(signal);
        }
    }
}
