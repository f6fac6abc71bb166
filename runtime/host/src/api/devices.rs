//! The routines that count and name devices. libomp has its own, which ask these.

use std::ffi::{CStr, CString, c_char, c_int};
use std::sync::OnceLock;

use abi::traits::has_property;

use super::{FAILURE, SUCCESS, on_device};
use crate::construct::Site;
use crate::failure;
use crate::registry::{self, INITIAL_DEVICE, INVALID_DEVICE, Place};

/// What libomp passes for `omp_pause_resource_all`.
const ALL_DEVICES: c_int = -100;

#[unsafe(no_mangle)]
pub extern "C" fn __tgt_get_num_devices() -> c_int {
    failure::guard(Site::NONE, || Ok(registry::devices()?.count()))
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_get_num_devices() -> c_int {
    __tgt_get_num_devices()
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_get_initial_device() -> c_int {
    __tgt_get_num_devices()
}

/// Device code has its own version.
#[unsafe(no_mangle)]
pub extern "C" fn omp_get_device_num() -> c_int {
    __tgt_get_num_devices()
}

/// By device number, so the host's is last.
fn identifiers() -> &'static [CString] {
    static IDENTIFIERS: OnceLock<Vec<CString>> = OnceLock::new();
    let count = __tgt_get_num_devices();
    IDENTIFIERS.get_or_init(|| {
        let devices = (0..count).filter_map(|number| CString::new(format!("device-{number}")).ok());
        devices.chain([c"host".to_owned()]).collect()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_get_uid_from_device(device: c_int) -> *const c_char {
    let index = if device == INITIAL_DEVICE { __tgt_get_num_devices() } else { device };
    let identifier = usize::try_from(index).ok().and_then(|index| identifiers().get(index));
    identifier.map_or(std::ptr::null(), |identifier| identifier.as_ptr())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_get_device_from_uid(identifier: *const c_char) -> c_int {
    // SAFETY: the program passes null or a string.
    let wanted = (!identifier.is_null()).then(|| unsafe { CStr::from_ptr(identifier) });
    let index = identifiers().iter().position(|known| Some(&**known) == wanted);
    index.map_or(INVALID_DEVICE, |index| index as c_int)
}

/// For a `target_device` selector: whether a construct's device has this kind, `arch` or `isa`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn __ferry_device_has(device: i64, property: *const c_char) -> c_int {
    // SAFETY: the compiler passes a string.
    let property = unsafe { CStr::from_ptr(property) }.to_string_lossy();
    let on_host = has_property("host", &property);
    let answer = on_device(registry::device_number(device), on_host, |place| match place {
        Place::Host => Ok(on_host),
        Place::Device(accelerator) => {
            Ok(accelerator.targets().iter().any(|target| has_property(target, &property)))
        }
    });
    answer.into()
}

/// libomp's `omp_pause_resource` for a device. Mapped data stays, as both kinds of pause allow.
#[unsafe(no_mangle)]
pub extern "C" fn tgt_pause_resource(_kind: c_int, device: c_int) -> c_int {
    let pause = |device| {
        on_device(device, FAILURE, |place| {
            if let Place::Device(accelerator) = place {
                accelerator.release_idle_lanes();
            }
            Ok(SUCCESS)
        })
    };
    match device {
        ALL_DEVICES => (0..__tgt_get_num_devices()).map(pause).min().unwrap_or(SUCCESS),
        _ => pause(device),
    }
}
