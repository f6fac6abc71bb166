//! A launch may have more threads than the construct allows, such as a fork-join kernel's main
//! warp. So a kernel with a `thread_limit` begins by telling the device runtime.
//!
//! ```text
//! kernel @k(thread_limit) { ... }  =>  kernel @k(thread_limit) { @__ferry_start(thread_limit); ... }
//! ```

use hir::*;

use crate::common::context::{Context, Target};

pub fn run(cx: &mut Context, _: &Target) {
    let functions = cx.module.functions.iter();
    let limits = functions.filter_map(|(id, function)| Some((id, function.kernel?.thread_limit?)));
    for (kernel, limit) in Vec::from_iter(limits) {
        let limit = cx.module.load(limit).convert(Type::U32);
        let start = cx.module.call_runtime(rt::__ferry_start, [limit]).eval();
        cx.module[kernel].body.get_or_insert_default().insert(0, start);
    }
}
