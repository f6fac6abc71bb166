//! What the host runtime and `devicertl` each define, for code that may run on either side.

functions! {
    BOTH, checked by assert_host_defines_shared_functions:
    fn omp_get_num_devices() -> i32;
    fn omp_get_device_num() -> i32;
    fn omp_get_initial_device() -> i32;
}
