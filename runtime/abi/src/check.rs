//! What code that was built with `-fsanitize=offload` tells the runtime.
//!
//! Before each access it calls `__ferry_check` on a device, or `__ferry_check_host`, with the
//! address, a 64-bit size, the [`Event`], and an encoded [`Label`](crate::label::Label) in the form
//! for items. Both return the address. A constructor first calls `__ferry_sanitize`.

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
    }
}
