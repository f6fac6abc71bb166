//! Input and output, as calls of LLVM's Fortran runtime.
//!
//! A statement begins with a call that yields a cookie, passes that to one call for each specifier
//! and item, and ends with a call that yields its status. A device passes those calls on to the host.

mod control;
mod cookie;
mod defined;
mod files;
mod namelist;
mod sections;
mod transfer;

use crate::lower::context::Lowering;
use crate::tree::{Io, Specifier};
pub use control::{program_end, program_start, stop_statement};

pub fn io_statement(cx: &mut Lowering, io: &Io) {
    if cx.is_offloaded() && cx.directives.around.is_in_kernel {
        if matches!(io.get("fmt"), Some(Specifier::Namelist(..))) {
            cx.unsupported(cx.span, "a namelist in a compute construct");
        } else if !io.defined.is_empty() {
            cx.unsupported(cx.span, "defined input or output in a compute construct");
        }
    }
    let statement = match io.verb {
        "read" | "write" => transfer::transfer_statement(cx, io),
        "inquire" => files::inquire(cx, io),
        _ => files::file_statement(cx, io),
    };
    cookie::end_io(cx, &statement, io)
}
