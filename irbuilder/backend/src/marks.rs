//! What `join` tells the device link about Clang's code. Stored objects hold these names.

/// The attribute of each function that Clang compiled.
pub(crate) const FROM_CLANG: &str = "ferry-from-clang";
/// Begins the name of the function that constructs one variable.
pub(crate) const INITIALIZER_PREFIX: &str = "__cxx_global_var_init";
/// Lists those of a device's variables, in their order.
pub(crate) const INITIALIZERS: &str = "ferry.initializers";
/// The attribute of such a function, with the name of its variable.
pub(crate) const INITIALIZES: &str = "ferry-initializes";
/// Holds `{host address, device address}` for each virtual table. An entry gives it the first.
pub(crate) const VIRTUAL_PAIR_SECTION: &str = ".ferry.virtual_pair";
/// Begins the symbol of a virtual table.
pub(crate) const VIRTUAL_TABLE_PREFIX: &str = "_ZTV";

/// The attribute of a kernel. Its value names the shape.
pub(crate) const KERNEL: &str = "ferry-kernel";
