//! What host code calls when it is built with `-fsanitize=offload`, as `abi::check` describes.

use std::ffi::c_char;

use abi::check::{Event, Step};
use device::Finding;

use crate::construct::Site;
use crate::error::Error;
use crate::failure;

fn start() {
    failure::guard(Site::NONE, || Ok(sanitizer::start(publish)?));
}

fn publish(finding: Finding, is_last: bool) {
    failure::flush_streams();
    failure::print(&Error::from(device::Error::from(finding)).render(&failure::renderer()));
    if is_last {
        failure::exit_if_sanitizer_found_faults();
    }
}

/// What stored objects and programs that report no steps call in place of [`Step::Start`].
#[unsafe(no_mangle)]
extern "C" fn __ferry_sanitize() {
    sanitizer::do_without_steps();
    start();
}

#[unsafe(no_mangle)]
pub extern "C" fn __ferry_sanitizer_step(step: Step, task: u64) {
    match step {
        Step::Start => start(),
        Step::Exit => failure::exit_if_sanitizer_found_faults(),
        _ => sanitizer::step(step, task),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn __ferry_check_host(
    address: u64,
    bytes: u64,
    event: Event,
    label: *const c_char,
) -> u64 {
    // SAFETY: the compiler passes the arguments of an access that it is about to make.
    unsafe { sanitizer::check_host(address, bytes, event, label) };
    address
}
