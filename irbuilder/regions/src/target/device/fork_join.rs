//! The fork-join kernel of a GPU: a main thread runs the body, and wakes the others for each parallel
//! region, even one in a function of another file.
//!
//! ```text
//! kernel(fork_join) @k() {  =>  kernel(fork_join) @k() {
//!   let x                         if @__ferry_serve() {
//!   @f(&x)                          bind x at @__ferry_share(4, 4)
//! }                                 @f(&x)
//!                                   @__ferry_unshare(&x); @__ferry_dismiss()
//!                               } }
//! ```
//!
//! No other thread can reach the main thread's stack, so the variables that it may share move off it.
//!
//! Whether a function leads to a parallel region is known only at the link, and whether the main
//! thread called it only at run time. So its variables are made both ways, and one way folds away.

use abi::image::Shape;
use hir::visit::VisitorMut;
use hir::*;
use rustc_hash::FxHashSet;

use super::parameters::redeclare_parameters;
use super::runtime::DeviceRuntime;
use crate::common::context::{Context, Target};
use crate::common::loops::number;
use crate::common::rewrite;
use crate::target::lowering::Lowering;

pub fn run(cx: &mut Context, target: &Target) {
    if !target.is_gpu() {
        return;
    }
    Lowering::each_function(cx, target, &DeviceRuntime, |cx, body| {
        let Function { kernel, attributes, .. } = cx.module[cx.function];
        if kernel.is_some_and(|it| it.shape == Shape::ForkJoin) {
            let main =
                vec![Stmt::block(share_variables(cx, body)), cx.invoke(rt::__ferry_dismiss, [])];
            vec![Stmt::when(cx.test(rt::__ferry_serve, []), main)]
        } else if attributes.contains(Attributes::MAY_FORK) {
            share_variables(cx, body)
        } else {
            body
        }
    });
}

fn share_variables(cx: &mut Lowering, body: Block) -> Block {
    let addressed = rewrite::addressed(&body);
    let is_alloca = |it: &Expr| matches!(it.kind, ExprKind::Intrinsic(Intrinsic::Alloca, _));
    let has_alloca = visit::any_expr(&body, is_alloca);
    if addressed.is_empty() && !has_alloca {
        return body;
    }
    let mut body = redeclare_parameters(cx, body, |it| addressed.contains(&it));
    let mut top = Block::new();
    // Only the main thread runs a kernel's own body.
    let mut is_shared = Expr::bool(true);
    if cx.module[cx.function].kernel.is_none() {
        is_shared = cx.test(rt::__ferry_caller_forks, []).and(cx.test(rt::__ferry_is_main, []));
        is_shared = cx.module.keep(&mut top, is_shared);
    }
    if has_alloca {
        let reason = cx.module.string(b"`alloca` in a function that leads to a parallel region");
        top.push(Stmt::when(is_shared.clone(), vec![cx.invoke(rt::__ferry_unavailable, [reason])]));
    }
    let seen = cx.module[cx.function].parameters.iter().copied().collect();
    let mut mover = Mover { cx, addressed, is_shared, seen, top };
    mover.block(&mut body);
    [mover.top, body].concat()
}

struct Mover<'a, 'b> {
    cx: &'a mut Lowering<'b>,
    addressed: FxHashSet<VarId>,
    is_shared: Expr,
    seen: FxHashSet<VarId>,
    /// A jump may pass over a declaration but not over an allocation, so those go here.
    top: Block,
}

impl Mover<'_, '_> {
    fn allocation(&mut self, variable: VarId) -> Block {
        let (cx, mut block) = (&mut *self.cx, Block::new());
        let Variable { ty, align, .. } = cx.module[variable].clone();
        let arguments = [
            cx.module.size(&ty).convert(Type::U64),
            number(align.unwrap_or(cx.module.align_of(&ty)).into()),
        ];
        let mut memory = cx.module.call_runtime(rt::__ferry_share, arguments);
        if self.is_shared.as_int().is_none() {
            let own = cx.module.declare(&mut block, ty);
            cx.module[own].align = align;
            let own = cx.module.address(own).convert(Type::byte_pointer());
            memory = self.is_shared.clone().select(memory, own);
        }
        let memory = cx.module.keep(&mut block, memory);
        let release = Stmt::when(
            self.is_shared.clone(),
            vec![cx.invoke(rt::__ferry_unshare, [memory.clone()])],
        );
        block.extend([StmtKind::Defer(vec![release]).into(), Stmt::bind(variable, memory)]);
        block
    }

    fn statements(&mut self, block: &mut Block) {
        for mut stmt in std::mem::take(block) {
            match stmt.kind {
                StmtKind::Let(variable) if self.addressed.contains(&variable) => {
                    let module = &self.cx.module;
                    let hides_another =
                        !self.seen.insert(variable) || module[variable].global.is_some();
                    let stays =
                        hides_another || module[variable].ty.length_variables().next().is_some();
                    let allocation = self.allocation(variable);
                    let destination = if stays { &mut *block } else { &mut self.top };
                    destination.extend(allocation);
                    continue;
                }
                StmtKind::Bind(variable, _) => _ = self.seen.insert(variable),
                _ => {}
            }
            self.stmt(&mut stmt);
            block.push(stmt);
        }
    }
}

impl VisitorMut for Mover<'_, '_> {
    fn block(&mut self, block: &mut Block) {
        visit::with_stack(|| self.statements(block));
    }

    fn expr(&mut self, expr: &mut Expr) {
        match &mut expr.kind {
            ExprKind::Sequence(stmts, value) => {
                self.block(stmts);
                self.expr(value);
            }
            _ => self.walk_expr(expr),
        }
    }
}
