//! What typed statements read and write, and so in which order they may do that. Lowering asks here
//! before it emits anything.

mod iterations;
mod journal;
mod order;
mod parts;

pub use iterations::{
    changes_header, changes_own_mask, is_fusible, pointers_read, stale_reads, where_is_stale,
};
pub use journal::{Deed, Entry, Journal};
pub use order::{Order, overlaps, safe_order};
pub use parts::{is_read_within, may_be_read_by};
