//! Turns a signal that a kernel's thread raises into the end of that thread, so that a wild
//! pointer is reported with its region, as a GPU's driver would report it.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{fmt, mem, ptr};

use corosensei::stack::{DefaultStack, Stack};
use corosensei::trap::CoroutineTrapHandler;

const SIGNALS: [c_int; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL];

static EARLIER_ACTIONS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

thread_local! {
    static RUNNING: Cell<Option<CoroutineTrapHandler<Option<Crash>>>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
pub enum Crash {
    /// The processor does not tell an address that no process could have.
    BadAddress(Option<usize>),
    StackOverflow,
    Arithmetic,
    Unreachable,
}

impl fmt::Display for Crash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Crash::BadAddress(Some(address)) => {
                write!(formatter, "used the bad address {address:#x}")
            }
            Crash::BadAddress(None) => write!(formatter, "used a wild or uninitialised pointer"),
            Crash::StackOverflow => write!(formatter, "overflowed its stack"),
            Crash::Arithmetic => write!(formatter, "divided an integer by zero"),
            Crash::Unreachable => write!(formatter, "reached a trap"),
        }
    }
}

/// Calls `resume`, during which a signal makes the coroutine return its crash.
pub fn catching<T>(
    coroutine: CoroutineTrapHandler<Option<Crash>>,
    resume: impl FnOnce() -> T,
) -> T {
    RUNNING.with(|running| {
        let outer = running.replace(Some(coroutine));
        let result = resume();
        running.set(outer);
        result
    })
}

/// Comes before `catching`.
pub fn install_handler() {
    EARLIER_ACTIONS.get_or_init(|| {
        // SAFETY: an action is plain data, and the handler has the type that its flags promise.
        SIGNALS.map(|signal| unsafe {
            let [mut action, mut earlier]: [libc::sigaction; 2] = mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(signal, &action, &mut earlier);
            earlier
        })
    });
}

/// Calls `work`, during which the handler has the top `bytes` of `stack`, and so survives an overflow.
pub fn with_spare_stack(stack: &DefaultStack, bytes: usize, work: impl FnOnce()) {
    let ss_sp = (stack.base().get() - bytes) as *mut c_void;
    let own = libc::stack_t { ss_sp, ss_flags: 0, ss_size: bytes };
    let mut earlier = own;
    // SAFETY: the stack is borrowed until the earlier one is back.
    unsafe { libc::sigaltstack(&own, &mut earlier) };
    work();
    // SAFETY: the description came from the system.
    unsafe { libc::sigaltstack(&earlier, ptr::null_mut()) };
}

unsafe extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: the system passes the signal's details and the interrupted registers.
    let (info, registers) =
        unsafe { (&*info, &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs) };
    let was_sent = info.si_code <= 0;
    let Some(coroutine) = RUNNING.get().filter(|_| !was_sent) else {
        // The fault is the host program's. It recurs on return, under the earlier action.
        let actions = SIGNALS.iter().zip(EARLIER_ACTIONS.wait());
        for (_, earlier) in actions.filter(|(own, _)| **own == signal) {
            // SAFETY: the action came from the system, and both calls are allowed in a handler.
            unsafe {
                libc::sigaction(signal, earlier, ptr::null_mut());
                if was_sent {
                    libc::raise(signal);
                }
            }
        }
        return;
    };
    // SAFETY: each of these signals has an address.
    let address = unsafe { info.si_addr() } as usize;
    let crash = match signal {
        libc::SIGFPE => Crash::Arithmetic,
        libc::SIGILL => Crash::Unreachable,
        _ if info.si_code == libc::SI_KERNEL => Crash::BadAddress(None),
        _ if address.abs_diff(registers[libc::REG_RSP as usize] as usize) <= 4096 => {
            Crash::StackOverflow
        }
        _ => Crash::BadAddress(Some(address)),
    };
    // SAFETY: the coroutine is the one that was interrupted, its frames own nothing, and the
    // registers are set as corosensei asks.
    let new = unsafe { coroutine.setup_trap_handler(move || Some(crash)) };
    let names = [libc::REG_RIP, libc::REG_RSP, libc::REG_RBP, libc::REG_RDI, libc::REG_RSI];
    for (name, value) in names.into_iter().zip([new.rip, new.rsp, new.rbp, new.rdi, new.rsi]) {
        registers[name as usize] = value as i64;
    }
}
