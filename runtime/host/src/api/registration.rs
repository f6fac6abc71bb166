//! What the constructors and destructors of executables and libraries call.

use abi::registration::BinaryDescriptor;

use crate::construct::Site;
use crate::data::constants;
use crate::library::Library;
use crate::{failure, registry};

#[unsafe(no_mangle)]
pub unsafe extern "C" fn __tgt_register_lib(descriptor: &BinaryDescriptor) {
    failure::guard(Site::NONE, || {
        constants::add(std::ptr::from_ref(descriptor) as usize);
        // SAFETY: the compiler wrote the descriptor.
        registry::register(unsafe { Library::read(descriptor)? })
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn __tgt_unregister_lib(descriptor: *const BinaryDescriptor) {
    // After a failure, other threads may still be running the library's kernels.
    if !failure::has_failed() {
        failure::guard(Site::NONE, || {
            registry::unregister(descriptor as usize);
            constants::remove(descriptor as usize);
            Ok(())
        });
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn __tgt_init_all_rtls() {
    failure::guard(Site::NONE, || {
        let devices = registry::devices()?;
        (0..devices.count()).try_for_each(|number| devices.place(number).map(drop))
    });
}
