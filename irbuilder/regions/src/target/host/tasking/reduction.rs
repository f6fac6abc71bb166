//! Task groups, and the reductions that their tasks take part in.
//!
//! libomp keeps one copy of each item for each thread, and calls back to fill and combine them. The
//! callbacks get no length, so a copy begins with a header that holds it, and where the copy goes.

use directives::ReductionKind;
use hir::*;
use source::Span;

use crate::common::bytes::copy_bytes;
use crate::common::items::extent;
use crate::target::host::caller::{Caller, kmp};
use crate::target::lowering::outline::helper;
use crate::target::lowering::privates::copy_reduced;
use crate::target::lowering::{Lowering, Partial};

/// Keeps the data after it as aligned as libomp makes a copy.
const HEADER_BYTES: i64 = 64;

/// The words of libomp's `kmp_taskred_input_t`.
const INPUT_WORDS: usize = 7;

fn is_participant(reduction: &Reduction) -> bool {
    reduction.kind == ReductionKind::Participant
}

fn has_tasks(partial: &Partial) -> bool {
    partial.kind == ReductionKind::Tasks
}

/// Takes the reductions that a construct's group gathers, and locates their originals at the
/// end of `block`.
pub fn reduced_items(
    cx: &mut Lowering,
    block: &mut Block,
    construct: &mut Construct,
) -> Vec<Partial> {
    construct.take(|kind| matches!(kind, ClauseKind::Allocate { .. }).then_some(()));
    let reductions = construct.take(|kind| match kind {
        ClauseKind::Reduction(reduction) if !is_participant(reduction) => Some(reduction.clone()),
        _ => None,
    });
    let mut items = Vec::new();
    for Reduction { item, operator, kind, .. } in reductions {
        let located = extent(cx.module, &item).and_then(|(first, count)| {
            Some((cx.recipes.get(cx.module, &operator, &first.ty)?, first, count))
        });
        let Some((recipe, first, count)) = located else {
            cx.diagnostics.unsupported(item.span, format_args!("a reduction of `{}`", item.text));
            continue;
        };
        let element = first.ty.clone();
        let [original, count] = [first.address(), count].map(|value| cx.module.keep(block, value));
        items.push(Partial {
            copy: original.clone(),
            original,
            element,
            count,
            spacing: None,
            recipe,
            kind,
            workspace: None,
            span: item.span,
        });
    }
    items
}

/// Opens a group whose tasks may reduce into the `copy` of each of `items`.
/// A task may also name an item's original, if that is another object.
pub fn begin_taskgroup(cx: &mut Lowering, items: &[Partial], span: Span) -> Stmt {
    let mut block = vec![kmp(cx, rt::__kmpc_taskgroup, span, []).eval()];
    if items.is_empty() {
        return Stmt::block(block);
    }
    let mut words = Vec::new();
    for item in items {
        let source = vec![item.original.clone(), item.count.clone(), item.copy.clone()];
        let source = array_of_words(cx, &mut block, source);
        let bytes = item.bytes(cx.module) + HEADER_BYTES;
        let [initialize, combine] = [initializer(cx, item), combiner(cx, item)];
        let (finalize, no_flags) = (finalizer(cx, item), Expr::i64(0));
        let rest: [Expr; INPUT_WORDS - 1] =
            [source, bytes, initialize, finalize, combine, no_flags];
        let names = if hir::same(&item.copy, &item.original) { 1 } else { 2 };
        for name in [&item.copy, &item.original].into_iter().take(names) {
            words.push(name.clone());
            words.extend(rest.clone());
        }
    }
    let count = Expr::int((words.len() / INPUT_WORDS) as u64, Type::I32);
    let inputs = array_of_words(cx, &mut block, words);
    let arguments = [Caller::new(cx, span).thread, count, inputs];
    block.push(cx.module.call_runtime(rt::__kmpc_taskred_init, arguments).eval());
    Stmt::block(block)
}

pub fn end_taskgroup(cx: &mut Lowering, span: Span) -> Stmt {
    kmp(cx, rt::__kmpc_end_taskgroup, span, []).eval()
}

/// For `reduction(task, ...)`, each thread opens a group that gathers its tasks' shares in its own copy.
pub fn open_task_reductions(cx: &mut Lowering, partials: &[Partial], span: Span) -> Option<Stmt> {
    let items: Vec<Partial> = partials.iter().filter(|it| has_tasks(it)).cloned().collect();
    (!items.is_empty()).then(|| begin_taskgroup(cx, &items, span))
}

pub fn close_task_reductions(cx: &mut Lowering, partials: &[Partial], span: Span) -> Option<Stmt> {
    partials.iter().any(has_tasks).then(|| end_taskgroup(cx, span))
}

fn array_of_words(cx: &mut Lowering, block: &mut Block, words: Vec<Expr>) -> Expr {
    let array = cx.module.declare(block, Type::I64.array(words.len() as u64));
    for (position, word) in (0..).zip(words) {
        block.push(
            cx.module.place(array).index(Expr::i64(position)).assign(word.convert(Type::I64)),
        );
    }
    cx.module.address(array)
}

/// A function of addresses.
fn callback<const N: usize>(
    cx: &mut Lowering,
    role: &str,
    body: impl FnOnce(&mut Module, [Expr; N]) -> Block,
) -> Expr {
    let parameters = [(); N].map(|()| cx.module.temporary(Type::byte_pointer()));
    let addresses = parameters.map(|parameter| cx.module.load(parameter));
    let body = body(cx.module, addresses);
    let function = helper(cx, role, parameters.into(), Type::Void, body, Span::NONE);
    cx.module.function_pointer(function)
}

/// Takes a thread's copy, and three words: the original's address, its length, and
/// where the copy goes.
fn initializer(cx: &mut Lowering, item: &Partial) -> Expr {
    callback(cx, "initialize", |module, [copy, source]| {
        let original = source.clone().deref_as(Type::byte_pointer()).load();
        let noted = copy_bytes(copy.clone(), source.offset_bytes(Expr::i64(8)), Expr::i64(16));
        vec![noted, with_header(item, original, copy).reset(module)]
    })
}

fn combiner(cx: &mut Lowering, item: &Partial) -> Expr {
    callback(cx, "combine", |module, [_, copy]| {
        let total = copy.clone().offset_bytes(Expr::i64(8)).deref_as(Type::byte_pointer()).load();
        vec![with_header(item, total, copy).merge(module)]
    })
}

fn finalizer(cx: &mut Lowering, item: &Partial) -> Expr {
    if !item.is_pinned(cx.module) {
        return Expr::null();
    }
    callback(cx, "finalize", |module, [copy]| {
        let item = with_header(item, Expr::null(), copy);
        item.objects(&item.copy).destroy(module)
    })
}

/// Takes a task's `in_reduction` clauses, and makes each item stand for its thread's copy until
/// the end of `block`.
pub fn take_part(cx: &mut Lowering, block: &mut Block, construct: &mut Construct) {
    let reductions = construct.take(|kind| match kind {
        ClauseKind::Reduction(reduction) if is_participant(reduction) => Some(reduction.clone()),
        _ => None,
    });
    let mut copies = Block::new();
    for reduction in reductions {
        let item = &reduction.item;
        let redirected = extent(cx.module, item).and_then(|(first, _)| {
            let room = thread_copy(cx, block, first.address(), item.span);
            copy_reduced(cx, &reduction, Some(room), &Default::default(), [block, &mut copies])
        });
        if redirected.is_none() {
            cx.diagnostics.unsupported(item.span, format_args!("a reduction of `{}`", item.text));
        }
    }
    block.extend(copies);
}

fn thread_copy(cx: &mut Lowering, block: &mut Block, item: Expr, span: Span) -> Expr {
    let item = cx.module.keep(block, item.convert(Type::byte_pointer()));
    let arguments = [Caller::new(cx, span).thread, Expr::null(), item.clone()];
    let found = cx.module.call_runtime(rt::__kmpc_task_reduction_get_th_data, arguments);
    let found = cx.module.keep(block, found);
    // A team of one thread has no copies, and gets the item back.
    let copy = found
        .clone()
        .equals(item.clone())
        .select(item, found.offset_bytes(Expr::i64(HEADER_BYTES)));
    cx.module.keep(block, copy)
}

/// `item`, with a copy that begins with its length.
fn with_header(item: &Partial, original: Expr, copy: Expr) -> Partial {
    let count = match item.count.as_int() {
        Some(_) => item.count.clone(),
        None => copy.clone().deref_as(Type::I64).load(),
    };
    Partial { original, copy: copy.offset_bytes(Expr::i64(HEADER_BYTES)), count, ..item.clone() }
}
