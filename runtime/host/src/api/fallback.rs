//! What the host's version of a `target` region calls.

use crate::construct::Site;
use crate::{failure, initial_task};

/// `captures` is the address that the outlined `region` takes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __ferry_initial_task(
    region: unsafe extern "C" fn(usize),
    captures: usize,
) {
    // SAFETY: the compiler made the two for each other, and the caller waits until it has run.
    failure::guard(Site::NONE, || initial_task::run(move || unsafe { region(captures) }));
}
