//! The walk over typed statements.

use std::iter::zip;

use hir::{Block, Comparison, Expr, Stmt, StmtKind};
use source::Span;

use super::buffered::Level;
use super::context::Lowering;
use super::convention::by_value;
use super::loops::take_limits;
use super::masked::chain;
use super::{
    allocate, array, assignment, buffered, expr, forall, layout, lifecycle, loops, masked,
    operators, storage, tables,
};
use crate::lower::object::Sure;
use crate::tree::StmtKind as Typed;
use crate::tree::{Association, Concurrent, Guard, each_statement};
use crate::{effects, tree};

pub fn statements(cx: &mut Lowering, stmts: &[tree::Stmt]) {
    for stmt in stmts {
        let first = cx.out.len();
        cx.span = stmt.span;
        if let Some(label) = stmt.label {
            let label = cx.label(label);
            cx.emit(StmtKind::Label(label));
        }
        cx.enclosed(|cx| loops::with_exits(cx, stmt, |cx| statement(cx, &stmt.kind)));
        cx.out[first..]
            .iter_mut()
            .filter(|it| it.span == Span::NONE)
            .for_each(|it| it.span = stmt.span);
    }
}

pub fn statement_block(cx: &mut Lowering, stmts: &[tree::Stmt]) -> Block {
    cx.block(|cx| statements(cx, stmts))
}

pub fn loop_body(cx: &mut Lowering, body: &[tree::Stmt]) {
    statements(cx, body);
    let next = cx.frame.constructs.last_mut().and_then(|it| it.next.take());
    cx.out.extend(next.map(|it| StmtKind::Label(it).into()));
}

/// Lets statements be lowered once more.
pub fn forget_labels(cx: &mut Lowering, stmts: &[tree::Stmt]) {
    each_statement(stmts, &mut |stmt| {
        stmt.label.iter().for_each(|it| _ = cx.frame.labels.remove(it))
    });
}

pub fn jump_if(cx: &mut Lowering, holds: Expr, label: u32) {
    let label = cx.label(label);
    cx.when(holds, |cx| cx.emit(StmtKind::Goto(label)))
}

fn statement(cx: &mut Lowering, kind: &Typed) {
    match kind {
        Typed::Continue => {}
        Typed::Assign(it) => assignment::assignment(cx, it),
        Typed::Point(pointer, remap, target) => {
            let value = expr::evaluate(cx, target);
            assignment::pointer_assignment(cx, pointer, remap, value)
        }
        Typed::Call(call) => _ = expr::reference(cx, call),
        Typed::Intrinsic(call) => _ = expr::intrinsic(cx, call, None),
        Typed::If(arms) => choice(cx, arms, |cx, test| {
            test.as_ref().map(|it| cx.contained(|cx| expr::condition(cx, it)))
        }),
        Typed::Select(selector, arms) => select_case(cx, selector, arms),
        Typed::SelectType(association, guards) => select_type(cx, association, guards),
        Typed::Do(control, body) => loops::do_loop(cx, control, |cx| loop_body(cx, body)),
        Typed::While(test, body) => {
            let holds = test
                .as_ref()
                .map_or(Expr::bool(true), |it| cx.contained(|cx| expr::condition(cx, it)));
            let body = cx.block(|cx| loop_body(cx, body));
            cx.emit(Stmt::repeat(holds, body, Vec::new()));
        }
        Typed::Concurrent(header, body) => (cx.hooks.concurrent)(cx, header, body),
        Typed::Forall(header, body) => forall::forall(cx, &[], header, body),
        Typed::Where(arms) => masked::where_construct(cx, arms, None),
        Typed::Block(scope, body) => {
            let (mut block, rest) =
                storage::with_variables(cx, *scope, |cx| statement_block(cx, body));
            block.extend(rest);
            cx.emit(Stmt::block(block));
        }
        Typed::Associate(names, body) => {
            for Association { name, selector } in names {
                let value = expr::evaluate(cx, selector);
                storage::alias(cx, *name, value);
            }
            statements(cx, body)
        }
        Typed::Exit(position) => loops::leave(cx, *position, true),
        Typed::Cycle(position) => loops::leave(cx, *position, false),
        Typed::Goto(label) => jump_if(cx, Expr::bool(true), *label),
        Typed::ComputedGoto(labels, chosen) => {
            let chosen = expr::integer(cx, chosen);
            (1..).zip(labels).for_each(|(number, label)| {
                jump_if(cx, chosen.clone().equals(Expr::i64(number)), *label)
            })
        }
        Typed::ArithmeticIf(number, labels) => {
            let number = expr::evaluate(cx, number).scalar();
            for (sign, label) in
                zip([Comparison::Less, Comparison::Equal, Comparison::Greater], labels)
            {
                jump_if(cx, number.clone().compare(sign, Expr::zero(number.ty.clone())), *label);
            }
        }
        Typed::Return(alternate) => return_statement(cx, alternate.as_ref()),
        Typed::Allocate(it) => allocate::allocate_statement(cx, it),
        Typed::Deallocate(it) => allocate::deallocate_statement(cx, it),
        Typed::Nullify(pointers) => {
            for pointer in pointers {
                let pointer = expr::evaluate(cx, pointer);
                lifecycle::initialize(cx, &pointer);
            }
        }
        Typed::Stop(verb, code, quiet) => {
            super::io::stop_statement(cx, verb, code.as_ref(), quiet.as_ref())
        }
        Typed::Io(io) => super::io::io_statement(cx, io),
        Typed::Directive(directive) => (cx.hooks.directive)(cx, directive),
    }
}

pub fn return_statement(cx: &mut Lowering, alternate: Option<&tree::Expr>) {
    let returned = storage::own_procedure(cx).and_then(|procedure| {
        if procedure.alternate_returns > 0 {
            return Some(
                alternate.map_or(Expr::i64(0), |it| expr::integer(cx, it)).convert(hir::Type::I32),
            );
        }
        let result = procedure.result?;
        let (ty, variable) = (
            by_value(&procedure, &layout::fixed_layout(cx, result))?,
            storage::variable_of(cx, result),
        );
        let place = cx.module.place(variable);
        Some(if ty == place.ty { place } else { place.address().deref_as(ty) }.load())
    });
    cx.emit(StmtKind::Return(returned));
}

/// Runs the first arm whose condition holds, or else the last if that has none.
fn choice<T>(
    cx: &mut Lowering,
    arms: &[(T, tree::Block)],
    test: impl Fn(&mut Lowering, &T) -> Option<Expr>,
) {
    let lowered =
        arms.iter().map(|(guard, body)| (test(cx, guard), statement_block(cx, body))).collect();
    cx.out.extend(chain(lowered));
}

fn select_case(cx: &mut Lowering, selector: &tree::Expr, arms: &[(Vec<tree::Case>, tree::Block)]) {
    let value = expr::evaluate(cx, selector);
    let value = array::pin(cx, value);
    let holds = |cx: &mut Lowering, comparison, end: &Option<tree::Expr>| {
        end.as_ref().map_or(Expr::bool(true), |it| {
            let end = expr::evaluate(cx, it);
            operators::compare(cx, comparison, value.clone(), end)
        })
    };
    choice(cx, arms, |cx, cases| {
        cases
            .iter()
            .map(|[low, high]| {
                if low == high {
                    holds(cx, Comparison::Equal, low)
                } else {
                    holds(cx, Comparison::GreaterEqual, low).and(holds(
                        cx,
                        Comparison::LessEqual,
                        high,
                    ))
                }
            })
            .reduce(Expr::or)
    })
}

fn select_type(cx: &mut Lowering, Association { name, selector }: &Association, guards: &[Guard]) {
    let value = expr::evaluate(cx, selector);
    let value = storage::alias(cx, *name, value);
    let own = value.dynamic().sure().table.clone();
    let arm = |Guard { ty, name, body }: &Guard| {
        let test = ty.map(|ty| {
            let wanted = tables::table(cx, ty);
            if cx.program()[*name].as_object().sure().is_polymorphic {
                tables::extends(cx, own.clone(), wanted)
            } else {
                tables::is_same_table(cx, own.clone(), wanted)
            }
        });
        (
            test,
            cx.block(|cx| {
                storage::alias(cx, *name, value.clone());
                statements(cx, body);
            }),
        )
    };
    let arms = guards.iter().map(arm).collect();
    cx.out.extend(chain(arms));
}

/// `do concurrent`, run in order. If its iterations may change its mask, they are listed first.
pub fn ordered_concurrent(cx: &mut Lowering, header: &Concurrent, body: &[tree::Stmt]) {
    if effects::changes_own_mask(cx.program(), header, body) {
        let listed = buffered::listed_iterations(cx, &[Level::Header(header, body)]);
        return buffered::under_levels(cx, &[listed], &mut |cx| iteration(cx, header, body));
    }
    let mut nest = concurrent_loops(cx, header, body);
    take_limits(&mut cx.module, &mut nest, header, &mut cx.out, |_| true);
    cx.out.extend(nest);
}

pub fn concurrent_loops(cx: &mut Lowering, header: &Concurrent, body: &[tree::Stmt]) -> Block {
    cx.block(|cx| loops::masked_nest(cx, header, body, |cx| iteration(cx, header, body)))
}

fn iteration(cx: &mut Lowering, header: &Concurrent, body: &[tree::Stmt]) {
    loops::declare_locals(cx, header);
    loop_body(cx, body)
}
