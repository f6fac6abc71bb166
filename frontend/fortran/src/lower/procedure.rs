//! Defines the functions of subprograms. Each `entry` is a function of its own, which holds the whole
//! subprogram again and jumps to its place there.

use std::sync::Arc;

use hir::{Block, Expr, FunctionId, Linkage, Module, Stmt, StmtKind, VarId, rt};
use rustc_hash::FxHashSet;

use super::context::{Frame, Lowering};
use super::convention::{Returning, by_value, has_extra_word, returning};
use super::object::calls_program;
use super::{capture, checks, functions, layout, returns, statement, storage};
use crate::effects::Journal;
use crate::lower::object::Sure;
use crate::tree::{Attributes, Ident, Origin, Subprogram, Symbol, SymbolId};

pub fn define_subprogram(cx: &mut Lowering, unit: &Subprogram) -> Vec<FunctionId> {
    if unit.entries.is_empty() {
        let function = main_program(cx, unit);
        return vec![define(cx, unit, function, None, None)];
    }
    unit.entries
        .iter()
        .map(|&(procedure, label)| {
            let function = functions::function_of(cx, procedure);
            define(cx, unit, function, Some(procedure), label)
        })
        .collect()
}

fn define(
    cx: &mut Lowering,
    unit: &Subprogram,
    function: FunctionId,
    procedure: Option<SymbolId>,
    start: Option<u32>,
) -> FunctionId {
    let Ident { name, span } = cx.program()[unit.scope].name.clone().sure();
    if cx.module[function].body.replace(Vec::new()).is_some() {
        cx.error(span, format!("`{name}` is defined twice"));
        return function;
    }
    let outer = std::mem::replace(&mut cx.frame, Frame { procedure, ..Frame::default() });
    cx.span = span;
    if start.is_some() {
        unit.contained
            .iter()
            .flat_map(|it| &it.entries)
            .for_each(|it| _ = cx.made.internals.remove(&it.0));
    }
    let (mut body, (mut rest, internals)) = storage::with_variables(cx, unit.scope, |cx| {
        let rest = cx.block(|cx| {
            start.iter().for_each(|&it| statement::jump_if(cx, Expr::bool(true), it));
            statement::statements(cx, &unit.body);
            statement::return_statement(cx, None)
        });
        (rest, Vec::from_iter(unit.contained.iter().flat_map(|it| define_subprogram(cx, it))))
    });
    if cx.program()[unit.scope].owns_environment {
        cx.module[function].attributes |= hir::Attributes::OWNS_ENVIRONMENT;
        if procedure.is_some() {
            body.splice(0..0, own_environment(&mut cx.module));
        }
    }
    returns::end_regions_first(&mut cx.module, &mut rest);
    if let Some(own) = storage::own_procedure(cx) {
        cx.span = span;
        body.splice(0..0, cx.block(|cx| checks::no_recursion(cx, &own, &name)));
    }
    if body.iter().any(|it| matches!(it.kind, StmtKind::Defer(_)))
        && storage::own_procedure(cx).is_none_or(|it| it.alternate_returns == 0)
    {
        returns::share_return(&mut cx.module, &mut body, &mut rest);
    }
    let ((parameters, result), count) = (self::parameters(cx), rest.len());
    body.splice(0..0, absent_parameters(cx, &parameters));
    body.extend(rest);
    set_definition(cx, function, parameters, result, body);
    cx.module[function].span = span;
    note_storage_moves(cx, unit, function);
    if storage::own_procedure(cx).is_none_or(|it| it.origin != Origin::Internal) {
        capture::close_functions(cx, function, count, &internals);
    }
    cx.frame = outer;
    function
}

/// The function's parameters, and the type that it returns.
fn parameters(cx: &mut Lowering) -> (Vec<VarId>, hir::Type) {
    let (mut addresses, mut lengths) = (Vec::new(), Vec::new());
    let Some(procedure) = storage::own_procedure(cx) else { return (addresses, hir::Type::Void) };
    let mut returned =
        if procedure.alternate_returns > 0 { hir::Type::I32 } else { hir::Type::Void };
    if let Some(result) = procedure.result {
        let layout = layout::fixed_layout(cx, result);
        match returning(cx.program(), &procedure, result) {
            Returning::Value => returned = by_value(&procedure, &layout).sure(),
            how => {
                addresses.push(cx.parameter(result, false, hir::Type::byte_pointer()));
                addresses.extend(
                    (how == Returning::Buffer && layout.ty.is_text())
                        .then(|| cx.parameter(result, true, hir::Type::I64)),
                );
            }
        }
    }
    for &dummy in procedure.dummies() {
        addresses.push(cx.parameter(dummy, false, hir::Type::byte_pointer()));
        lengths.extend(
            has_extra_word(&procedure, &layout::fixed_layout(cx, dummy))
                .then(|| cx.parameter(dummy, true, hir::Type::I64)),
        );
    }
    ([addresses, lengths].concat(), returned)
}

/// Declares, as zero, what would bring the arguments of other entries.
fn absent_parameters(cx: &Lowering, present: &[VarId]) -> Block {
    let present = FxHashSet::from_iter(present);
    let zeroed = |&it: &VarId| {
        [Stmt::declare(it), cx.module.place(it).assign(Expr::zero(cx.module[it].ty.clone()))]
    };
    cx.frame.parameters.values().filter(|it| !present.contains(it)).flat_map(zeroed).collect()
}

pub fn set_definition(
    cx: &mut Lowering,
    function: FunctionId,
    parameters: Vec<VarId>,
    result: hir::Type,
    body: hir::Block,
) {
    // Another thread may change an argument while this one waits, here or in a callee.
    let is_call = |expr: &Expr| calls_program(&cx.module, expr);
    if hir::visit::any_stmt(&body, |stmt| matches!(stmt.kind, StmtKind::Construct(..)))
        || cx.front.options.openmp && hir::visit::any_expr(&body, is_call)
    {
        parameters.iter().for_each(|&parameter| cx.module[parameter].is_restrict = false);
    }
    let types = parameters.iter().map(|&parameter| cx.module[parameter].ty.clone()).collect();
    let function = &mut cx.module[function];
    function.signature = Arc::new(hir::Signature { parameters: types, result, is_variadic: false });
    (function.parameters, function.body) = (parameters, Some(body));
}

/// Tells the loops that `-stdpar` offloads what a pure procedure may do that no kernel can.
fn note_storage_moves(cx: &mut Lowering, unit: &Subprogram, function: FunctionId) {
    let program = &cx.front.program;
    let Some(procedure) =
        storage::own_procedure(cx).filter(|it| cx.front.options.stdpar && it.is(Attributes::PURE))
    else {
        return;
    };
    let journal = Journal::of(program, unit.scope, None, &unit.body);
    let is_argument = |it: &Symbol| it.has(Attributes::DUMMY) && !it.has(Attributes::VALUE);
    let is_reset = |it: &Symbol| {
        it.attributes & (Attributes::INTENT | Attributes::POINTER) == Attributes::OUT
            && (it.has(Attributes::ALLOCATABLE)
                || it.as_object().is_some_and(|it| program.has_holders(it.ty)))
    };
    let moves = journal.entries.iter().any(|it| {
        it.moves_storage() && (it.is_indirect || is_argument(&program[it.part.variable]))
    }) || procedure.dummies().iter().any(|&it| is_reset(&program[it]));
    let attributes = &mut cx.module[function].attributes;
    attributes.set(hir::Attributes::MOVES_STORAGE, moves);
    attributes.set(
        hir::Attributes::CALLS_POINTERS,
        journal.calls.iter().any(|it| program[it.0].has(Attributes::POINTER)),
    );
}

/// `FE_ALL_EXCEPT`.
const ALL_FLAGS: i32 = 0x3d;

const ENVIRONMENT_WORDS: u64 = 8;

/// Gives a procedure an environment of its own. It starts with quiet flags, and leaves its caller's
/// modes and flags as they were, apart from the flags that it has raised.
fn own_environment(module: &mut Module) -> Block {
    let (mut enter, mut leave) = (Block::new(), Block::new());
    let saved = module.declare(&mut enter, hir::Type::I32.array(ENVIRONMENT_WORDS));
    let (saved, all) = (module.address(saved), Expr::i32(ALL_FLAGS));
    let call = |module: &mut Module, function, argument: &Expr| {
        module.call_runtime(function, [argument.clone()])
    };
    let raised = call(module, rt::fetestexcept, &all);
    let raised = module.keep(&mut leave, raised);
    leave.extend(
        [call(module, rt::fesetenv, &saved), call(module, rt::fesetexcept, &raised)]
            .map(Expr::eval),
    );
    enter.extend(
        [call(module, rt::fegetenv, &saved), call(module, rt::feclearexcept, &all)].map(Expr::eval),
    );
    enter.push(StmtKind::Defer(leave).into());
    enter
}

/// Defines `main`, and returns the function that it calls.
fn main_program(cx: &mut Lowering, unit: &Subprogram) -> FunctionId {
    let Ident { name, span } = cx.program()[unit.scope].name.clone().sure();
    let program = cx.module.define_function(
        hir::Symbol::new(&*name, Linkage::Internal),
        Vec::new(),
        hir::Type::Void,
        Vec::new(),
        span,
    );
    cx.module[program].body = None;
    if &*name == "main" {
        cx.module[program].symbol.name = "MAIN__".into();
    }
    let parameters = [hir::Type::I32, hir::Type::byte_pointer(), hir::Type::byte_pointer()]
        .map(|ty| cx.module.temporary(ty));
    let [count, arguments, environment] = parameters.map(|parameter| cx.module.load(parameter));
    let (_, body) = cx.gather(|cx| {
        super::io::program_start(cx, count, arguments, environment);
        cx.emit(cx.module.call(program, []).eval());
        super::io::program_end(cx);
        cx.emit(StmtKind::Return(Some(Expr::i32(0))));
    });
    let main = cx.module.define_function(
        hir::Symbol::new("main", Linkage::External),
        parameters.into(),
        hir::Type::I32,
        body,
        source::Span::NONE,
    );
    cx.made.functions.insert("main".into(), main);
    program
}
