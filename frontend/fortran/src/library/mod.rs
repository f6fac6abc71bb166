//! What the language and the two standards provide: procedures, modules and included files.

pub mod intrinsics;
pub mod model;
pub mod routines;

pub use routines::include_source;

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
