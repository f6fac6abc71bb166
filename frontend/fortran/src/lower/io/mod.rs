//! Input and output, as calls of LLVM's Fortran runtime.
//!
//! A statement begins with a call that yields a cookie, passes that to one call for each specifier
//! and item, and ends with a call that yields its status.

mod control;
mod cookie;
mod defined;
mod files;
mod kernels;
mod namelist;
mod sections;
mod transfer;

use crate::lower::context::Lowering;
use crate::tree::Io;
pub use control::{program_end, program_start, stop_statement};
pub use kernels::order_output;

pub fn io_statement(cx: &mut Lowering, io: &Io) {
    if cx.is_offloaded() && cx.directives.around.is_in_kernel {
        cx.directives.prints = true;
        return kernels::print_on_device(cx, io);
    }
    let statement = match io.verb {
        "read" | "write" => transfer::transfer_statement(cx, io),
        "inquire" => files::inquire(cx, io),
        _ => files::file_statement(cx, io),
    };
    cookie::end_io(cx, &statement, io)
}
