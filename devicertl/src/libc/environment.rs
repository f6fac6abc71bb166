//! The routines that ask which device the code is running on.

use super::support::Environment;

#[unsafe(export_name = "__ferry_environment")]
static mut ENVIRONMENT: Environment =
    Environment { device_number: 0, device_count: 0, processors: 0 };

fn environment() -> Environment {
    // SAFETY: the host writes it once, before any kernel runs.
    unsafe { ENVIRONMENT }
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_is_initial_device() -> i32 {
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_get_device_num() -> i32 {
    environment().device_number
}

/// Inside a region, a further `target` construct could only mean this device.
#[unsafe(no_mangle)]
pub extern "C" fn omp_get_default_device() -> i32 {
    environment().device_number
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_get_num_devices() -> i32 {
    environment().device_count
}

/// The host is numbered after all the devices.
#[unsafe(no_mangle)]
pub extern "C" fn omp_get_initial_device() -> i32 {
    environment().device_count
}

#[unsafe(no_mangle)]
pub extern "C" fn omp_get_num_procs() -> i32 {
    environment().processors
}
