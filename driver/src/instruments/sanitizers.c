/* Settings without which the host's sanitizers fail beside a device. A program's own functions of
   these names, and ASAN_OPTIONS or LSAN_OPTIONS, come first.

   GCC's runtime misjudges the thread-local storage of a loaded image, and then crashes while it looks
   for leaks. CUDA's driver maps memory where the sanitizer would keep a gap. */

__attribute__((weak)) const char *__asan_default_options(void) {
    return "intercept_tls_get_addr=0:protect_shadow_gap=0";
}

__attribute__((weak)) const char *__lsan_default_options(void) {
    return "intercept_tls_get_addr=0";
}
