//! The allocation functions of a file that is compiled with `-gpu=managed`, and the work of the
//! `free` that it gives to the whole process. driver/src/managed.ll holds their callers.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute;
use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use device::managed::holds;

use crate::managed::{self, LEAST_ALIGNMENT};

type Pointer = *mut c_void;

const NULL: Pointer = std::ptr::null_mut();
const PAGE_BYTES: usize = 4096;

fn refuse(code: c_int) -> Pointer {
    // SAFETY: each thread has an `errno`.
    unsafe { *libc::__errno_location() = code };
    NULL
}

fn allocate(bytes: usize, alignment: usize) -> Option<Pointer> {
    let address = managed::allocate(bytes as u64, LEAST_ALIGNMENT.max(alignment as u64))?;
    Some(if address == 0 { refuse(libc::ENOMEM) } else { address as Pointer })
}

fn usable_bytes(block: Pointer) -> usize {
    managed::block_at(block as u64).map_or(0, |found| (found.end - block as u64) as usize)
}

#[unsafe(no_mangle)]
extern "C" fn __ferry_managed_malloc(bytes: usize) -> Pointer {
    // SAFETY: `malloc` has no preconditions.
    allocate(bytes, 1).unwrap_or_else(|| unsafe { libc::malloc(bytes) })
}

#[unsafe(no_mangle)]
extern "C" fn __ferry_managed_calloc(count: usize, size: usize) -> Pointer {
    let bytes = count.saturating_mul(size);
    // SAFETY: a new block has that many bytes, and `calloc` has no preconditions.
    unsafe {
        match allocate(bytes, 1) {
            Some(block) if block.is_null() => NULL,
            Some(block) => libc::memset(block, 0, bytes),
            None => libc::calloc(count, size),
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn __ferry_managed_memalign(alignment: usize, bytes: usize) -> Pointer {
    let Some(alignment) = alignment.checked_next_power_of_two() else {
        return refuse(libc::EINVAL);
    };
    // SAFETY: the alignment is a power of two.
    allocate(bytes, alignment).unwrap_or_else(|| unsafe { libc::memalign(alignment, bytes) })
}

#[unsafe(no_mangle)]
extern "C" fn __ferry_managed_aligned_alloc(alignment: usize, bytes: usize) -> Pointer {
    __ferry_managed_memalign(alignment, bytes)
}

#[unsafe(no_mangle)]
extern "C" fn __ferry_managed_valloc(bytes: usize) -> Pointer {
    __ferry_managed_memalign(PAGE_BYTES, bytes)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_managed_posix_memalign(
    place: *mut Pointer,
    alignment: usize,
    bytes: usize,
) -> c_int {
    if !alignment.is_power_of_two() || alignment < size_of::<Pointer>() {
        return libc::EINVAL;
    }
    let block = __ferry_managed_memalign(alignment, bytes);
    if block.is_null() {
        return libc::ENOMEM;
    }
    // SAFETY: the program passes the address of a pointer.
    unsafe { place.write(block) };
    0
}

/// An ordinary block becomes a managed one.
#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_managed_realloc(old: Pointer, bytes: usize) -> Pointer {
    if old.is_null() {
        return __ferry_managed_malloc(bytes);
    }
    let is_managed = holds(old as u64);
    // SAFETY: the old block is live, and no more is copied than both blocks have.
    unsafe {
        if bytes == 0 {
            libc::free(old);
            return NULL;
        }
        let usable = if is_managed { usable_bytes(old) } else { libc::malloc_usable_size(old) };
        if is_managed && (usable / 2..=usable).contains(&bytes) {
            return old;
        }
        let new = match allocate(bytes, 1) {
            Some(new) => new,
            None if is_managed => libc::malloc(bytes),
            None => return libc::realloc(old, bytes),
        };
        if !new.is_null() {
            libc::memcpy(new, old, usable.min(bytes));
            libc::free(old);
        }
        new
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_managed_reallocarray(
    old: Pointer,
    count: usize,
    size: usize,
) -> Pointer {
    // SAFETY: the contract is the same.
    unsafe { __ferry_managed_realloc(old, count.saturating_mul(size)) }
}

/// Null leaves it to `operator new`, which throws if it has no room either. A program that replaces
/// the operators always gets its own, since only the library's `delete` is known to call `free`.
#[unsafe(no_mangle)]
extern "C" fn __ferry_managed_new(bytes: usize, alignment: usize) -> Pointer {
    static ARE_REPLACED: LazyLock<bool> = LazyLock::new(|| {
        [c"_ZdlPv", c"_ZdaPv", c"_ZdlPvSt11align_val_t"].iter().any(|name| {
            // SAFETY: the name is a C string.
            let found = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
            let owner = device::plugin::object_holding(found as usize);
            owner.is_some_and(|path| !path.to_string_lossy().contains("libstdc++"))
        })
    });
    if *ARE_REPLACED { NULL } else { allocate(bytes, alignment).unwrap_or(NULL) }
}

/// The functions that one executable or library has displaced, by their addresses.
#[repr(C)]
struct Displaced {
    /// Looks a name up in what was loaded after that object.
    find: unsafe extern "C" fn(*const c_char) -> usize,
    free: AtomicUsize,
    realloc: AtomicUsize,
    usable_size: AtomicUsize,
}

impl Displaced {
    fn look_up(&self, known: &AtomicUsize, name: &CStr) -> usize {
        if known.load(Relaxed) == 0 {
            // SAFETY: the name is a C string.
            known.store(unsafe { (self.find)(name.as_ptr()) }, Relaxed);
        }
        known.load(Relaxed)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_any_free(block: Pointer, next: &Displaced) {
    /// The loader may free while it looks for `free`. Those few blocks are lost.
    const SOUGHT: usize = 1;
    if block.is_null() {
        if !managed::HAS_FREED_NULL.load(Relaxed) {
            managed::HAS_FREED_NULL.store(true, SeqCst);
        }
        return;
    }
    // SAFETY: the block goes back to the heap that it came from, and `free` has this type.
    unsafe {
        if holds(block as u64) {
            return managed::free(block as u64);
        }
        if next.free.load(Relaxed) == 0
            && next.free.compare_exchange(0, SOUGHT, Relaxed, Relaxed).is_ok()
        {
            next.free.store((next.find)(c"free".as_ptr()), Relaxed);
        }
        if let free @ 2.. = next.free.load(Relaxed) {
            transmute::<usize, unsafe extern "C" fn(Pointer)>(free)(block);
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_any_realloc(old: Pointer, bytes: usize, next: &Displaced) -> Pointer {
    // SAFETY: the block goes to the heap that it came from, and the C library has such a `realloc`.
    unsafe {
        if holds(old as u64) {
            return __ferry_managed_realloc(old, bytes);
        }
        let realloc = next.look_up(&next.realloc, c"realloc");
        transmute::<usize, unsafe extern "C" fn(Pointer, usize) -> Pointer>(realloc)(old, bytes)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_any_usable_size(block: Pointer, next: &Displaced) -> usize {
    if holds(block as u64) {
        return usable_bytes(block);
    }
    let usable_size = next.look_up(&next.usable_size, c"malloc_usable_size");
    // SAFETY: the block is that heap's, and the C library has such a function.
    unsafe { transmute::<usize, unsafe extern "C" fn(Pointer) -> usize>(usable_size)(block) }
}
