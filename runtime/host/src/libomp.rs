//! What the runtime asks of libomp, which keeps the default device and runs tasks.

use std::ffi::{c_int, c_void};

use abi::launch::Ident;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dependence {
    address: isize,
    bytes: usize,
    kind: u8,
}

/// An `omp_depend_t`. The element before the first holds the count in place of an address.
#[repr(transparent)]
pub struct DependObject(*const Dependence);

type Work = Box<dyn FnOnce()>;

/// libomp's `kmp_task_t`, and then our own field.
#[repr(C)]
struct Task {
    header: [usize; 5],
    work: *mut c_void,
}

#[link(name = "omp")]
unsafe extern "C" {
    pub safe fn omp_get_default_device() -> c_int;
    pub safe fn omp_set_default_device(device: c_int);
    fn __kmpc_global_thread_num(location: *const Ident) -> i32;
    fn __kmpc_omp_target_task_alloc(
        location: *const Ident,
        thread: i32,
        flags: i32,
        task_bytes: usize,
        shared_bytes: usize,
        entry: unsafe extern "C" fn(i32, *mut Task) -> i32,
        device: i64,
    ) -> *mut Task;
    fn __kmpc_omp_task_with_deps(
        location: *const Ident,
        thread: i32,
        task: *mut Task,
        count: i32,
        dependences: *mut Dependence,
        unaliased_count: i32,
        unaliased: *mut Dependence,
    ) -> i32;
    pub fn __kmpc_omp_wait_deps(
        location: *const Ident,
        thread: i32,
        count: i32,
        dependences: *mut Dependence,
        unaliased_count: i32,
        unaliased: *mut Dependence,
    );
}

/// Makes `work` a deferred target task of the calling thread.
///
/// # Safety
/// Each object was initialised by a `depobj` construct.
pub unsafe fn defer(objects: &[DependObject], work: impl FnOnce() + Send + 'static) {
    unsafe extern "C" fn run(_thread: i32, task: *mut Task) -> i32 {
        // SAFETY: `defer` put a box there, and libomp runs a task once.
        let work = unsafe { Box::from_raw((*task).work.cast::<Work>()) };
        work();
        0
    }

    let mut dependences = Vec::new();
    for &DependObject(first) in objects {
        // SAFETY: that is the layout of an initialised object.
        dependences
            .extend(unsafe { std::slice::from_raw_parts(first, (*first.sub(1)).address as usize) });
    }
    let (nowhere, none) = (std::ptr::null(), std::ptr::null_mut());
    // SAFETY: the task has room for our field, and libomp copies what it needs of the list.
    unsafe {
        let thread = __kmpc_global_thread_num(nowhere);
        let task = __kmpc_omp_target_task_alloc(nowhere, thread, 0, size_of::<Task>(), 0, run, -1);
        (*task).work = Box::into_raw(Box::<Work>::new(Box::new(work))).cast();
        let (count, list) = (dependences.len() as i32, dependences.as_mut_ptr());
        __kmpc_omp_task_with_deps(nowhere, thread, task, count, list, 0, none);
    }
}
