//! The device link.

use crate::{Error, Options, Output, Result, Target};

/// The device code of one source file.
#[derive(Clone, Copy, Debug)]
pub struct Unit<'a> {
    /// For messages.
    pub name: &'a str,
    pub bitcode: &'a [u8],
}

/// Links what the kernels reach with the device runtime, and optimises it whole. Links for
/// several targets may run at the same time.
pub fn link_device(
    _units: &[Unit<'_>],
    target: Target,
    _options: &Options,
    _output: Output,
) -> Result<Vec<u8>> {
    Err(Error::Failed(format!("device code for {target} cannot be linked yet")))
}
