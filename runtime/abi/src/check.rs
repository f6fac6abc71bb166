//! What code that was built with `-fsanitize=offload` tells the runtime.
//!
//! Before each access it calls `__ferry_check` on a device, or `__ferry_check_host`, with the
//! address, a 64-bit size, the [`Event`], and an encoded [`Label`](crate::label::Label) in the form
//! for items. Both return the address. Host code also calls `__ferry_sanitizer_step` at each [`Step`].
//!
//! Objects and programs store these numbers, so none may change.

bitflags::bitflags! {
    /// With no flag, a plain read of a scalar.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct Event: u32 {
        const WRITE = 1;
        /// With `WRITE`: it reads the old value too.
        const UPDATE = 1 << 1;
        const ATOMIC = 1 << 2;
        /// With `ATOMIC`: it orders the thread's other accesses.
        const ORDERS = 1 << 3;
        /// A copy of a record or an array, parts of which may have no value.
        const AGGREGATE = 1 << 4;
        /// No access: the thread takes the lock at the address.
        const LOCK = 1 << 5;
        const UNLOCK = 1 << 6;
        /// No access: the life of a host variable, or of a block of the device's heap, begins.
        /// With `WRITE`, the block has a value.
        const BEGIN = 1 << 7;
        /// No access: on the host, the block from `malloc` at the address is about to be freed.
        const FREE = 1 << 8;
        /// The source file uses OpenACC, so advice should too.
        const OPENACC = 1 << 9;
        /// No access: the thread calls the function at the address.
        const CALL = 1 << 10;
        /// The value that is read is only ever stored again, so it may be garbage.
        const COPY = 1 << 11;
        /// No access: such a value has just been stored here.
        const COPIED = 1 << 12;
        /// No access: the life of a host variable ends.
        const END = 1 << 13;
        /// The source shares this variable among a team's threads, though each may have a copy.
        /// The address is a number that stands for it.
        const AMONG_THREADS = 1 << 14;
        /// The same among teams.
        const AMONG_TEAMS = 1 << 15;
        /// No access: the thread begins its share of a loop that is parallel on the program's word.
        const LOOP = 1 << 16;
        const ITERATION = 1 << 17;
        const LOOP_END = 1 << 18;
        /// The address is that of a Fortran descriptor, all of whose elements are read.
        const DESCRIBED = 1 << 19;
    }
}

/// In memory that has no shadow, copied garbage is known by its value. Too many honest values of a
/// smaller size than this look like it.
pub const FEWEST_TELLING_BYTES: u64 = 4;

/// What a host thread is doing. The other argument is one of libomp's tasks, or null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Step {
    /// A file's constructor runs.
    Start = 0,
    /// It has made the task, for a construct with `nowait`.
    MakeTask = 1,
    /// It is about to call libomp, with the task if any, or to return there. That may wait for tasks.
    Synchronize = 2,
    /// It has handed the task to libomp.
    Submitted = 3,
    BeginTask = 4,
    EndTask = 5,
    /// It is about to end the process without its exit handlers.
    Exit = 6,
}

/// The metadata by which a frontend tells the instrumentation what the source says. With an
/// operand's index after it, this kind describes the memory that the operand points at; on
/// `llvm.donothing`, index 0 describes an event that is no access.
///
/// The node is `!{!"label", i32 event, i64 number}`, where the number is that of
/// [`Event::AMONG_THREADS`]. An empty node exempts the memory.
pub const DESCRIPTION: &str = "ferry.operand.";
