//! The edge between C and Rust: an error or a panic becomes one message and exit status 1.

use std::cell::Cell;
use std::io::{IsTerminal, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

use annotate_snippets::Renderer;

use crate::construct::{Name, Site};
use crate::error::{Error, Result};

const EXIT_STATUS: i32 = 1;

static FAILED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_EXITING: Cell<bool> = const { Cell::new(false) };
    static IS_IN_RUNTIME: Cell<bool> = const { Cell::new(false) };
    /// The call of the routine that this thread is in, if the compiler has told of it.
    pub static CALLER: Cell<Name> = const { Cell::new(Name::NONE) };
}

/// Runs the body of an exported function. An error without a place of its own is shown at `site`.
pub fn guard<T>(site: Site, body: impl FnOnce() -> Result<T>) -> T {
    let outer = IS_IN_RUNTIME.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(body));
    IS_IN_RUNTIME.set(outer);
    match outcome {
        Ok(Ok(value)) => value,
        Ok(Err(error)) => stop(&error.at(site.label()).at(CALLER.get().label())),
        Err(_) => stop(&Error::new("internal error in Ferry's runtime").at(site.label())),
    }
}

/// Whether this thread is inside a [`guard`].
pub fn is_in_runtime() -> bool {
    IS_IN_RUNTIME.get()
}

pub fn has_failed() -> bool {
    FAILED.load(Ordering::Relaxed)
}

/// Whether this is the thread that runs the exit handlers after a failure.
pub fn is_exiting() -> bool {
    IS_EXITING.get()
}

/// A closed standard error must not stop the program.
pub fn print(text: &str) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

pub fn renderer() -> Renderer {
    let colored = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    if colored { Renderer::styled() } else { Renderer::plain() }
}

#[cold]
fn stop(error: &Error) -> ! {
    if IS_EXITING.replace(true) {
        exit_now();
    }
    // Every thread of a parallel region may meet the same fault. The first speaks for all.
    if FAILED.swap(true, Ordering::Relaxed) {
        loop {
            std::thread::park();
        }
    }
    flush_streams();
    print(&error.render(&renderer()));
    std::process::exit(EXIT_STATUS)
}

/// The program has gone on past the sanitizer's findings, and must still fail.
pub fn exit_if_sanitizer_found_faults() {
    let count = sanitizer::findings();
    if count > 0 {
        flush_streams();
        print(&format!(
            "the sanitizer found {count} {}",
            if count == 1 { "fault" } else { "faults" }
        ));
        exit_now();
    }
}

pub fn flush_streams() {
    // SAFETY: a null stream means all of them.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

pub fn exit_now() -> ! {
    flush_streams();
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(EXIT_STATUS) }
}
