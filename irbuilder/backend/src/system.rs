//! What the backend asks of the machine that it runs on: its linkers and its C library.

use std::io::ErrorKind;
use std::process::Command;
use std::sync::LazyLock;

use libloading::Library;

use crate::{Error, Result, Target, Tools};

/// Whether code for the host or `cpu` will find this symbol in the C library.
pub(crate) fn library_has(name: &str) -> bool {
    static LIBRARIES: LazyLock<Vec<Library>> = LazyLock::new(|| {
        // SAFETY: these are the system's own libraries, whose initialisers do no harm.
        let open = |file| unsafe { Library::new(file) }.ok();
        ["libc.so.6", "libm.so.6", "libmvec.so.1", "libgcc_s.so.1"]
            .into_iter()
            .filter_map(open)
            .collect()
    });
    // SAFETY: the address is never used.
    LIBRARIES.iter().any(|library| unsafe { library.get::<*const u8>(name) }.is_ok())
}

/// Links one object into the form that the device loads.
pub(crate) fn shared_object(object: &[u8], target: Target, tools: &Tools) -> Result<Vec<u8>> {
    let (linker, flags): (_, &[&str]) = if target.runs_on_host() {
        (&tools.cc, &["-nostartfiles", "-Wl,-Bsymbolic,--as-needed,-z,noseparate-code", "-lm"])
    } else {
        (&tools.lld, &["--no-undefined", "--threads=1"])
    };
    let failed = |error| Error::Failed(format!("cannot link the image for {target}: {error}"));
    let folder = tempfile::tempdir().map_err(failed)?;
    let (input, output) = (folder.path().join("device.o"), folder.path().join("device.so"));
    std::fs::write(&input, object).map_err(failed)?;
    let mut command = Command::new(linker);
    command.arg("-shared").arg(&input).arg("-o").arg(&output).args(flags);
    let result = command.output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::NotInstalled(format!(
            "{target} needs the linker `{}`, which was not found",
            linker.display()
        )),
        _ => failed(error),
    })?;
    if !result.status.success() {
        let reason = String::from_utf8_lossy(&result.stderr).trim_end().to_owned();
        return Err(failed(std::io::Error::other(reason)));
    }
    std::fs::read(&output).map_err(failed)
}
