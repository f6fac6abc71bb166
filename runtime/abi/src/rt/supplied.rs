//! Functions that no library has: the compiler writes their code, or replaces their calls.

functions! {
    SUPPLIED:
    // `regions` defines these for each target.
    /// A pointer to a function that calls the closed code with that frame. The number counts a
    /// module's closed codes from 0.
    fn __ferry_make_closure(code: ptr, frame: ptr, number: i64) -> ptr;
    /// After this, only a task that remakes the closure may call it.
    fn __ferry_end_closure(closure: ptr, number: i64);
    /// The closure as this thread is to call it from now on: with another frame.
    fn __ferry_remake_closure(code: ptr, frame: ptr, closure: ptr) -> ptr;
    /// Undoes the thread's latest [`__ferry_remake_closure`].
    fn __ferry_restore_closure(frame: ptr);
    /// By this a closed code finds its frame.
    fn __ferry_closure_frame(last_parameter: ptr) -> ptr;
    /// The running target's own instance of a dynamic type's table.
    fn __ferry_own_table(table: ptr) -> ptr;
    /// The address that the target's own instance holds there.
    fn __ferry_table_entry(table: ptr, offset: i64) -> ptr;
    /// On a device, the function for the type's intrinsic assignment, if it has one. Else null.
    fn __ferry_table_assignment(table: ptr) -> ptr;

    // The device link defines these. Each returns an address that it does not know as it is.
    /// Turns the host's address of a function into the device's.
    fn __ferry_device_function(function: ptr) -> ptr;
    /// Turns the host's address of a table into the device's.
    fn __ferry_device_table(table: ptr) -> ptr;
    /// The same for an address inside one of C++'s virtual tables.
    fn __ferry_device_virtual_table(address: ptr) -> ptr;
    /// Turns a table into the function that is paired with it in the section of assignments.
    fn __ferry_device_assignment(table: ptr) -> ptr;

    /// The device link defines this, to stop a recursion before it overflows a GPU's stack.
    fn __ferry_check_stack();

    // The device link replaces the calls of these.
    /// Fails the link with this reason, if a kernel can reach the call.
    fn __ferry_unavailable(reason: ptr);
    /// Whether the calling function can start a parallel region.
    fn __ferry_caller_forks() -> u32;
    fn __ferry_context() -> ptr;
    fn __ferry_warp_size() -> u32;
    fn __ferry_is_cpu() -> u32;
    fn __ferry_is_lockstep() -> u32;
    /// Precedes each attempt on a lock: in lockstep, the other lanes run on.
    fn __ferry_yield();
    /// A place that the optimiser may not copy into the branches before it.
    fn __ferry_rejoin();
    /// Calls the body of a parallel region, which on a GPU is no address that could be called.
    fn __ferry_run_region(body: ptr, captures: ptr);
}
