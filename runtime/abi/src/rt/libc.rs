//! The C library and libatomic. On a GPU, `devicertl` has those that make sense there.

/// `devicertl` has this before each of their names, so that it can be built for the host too.
pub const DEVICE_LIBC_PREFIX: &str = "__ferry_libc_";

functions! {
    LIBC:
    fn malloc(bytes: u64) -> ptr;
    fn aligned_alloc(alignment: u64, bytes: u64) -> ptr;
    fn free(memory: ptr);
    fn mmap(address: ptr, bytes: u64, protection: i32, flags: i32, file: i32, offset: i64) -> ptr;
    fn mprotect(address: ptr, bytes: u64, protection: i32) -> i32;

    fn memcmp(first: ptr, second: ptr, bytes: u64) -> i32;
    fn memmove(to: ptr, from: ptr, bytes: u64) -> ptr;
    fn strlen(text: ptr) -> u64;

    fn printf(format: ptr; ...) -> i32;
    fn dprintf(file: i32, format: ptr; ...) -> i32;
    fn puts(text: ptr) -> i32;
    fn fputs(text: ptr, stream: ptr) -> i32;
    fn fflush(stream: ptr) -> i32;

    fn abort();
    fn exit(status: i32);

    // What gfortran's own procedures stand on.
    fn __errno_location() -> ptr;
    fn strerror(code: i32) -> ptr;
    fn perror(text: ptr);
    fn access(name: ptr, mode: i32) -> i32;
    fn chdir(name: ptr) -> i32;
    fn unlink(name: ptr) -> i32;
    fn rename(from: ptr, to: ptr) -> i32;
    fn link(from: ptr, to: ptr) -> i32;
    fn symlink(from: ptr, to: ptr) -> i32;
    fn stat(name: ptr, status: ptr) -> i32;
    fn lstat(name: ptr, status: ptr) -> i32;
    fn fstat(file: i32, status: ptr) -> i32;
    fn isatty(file: i32) -> i32;
    fn ttyname(file: i32) -> ptr;
    fn umask(mask: u32) -> u32;
    fn getcwd(name: ptr, bytes: u64) -> ptr;
    fn gethostname(name: ptr, bytes: u64) -> i32;
    fn getpid() -> i32;
    fn getuid() -> u32;
    fn getgid() -> u32;
    fn kill(process: i32, number: i32) -> i32;
    fn signal(number: i32, handler: ptr) -> ptr;
    fn alarm(seconds: u32) -> u32;
    fn posix_spawnp(child: ptr, file: ptr, actions: ptr, settings: ptr, words: ptr, environment: ptr) -> i32;
    fn waitpid(child: i32, status: ptr, options: i32) -> i32;
    fn time(copy: ptr) -> i64;
    fn clock() -> i64;
    fn clock_gettime(clock: i32, time: ptr) -> i32;
    fn getrusage(whose: i32, usage: ptr) -> i32;
    fn ctime_r(seconds: ptr, text: ptr) -> ptr;
    fn gmtime_r(seconds: ptr, parts: ptr) -> ptr;
    fn localtime_r(seconds: ptr, parts: ptr) -> ptr;

    fn feclearexcept(flags: i32) -> i32;
    fn fesetexcept(flags: i32) -> i32;
    fn fetestexcept(flags: i32) -> i32;
    fn feenableexcept(flags: i32) -> i32;
    fn fedisableexcept(flags: i32) -> i32;
    fn fegetexcept() -> i32;
    fn fegetenv(environment: ptr) -> i32;
    fn fesetenv(environment: ptr) -> i32;
    fn fegetround() -> i32;
    fn fesetround(mode: i32) -> i32;

    fn __atomic_load(bytes: u64, cell: ptr, copy: ptr, ordering: i32);
    fn __atomic_store(bytes: u64, cell: ptr, copy: ptr, ordering: i32);
    fn __atomic_compare_exchange(
        bytes: u64, cell: ptr, expected: ptr, desired: ptr, on_success: i32, on_failure: i32
    ) -> bool;
}
