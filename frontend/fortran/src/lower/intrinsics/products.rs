//! `dot_product` and `matmul`.

use hir::{BinaryOp, Expr};

use super::common;
use super::common::{Call, conjugated};
use crate::lower::context::{Lowering, Value};
use crate::lower::{array, memory};
use crate::tree::Type;

/// A tile of the first matrix stays in the cache while every column of the result uses it.
const TILE_ROWS: i64 = 256;

const TILE_TERMS: i64 = 128;

/// The factors of a group, and its operands, fit in sixteen vector registers.
const GROUP_TERMS: i64 = 4;

const GROUP_COLUMNS: i64 = 2;

fn with_product(total: Expr, a: Expr, b: Expr, ty: Type) -> Expr {
    let (add, multiply) = if ty.is_logical() {
        (BinaryOp::Or, BinaryOp::And)
    } else {
        (BinaryOp::Add, BinaryOp::Multiply)
    };
    total.binary(add, a.convert(ty.scalar()).binary(multiply, b.convert(ty.scalar())))
}

fn number_at(cx: &mut Lowering, array: &Value, indices: &[Expr]) -> Expr {
    array::element(cx, array, indices).into_scalar()
}

fn sum_of_products(
    cx: &mut Lowering,
    ty: Type,
    count: Expr,
    factors: impl FnOnce(&mut Lowering, &Expr) -> [Expr; 2],
) -> Value {
    let total = cx.define(Expr::zero(ty.scalar()));
    cx.each(&[count], |cx, index| {
        let [a, b] = factors(cx, &index[0]);
        common::set(cx, &total, with_product(total.clone().load(), a, b, ty));
    });
    Value::of(ty, total.load())
}

pub fn dot(cx: &mut Lowering, call: &Call) -> Value {
    let ty = call.ty;
    let shape = array::common_shape(cx, &[call[0].clone(), call[1].clone()]).unwrap_or_default();
    sum_of_products(cx, ty, shape[0].clone(), |cx, index| {
        let index = std::slice::from_ref(index);
        [conjugated(number_at(cx, &call[0], index)), number_at(cx, &call[1], index)]
    })
}

pub fn matrices(cx: &mut Lowering, call: &Call) -> Value {
    let (ty, a, b) = (call.ty, call[0].clone(), call[1].clone());

    let (inner, rows, columns) = (b.shape[0].clone(), &a.shape[..a.rank() - 1], &b.shape[1..]);

    memory::require(
        cx,
        inner.clone().equals(a.shape[a.rank() - 1].clone()),
        "the columns and the rows of `matmul` differ in number",
    );
    let (shape, split) = ([rows, columns].concat(), rows.len());
    // An element at a time needs no memory, which suits kernels; but it reads along the rows of `a`.
    if split == 0 || cx.is_offloaded() {
        return Value::lazy(ty, None, shape, move |cx, indices| {
            let (row, column) = indices.split_at(split);
            sum_of_products(cx, ty, inner.clone(), |cx, k| {
                let k = std::slice::from_ref(k);
                [number_at(cx, &a, &[row, k].concat()), number_at(cx, &b, &[k, column].concat())]
            })
        });
    }
    let (a, b, result) = (
        array::in_memory(cx, a.clone()),
        array::in_memory(cx, b.clone()),
        array::temporary(cx, ty, None, shape),
    );
    array::copy_bytes(cx, &result, &Value::of(ty, Expr::zero(ty.scalar())));
    let (product, is_small) = (
        Product { a, b, result },
        inner.as_int().is_some_and(|inner| inner <= (2 * GROUP_TERMS).into()),
    );
    let (group, whole) =
        (if is_small { 1 } else { GROUP_TERMS }, |count: &Expr| (Expr::i64(0), count.clone()));
    let columns = columns.first().map_or(whole(&Expr::i64(1)), whole);
    in_tiles(cx, &inner, TILE_TERMS, |cx, terms| {
        in_tiles(cx, &rows[0], TILE_ROWS, |cx, rows| {
            in_groups(
                cx,
                &columns,
                if product.b.rank() == 1 { 1 } else { group.min(GROUP_COLUMNS) },
                &|cx, columns| {
                    in_groups(cx, &terms, group, &|cx, terms| {
                        product.add(cx, &rows, terms, columns)
                    })
                },
            )
        })
    });
    product.result
}

/// A start, and a count.
type Range = (Expr, Expr);

fn in_tiles(cx: &mut Lowering, count: &Expr, size: i64, body: impl FnOnce(&mut Lowering, Range)) {
    if count.as_int().is_some_and(|count| count <= size.into()) {
        return body(cx, (Expr::i64(0), count.clone()));
    }
    cx.each(&[(count.clone() + (size - 1)) / size], |cx, tile| {
        let start = cx.keep(tile[0].clone() * size);
        let length = cx.keep((count.clone() - start.clone()).min(Expr::i64(size)));
        body(cx, (start, length))
    })
}

/// Visits a range `size` indices at a time, and what is left over one by one.
fn in_groups(
    cx: &mut Lowering,
    (start, count): &Range,
    size: i64,
    body: &dyn Fn(&mut Lowering, &[Expr]),
) {
    let groups = cx.keep(count.clone() / size);
    cx.each(std::slice::from_ref(&groups), |cx, group| {
        body(cx, &Vec::from_iter((0..size).map(|at| start.clone() + group[0].clone() * size + at)))
    });
    let done = groups * size;
    if size == 1 {
        return;
    }
    cx.each(&[count.clone() - done.clone()], |cx, at| {
        body(cx, &[start.clone() + done + at[0].clone()])
    })
}

struct Product {
    a: Value,
    b: Value,
    result: Value,
}

impl Product {
    /// Adds some terms to some columns of the result, with their factors from `b` in registers.
    fn add(&self, cx: &mut Lowering, (start, count): &Range, terms: &[Expr], columns: &[Expr]) {
        let at =
            |row: &Expr, column: &Expr| [row.clone(), column.clone()][..self.b.rank()].to_vec();
        let kept = |cx: &mut Lowering, array, indices: &[Expr]| {
            let number = number_at(cx, array, indices);
            cx.keep(number)
        };
        let mut factors = Vec::new();
        for column in columns {
            factors.push(
                terms.iter().map(|term| kept(cx, &self.b, &at(term, column))).collect::<Vec<_>>(),
            );
        }
        cx.each(std::slice::from_ref(count), |cx, index| {
            let (row, ty) = (start.clone() + index[0].clone(), self.result.ty);
            let own: Vec<_> =
                terms.iter().map(|term| kept(cx, &self.a, &[row.clone(), term.clone()])).collect();
            std::iter::zip(columns, factors).for_each(|(column, factors)| {
                let target = array::element(cx, &self.result, &at(&row, column));
                let sum = std::iter::zip(&own, factors)
                    .fold(target.scalar(), |sum, (a, b)| with_product(sum, a.clone(), b, ty));
                array::copy_bytes(cx, &target, &Value::of(ty, sum))
            })
        });
        cx.mark_independent();
    }
}
