//! Turns a signal that a kernel's thread raises into the end of that thread, so that a wild
//! pointer is reported with its region, as a GPU's driver would report it.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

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

impl Crash {
    /// What the thread did.
    pub fn describe(self, stack_bytes: usize) -> String {
        match self {
            Crash::BadAddress(Some(address)) => format!("used the bad address {address:#x}"),
            Crash::BadAddress(None) => "used a wild or uninitialised pointer".into(),
            Crash::StackOverflow => format!("overflowed its stack of {stack_bytes} bytes"),
            Crash::Arithmetic => "divided an integer by zero".into(),
            Crash::Unreachable => "reached a trap".into(),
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

/// A stack for the handler, without which it could not run after an overflow.
struct SpareStack {
    /// `None` if the thread has one of the program's, or none can be had.
    own: Option<DefaultStack>,
}

impl SpareStack {
    /// Room for the largest set of registers that the system saves, and for an earlier handler.
    const BYTES: usize = 256 << 10;
    const NONE: libc::stack_t =
        libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };

    fn install() -> SpareStack {
        let mut earlier = SpareStack::NONE;
        // SAFETY: this only asks.
        unsafe { libc::sigaltstack(ptr::null(), &mut earlier) };
        let has_none = earlier.ss_flags & libc::SS_DISABLE != 0;
        let own = has_none.then(|| DefaultStack::new(SpareStack::BYTES).ok()).flatten();
        if let Some(stack) = &own {
            let ss_sp = (stack.base().get() - SpareStack::BYTES) as *mut c_void;
            let description = libc::stack_t { ss_sp, ss_flags: 0, ss_size: SpareStack::BYTES };
            // SAFETY: the stack stays until `drop` has taken it out of use.
            unsafe { libc::sigaltstack(&description, ptr::null_mut()) };
        }
        SpareStack { own }
    }
}

impl Drop for SpareStack {
    fn drop(&mut self) {
        if self.own.is_some() {
            // SAFETY: a thread may always do without.
            unsafe { libc::sigaltstack(&SpareStack::NONE, ptr::null_mut()) };
        }
    }
}

/// Calls `work`, during which `catching` survives a stack's overflow too.
pub fn with_spare_stack<T>(work: impl FnOnce() -> T) -> T {
    thread_local! {
        static SPARE: SpareStack = SpareStack::install();
    }
    // A launch from an exit handler comes after the thread's storage is destroyed.
    let _for_now = SPARE.try_with(|_| ()).is_err().then(SpareStack::install);
    work()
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
