//! What the language and the two standards provide: procedures, modules and included files.

pub mod intrinsics;
pub mod model;
pub mod routines;

pub use routines::include_source;

use crate::options::Revision;

/// The revision that gave `iso_c_binding` or `iso_fortran_env` this name.
pub fn first_revision(name: &str) -> Revision {
    match name {
        _ if name.starts_with("c_") && name.contains("128") => Revision::Extended,
        "real16" | "logical8" | "logical16" | "logical32" | "logical64" | "f_c_string" => {
            Revision::F2023
        }
        "c_sizeof" | "compiler_options" | "compiler_version" => Revision::F2008,
        _ if name.starts_with("atomic_") || name.starts_with("stat_") => Revision::F2008,
        _ => Revision::F95,
    }
}

/// The text of a module that Ferry provides.
pub fn module_source(name: &str) -> Option<&'static str> {
    Some(match name {
        "iso_c_binding" => include_str!("modules/iso_c_binding.f90"),
        "iso_fortran_env" => include_str!("modules/iso_fortran_env.f90"),
        "ieee_arithmetic" => include_str!("modules/ieee_arithmetic.f90"),
        "ieee_exceptions" => include_str!("modules/ieee_exceptions.f90"),
        "ieee_features" => include_str!("modules/ieee_features.f90"),
        _ => return routines::module_source(name),
    })
}
