//! `allocate` and `deallocate`.

use hir::{Expr, Stmt, rt};

use super::around::Placement;
use super::context::{Helper, Lowering, Value};
use super::object::{has_data, table_word};
use super::{array, assign, checks, expr, layout, lifecycle, memory, mirrors, tables};
use crate::lower::object::Sure;
use crate::tree::{Allocation, Attributes, SymbolId};

/// Where a statement reports failure, if not by stopping the program.
struct Status {
    code: Option<Value>,
    message: Option<Value>,
}

/// Runs `rest` unless `fails` holds.
fn checked(
    cx: &mut Lowering,
    fails: Expr,
    reason: &str,
    status: &Status,
    rest: impl FnOnce(&mut Lowering),
) {
    let Some(code) = &status.code else {
        memory::fail_if(cx, fails, reason);
        return rest(cx);
    };
    let failure = cx.block(|cx| {
        assign::assign(cx, code, Value::of(code.ty, Expr::i32(1)));
        status
            .message
            .iter()
            .for_each(|message| assign::assign(cx, message, Value::text(reason.as_bytes())));
    });
    let rest = cx.block(rest);
    cx.emit(Stmt::branch(fails, failure, rest));
}

/// A size that overflows becomes one that no allocation can have.
fn checked_product(bytes: Expr, shape: &[Expr]) -> Expr {
    let as_real = |size: &Expr| size.clone().convert(hir::Type::F64);
    let estimate = shape.iter().fold(as_real(&bytes), |product, extent| product * as_real(extent));
    let exact = shape.iter().cloned().fold(bytes, |product, extent| product * extent);
    if exact.as_int().is_some() && shape.len() < 2 {
        exact
    } else {
        estimate.less_than(as_real(&Expr::i64(1 << 60))).select(exact, Expr::i64(i64::MAX))
    }
}

fn status(cx: &mut Lowering, statement: &Allocation) -> Status {
    let [code, message] = [&statement.status, &statement.message]
        .map(|it| it.as_ref().map(|it| expr::evaluate(cx, it)));
    code.iter().for_each(|code| assign::assign(cx, code, Value::of(code.ty, Expr::i32(0))));
    Status { code, message }
}

/// No allocator is taken to align its memory to more than a huge page.
const MOST_ALIGNMENT: i64 = 2 << 20;

/// Heap memory, or null. Any file may free an allocatable, and knows of no allocator. So one that a
/// directive names is only asked whether it has the memory, and how it would align that.
fn try_allocate(cx: &mut Lowering, object: Option<SymbolId>, bytes: Expr) -> Expr {
    let placements = &cx.directives.around.placements;
    let find = |object| placements.iter().find(|it| it.object == object).cloned();
    let Some(Placement { allocator, align, .. }) = find(object).or_else(|| find(None)) else {
        return memory::try_allocate(cx, bytes);
    };
    let (bytes, allocator) = (cx.keep(bytes.max(Expr::i64(1))), cx.keep(allocator));
    let least = Expr::i64(align.max(16).into());
    let sample = cx
        .module
        .call_runtime(rt::omp_aligned_alloc, [least.clone(), bytes.clone(), allocator.clone()]);
    let (sample, memory) = (cx.keep(sample), cx.define(Expr::null()));
    cx.when(!sample.clone().is_zero(), |cx| {
        let address = sample.clone().convert(hir::Type::I64);
        let lowest_bit = address.clone().binary(hir::BinaryOp::And, Expr::i64(0) - address);
        let align = cx.keep(lowest_bit.min(Expr::i64(MOST_ALIGNMENT)).max(least));
        let release = cx.module.call_runtime(rt::omp_free, [sample, allocator]);
        let bytes = (bytes + align.clone() - 1) / align.clone() * align.clone();
        let taken = cx.module.call_runtime(rt::aligned_alloc, [align, bytes]);
        cx.out.extend([release.eval(), memory.clone().assign(taken)]);
    });
    memory.load()
}

pub fn allocate_statement(cx: &mut Lowering, statement: &Allocation) {
    let status = self::status(cx, statement);
    // The source may be an inquiry about what is being allocated.
    let mut model = statement.model.as_ref().map(|it| {
        let model = expr::evaluate(cx, it);
        array::pin(cx, model)
    });
    if let Some((ty, length)) = &statement.ty {
        let length = length.as_ref().map(|it| expr::text_length(cx, *ty, it));
        model = Some(layout::packed_at(cx, Expr::null(), *ty, length, Vec::new()));
    }
    for (object, bounds) in &statement.objects {
        let target = expr::evaluate(cx, object);
        let mut shaped = model
            .clone()
            .filter(|_| bounds.is_empty())
            .unwrap_or_else(|| layout::packed_at(cx, Expr::null(), target.ty, None, Vec::new()));
        for (lower, upper) in bounds {
            let (lower, upper) = (
                lower.as_ref().map_or(Expr::i64(1), |it| expr::integer(cx, it)),
                expr::integer(cx, upper),
            );
            shaped.shape.push(cx.keep((upper - (lower.clone() - 1)).max(Expr::i64(0))));
            shaped.lowers.push(lower);
        }
        if let Some(model) =
            model.as_ref().filter(|_| target.ty.is_text() && !target.has_deferred_length())
        {
            checks::same_length(cx, model, target.text_length(), "this object and its source");
        }
        let declared =
            layout::packed_at(cx, Expr::null(), target.ty, target.length.clone(), Vec::new());
        let typed = model
            .as_ref()
            .filter(|_| target.dynamic().is_some() || target.has_deferred_length())
            .unwrap_or(&declared);
        let (name, holder) = (memory::written(cx, object.span), target.holder().sure());
        let is_taken =
            if target.has(Attributes::ALLOCATABLE) { has_data(holder) } else { Expr::bool(false) };
        checked(cx, is_taken, &format!("`{name}` is already allocated"), &status, |cx| {
            let bytes = cx.keep(layout::element_bytes(cx, typed));
            let total = checked_product(bytes.clone(), &shaped.shape);
            let memory = try_allocate(cx, object.as_symbol(), total);
            checked(
                cx,
                memory.clone().is_zero(),
                &format!("there is no memory for `{name}`"),
                &status,
                |cx| {
                    // The source is read before the descriptor changes, as it may lie behind this pointer.
                    fill(
                        cx,
                        &layout::as_type_of(cx, typed, memory.clone(), shaped.shape.clone()),
                        model.as_ref().filter(|_| statement.copies_model),
                    );
                    let table = target.dynamic().map(|_| {
                        let table = tables::table_of(cx, typed);
                        cx.keep(table)
                    });
                    array::adopt(cx, holder, memory, &shaped, bytes);
                    cx.out.extend(table.map(|it| table_word(holder).assign(it)));
                    mirrors::allocated_mirror(cx, holder);
                },
            )
        });
    }
}

fn fill(cx: &mut Lowering, fresh: &Value, source: Option<&Value>) {
    match source {
        Some(source) if fresh.ty.is_text() => assign::assign(cx, fresh, source.clone()),
        Some(source) => {
            array::common_shape(cx, &[fresh.clone(), source.clone()]);
            array::construct(cx, fresh, source)
        }
        None => array::apply(cx, Helper::Initialize, fresh),
    }
}

pub fn deallocate_statement(cx: &mut Lowering, statement: &Allocation) {
    let status = self::status(cx, statement);
    for (object, _) in &statement.objects {
        let target = expr::evaluate(cx, object);
        checked(
            cx,
            !has_data(target.holder().sure()),
            &format!("`{}` is not allocated", memory::written(cx, object.span)),
            &status,
            |cx| lifecycle::deallocate(cx, &target),
        );
    }
}
