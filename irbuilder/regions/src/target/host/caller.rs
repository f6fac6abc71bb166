//! How generated code introduces itself to libomp.

use hir::*;
use source::Span;

use crate::common::rewrite;
use crate::target::lowering::Lowering;

/// The two arguments with which most of libomp's functions begin.
#[derive(Clone)]
pub struct Caller {
    pub location: Expr,
    pub thread: Expr,
}

impl Caller {
    pub fn new(cx: &mut Lowering, span: Span) -> Caller {
        let label = cx.label(span);
        let location = cx.globals.get(&label).copied().unwrap_or_else(|| Caller::ident(cx, &label));
        cx.globals.insert(label, location);
        let location = cx.module.address(location);
        let thread = cx.module.call_runtime(rt::__kmpc_global_thread_num, [location.clone()]);
        // No task moves between threads, so one call serves a whole function.
        let function = cx.module.runtime_function(*rt::__kmpc_global_thread_num);
        cx.module[function].attributes |= Attributes::CONST;
        Caller { location, thread }
    }

    /// libomp's `ident_t`.
    fn ident(cx: &mut Lowering, label: &str) -> VarId {
        const FROM_COMPILER: u32 = 2;
        let text = rewrite::base_variable(&cx.module.string(label.as_bytes()).deref());
        let words = [0, FROM_COMPILER, 0, label.len() as u32];
        let mut image = Image::of_bytes(&words.map(u32::to_le_bytes).concat());
        text.inspect(|&text| image.put_address(16, Referent::Variable(text), 0));
        cx.module.constant(Type::U64.array(3), image.into_pieces())
    }

    /// These two arguments, and then `rest`.
    pub fn with<const REST: usize, const ALL: usize>(&self, rest: [Expr; REST]) -> [Expr; ALL] {
        const { assert!(ALL == 2 + REST, "the function takes another number of arguments") };
        let mut all = [self.location.clone(), self.thread.clone()].into_iter().chain(rest);
        std::array::from_fn(|_| all.next().expect("the lengths agree"))
    }
}

/// The address of a lock that all of a program's files share, under the name that Clang gives it.
pub fn named_lock(cx: &mut Lowering, name: &str) -> Expr {
    cx.shared_global(format!(".gomp_critical_user_{name}.var"), Type::U64.array(4), Linkage::Common)
}

/// Calls a function of libomp that begins with a location and the caller's number.
pub fn kmp<const REST: usize, const ALL: usize>(
    cx: &mut Lowering,
    function: rt::Function<ALL>,
    span: Span,
    rest: [Expr; REST],
) -> Expr {
    let arguments = Caller::new(cx, span).with(rest);
    cx.module.call_runtime(function, arguments)
}
