//! The runtime of `-fsanitize=offload`.
//!
//! The compiler reports every access (see `abi::check`), the host runtime reports mappings and
//! their transfers, and the emulator reports how threads synchronise. Each byte of device memory
//! has a shadow: a state, and a snapshot of the value on which the host and the device last agreed.
//!
//! Libraries write memory unseen, so a state alone proves nothing. A finding also needs the values
//! to bear it out: unwritten memory must still hold its garbage, and a stale copy the snapshot.

mod arena;
mod checked;
mod host;
mod kernel;
mod race;
mod registry;
mod report;
mod shadow;

use std::sync::OnceLock;

use device::{Device, Error, Result};

pub use crate::host::{check_host, mapped, transferred, unmapped, use_host_memory};
pub use crate::kernel::{Team, Thread};
pub use crate::race::Launch;

bitflags::bitflags! {
    /// The checks that a program may do without. Addresses are always checked.
    #[derive(Clone, Copy)]
    struct Checks: u8 {
        const UNWRITTEN = 1;
        const STALE = 1 << 1;
        const RACES = 1 << 2;
    }
}

static CHECKS: OnceLock<Checks> = OnceLock::new();

/// Turns the sanitizer on for the emulators that are opened from now on.
pub fn start() -> Result<()> {
    let mut checks = Checks::all();
    let ignored = std::env::var_os("FERRY_SANITIZE_IGNORE").unwrap_or_default();
    for name in ignored.to_string_lossy().split(',').map(str::trim).filter(|it| !it.is_empty()) {
        checks -= Checks::from_name(&name.to_ascii_uppercase()).ok_or_else(|| {
            let known = "`unwritten`, `stale` and `races`";
            Error::Failed(format!(
                "FERRY_SANITIZE_IGNORE names {name:?}, but only {known} can be ignored"
            ))
        })?;
    }
    CHECKS.get_or_init(|| checks);
    Ok(())
}

#[inline]
pub fn is_on() -> bool {
    CHECKS.get().is_some()
}

fn wants(check: Checks) -> bool {
    CHECKS.get().is_some_and(|checks| checks.contains(check))
}

/// Gives an emulator memory that has shadows.
pub fn watch(emulator: Box<dyn Device>) -> Result<Box<dyn Device>> {
    arena::reserve()?;
    Ok(Box::new(checked::Checked::new(emulator)?))
}
