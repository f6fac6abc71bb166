//! gfortran's runtime, which only what gfortran compiled needs, and which a machine may lack.
//!
//! Builds leave it out where gfortran would add it, as for HDF5's static libraries, and name it
//! where nothing needs it, as Meson does for any Fortran. So the linker is asked.

use std::ffi::OsString;
use std::process::Output;

use anyhow::Result;

use crate::options::Options;
use crate::system;

/// C that was compiled with GCC's `ISO_Fortran_binding.h` needs the runtime too.
const SYMBOL_PREFIXES: [&str; 2] = ["_gfortran_", "CFI_"];

/// Runs `cc` to link, and again with the runtime if symbols of that are missing.
pub fn link(options: &Options, mut arguments: Vec<OsString>) -> Result<Output> {
    let named =
        |arguments: &[OsString]| arguments.windows(2).position(|it| it == ["-l", "gfortran"]);
    if named(&arguments).is_some() && !is_installed(options, "libgfortran.so")? {
        while let Some(position) = named(&arguments) {
            arguments.drain(position..position + 2);
        }
    }
    let output = system::attempt(options, &arguments)?;
    let said = String::from_utf8_lossy(&output.stderr);
    if output.status.success() || !SYMBOL_PREFIXES.iter().any(|it| said.contains(it)) {
        return system::judge(options, output);
    }
    let libraries: &[&str] = if options.wants_static_libgfortran {
        &["-l:libgfortran.a", "-l:libquadmath.a", "-lm"]
    } else if is_installed(options, "libgfortran.so")? {
        &["-lgfortran", "-Wl,--as-needed", "-lquadmath", "-lm"]
    } else {
        &["-l:libgfortran.so.5"]
    };
    arguments.extend(libraries.iter().map(OsString::from));
    system::run(options, &arguments)
}

/// `cc` answers with a whole path only if it finds the file.
fn is_installed(options: &Options, file: &str) -> Result<bool> {
    let answer = system::run(options, &[format!("-print-file-name={file}").into()])?;
    Ok(answer.stdout.starts_with(b"/"))
}
