//! What host code calls when it is built with `-fsanitize=offload`, as `abi::check` describes.

use std::ffi::c_char;

use abi::check::Event;

use crate::construct::Site;
use crate::failure;

#[unsafe(no_mangle)]
pub extern "C" fn __ferry_sanitize() {
    failure::guard(Site::NONE, || Ok(sanitizer::start()?));
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn __ferry_check_host(
    address: u64,
    bytes: u64,
    event: Event,
    label: *const c_char,
) -> u64 {
    // SAFETY: the compiler passes the arguments of an access that it is about to make.
    if let Err(finding) = unsafe { sanitizer::check_host(address, bytes, event, label) } {
        failure::guard(Site::NONE, || Err(finding.into()))
    }
    address
}
