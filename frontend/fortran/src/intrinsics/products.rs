//! `dot_product` and `matmul`.

use hir::{BinaryOp, Expr};

use super::Call;
use super::numeric::conjugated;
use crate::Result;
use crate::lower::{Lowering, Type, Value};

/// A tile of the first matrix stays in the cache while every column of the result uses it.
const TILE_ROWS: i64 = 256;
const TILE_TERMS: i64 = 128;
/// The factors of a group, and its operands, fit in sixteen vector registers.
const GROUP_TERMS: i64 = 4;
const GROUP_COLUMNS: i64 = 2;

/// The type of the product of the arguments' elements.
fn product_type(this: &mut Lowering, call: &Call) -> Result<Type> {
    let (a, b) = (call[0].ty, call[1].ty);
    this.require(a.is_logical() == b.is_logical(), call, "two numeric arrays or two logical ones")?;
    let kinds =
        [a, b].into_iter().filter(|ty| !ty.is_integer() || (a.is_integer() && b.is_integer()));
    let kind = kinds.filter_map(Type::kind).max().unwrap_or(4);
    Ok(match (a, b) {
        (Type::Logical(_), _) => Type::Logical(kind),
        (Type::Complex(_), _) | (_, Type::Complex(_)) => Type::Complex(kind),
        (Type::Real(_), _) | (_, Type::Real(_)) => Type::Real(kind),
        _ => Type::Integer(kind),
    })
}

fn with_product(total: Expr, a: Expr, b: Expr, ty: Type) -> Expr {
    let (add, multiply) = if ty.is_logical() {
        (BinaryOp::Or, BinaryOp::And)
    } else {
        (BinaryOp::Add, BinaryOp::Multiply)
    };
    total.binary(add, a.convert(ty.scalar()).binary(multiply, b.convert(ty.scalar())))
}

fn number_at(this: &mut Lowering, array: &Value, indices: &[Expr]) -> Result<Expr> {
    this.element(array, indices).map(|element| this.scalar(&element))
}

fn sum_of_products(
    this: &mut Lowering,
    ty: Type,
    count: Expr,
    factors: impl FnOnce(&mut Lowering, &Expr) -> Result<[Expr; 2]>,
) -> Result<Value> {
    let total = this.define(Expr::zero(ty.scalar()));
    this.each(&[count], |this, index| {
        let [a, b] = factors(this, &index[0])?;
        this.set(&total, with_product(total.clone().load(), a, b, ty));
        Ok(())
    })?;
    Ok(Value::of(ty, total.load()))
}

pub fn dot(this: &mut Lowering, call: &Call) -> Result<Value> {
    let ty = product_type(this, call)?;
    let shape =
        this.common_shape(&[call[0].clone(), call[1].clone()], call.span)?.unwrap_or_default();
    sum_of_products(this, ty, shape[0].clone(), |this, index| {
        let index = std::slice::from_ref(index);
        Ok([conjugated(number_at(this, &call[0], index)?), number_at(this, &call[1], index)?])
    })
}

pub fn matrices(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (ty, a, b) = (product_type(this, call)?, call[0].clone(), call[1].clone());
    this.require(
        matches!((a.rank(), b.rank()), (1, 2) | (2, 1 | 2)),
        call,
        "two matrices, or a matrix and a vector",
    )?;
    let (inner, rows, columns) = (b.shape[0].clone(), &a.shape[..a.rank() - 1], &b.shape[1..]);
    let fits = inner.as_int().zip(a.shape[a.rank() - 1].as_int()).is_none_or(|(m, n)| m == n);
    this.require(fits, call, "as many columns in its first argument as rows in its second")?;
    this.check(
        inner.clone().equals(a.shape[a.rank() - 1].clone()),
        "the columns and the rows of `matmul` differ in number",
    );
    let (shape, split) = ([rows, columns].concat(), rows.len());
    // An element at a time needs no memory, which suits kernels; but it reads along the rows of `a`.
    if split == 0 || this.is_offloaded() {
        return Ok(Value::lazy(ty, None, shape, &[&call[0], &call[1]], move |this, indices| {
            let (row, column) = indices.split_at(split);
            sum_of_products(this, ty, inner.clone(), |this, k| {
                let k = std::slice::from_ref(k);
                Ok([
                    number_at(this, &a, &[row, k].concat())?,
                    number_at(this, &b, &[k, column].concat())?,
                ])
            })
        }));
    }
    let (a, b, result) =
        (this.in_memory(a.clone())?, this.in_memory(b.clone())?, this.temporary(ty, None, shape));
    this.copy_bytes(&result, &Value::of(ty, Expr::zero(ty.scalar())))?;
    let (product, is_small) = (
        Product { a, b, result },
        inner.as_int().is_some_and(|inner| inner <= (2 * GROUP_TERMS).into()),
    );
    let (group, whole) =
        (if is_small { 1 } else { GROUP_TERMS }, |count: &Expr| (Expr::i64(0), count.clone()));
    let columns = columns.first().map_or(whole(&Expr::i64(1)), whole);
    in_tiles(this, &inner, TILE_TERMS, |this, terms| {
        in_tiles(this, &rows[0], TILE_ROWS, |this, rows| {
            in_groups(
                this,
                &columns,
                if product.b.rank() == 1 { 1 } else { group.min(GROUP_COLUMNS) },
                &|this, columns| {
                    in_groups(this, &terms, group, &|this, terms| {
                        product.add(this, &rows, terms, columns)
                    })
                },
            )
        })
    })?;
    Ok(product.result)
}

/// A start, and a count.
type Range = (Expr, Expr);

fn in_tiles(
    this: &mut Lowering,
    count: &Expr,
    size: i64,
    body: impl FnOnce(&mut Lowering, Range) -> Result<()>,
) -> Result<()> {
    if count.as_int().is_some_and(|count| count <= size.into()) {
        return body(this, (Expr::i64(0), count.clone()));
    }
    this.each(&[(count.clone() + (size - 1)) / size], |this, tile| {
        let start = this.keep(tile[0].clone() * size);
        let length = this.keep((count.clone() - start.clone()).min(Expr::i64(size)));
        body(this, (start, length))
    })
}

/// Visits a range `size` indices at a time, and what is left over one by one.
fn in_groups(
    this: &mut Lowering,
    (start, count): &Range,
    size: i64,
    body: &dyn Fn(&mut Lowering, &[Expr]) -> Result<()>,
) -> Result<()> {
    let groups = this.keep(count.clone() / size);
    this.each(std::slice::from_ref(&groups), |this, group| {
        body(
            this,
            &Vec::from_iter((0..size).map(|at| start.clone() + group[0].clone() * size + at)),
        )
    })?;
    let done = groups * size;
    if size == 1 {
        return Ok(());
    }
    this.each(&[count.clone() - done.clone()], |this, at| {
        body(this, &[start.clone() + done + at[0].clone()])
    })
}

struct Product {
    a: Value,
    b: Value,
    result: Value,
}

impl Product {
    /// Adds some terms to some columns of the result, with their factors from `b` in registers.
    fn add(
        &self,
        this: &mut Lowering,
        (start, count): &Range,
        terms: &[Expr],
        columns: &[Expr],
    ) -> Result<()> {
        let at =
            |row: &Expr, column: &Expr| [row.clone(), column.clone()][..self.b.rank()].to_vec();
        let kept = |this: &mut Lowering, array, indices: &[Expr]| {
            number_at(this, array, indices).map(|number| this.keep(number))
        };
        let mut factors = Vec::new();
        for column in columns {
            factors.push(
                terms
                    .iter()
                    .map(|term| kept(this, &self.b, &at(term, column)))
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        this.each(std::slice::from_ref(count), |this, index| {
            let (row, ty) = (start.clone() + index[0].clone(), self.result.ty);
            let own: Vec<_> = terms
                .iter()
                .map(|term| kept(this, &self.a, &[row.clone(), term.clone()]))
                .collect::<Result<_>>()?;
            std::iter::zip(columns, factors).try_for_each(|(column, factors)| {
                let target = this.element(&self.result, &at(&row, column))?;
                let sum = std::iter::zip(&own, factors)
                    .fold(this.scalar(&target), |sum, (a, b)| with_product(sum, a.clone(), b, ty));
                this.copy_bytes(&target, &Value::of(ty, sum))
            })
        })?;
        this.mark_independent();
        Ok(())
    }
}
