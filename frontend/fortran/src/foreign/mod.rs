//! Turns a module file of gfortran's into syntax trees, which `meaning` then resolves as it does any.
//!
//! A file repeats what it needs of the modules that it uses, and two files may repeat one type. So each
//! entity is declared once in a compilation, in a *fragment* of the module that it comes from. The module
//! that the program uses only passes names on. For `use hdf5`:
//!
//! ```text
//! fragment of h5global     declares hid_t, h5t_native_double, ...
//! fragment of h5d          takes hid_t from h5global; declares h5dread_ptr, ...
//! hdf5                     gives h5t_native_double, ..., and the generic h5dread_f
//! ```
//!
//! Each entity has its linker's name, and a procedure whose calls need converting has the prefix
//! `GFORTRAN`. What Ferry cannot match has an *obstacle*, which is reported where the program uses it.

mod declarations;
mod fragments;
mod obstacles;
mod references;
mod values;

pub use declarations::Note;
pub use fragments::{Fragment, Home, Translation, translate};
