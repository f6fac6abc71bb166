//! `dot_product` and `matmul`.

use hir::{BinaryOp, Expr};

use super::Call;
use super::numeric::conjugated;
use crate::Result;
use crate::lower::{Lowering, Type, Value};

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
    let (shape, split) = ([rows, columns].concat(), rows.len());
    // An element at a time needs no memory, which suits kernels; but it reads along the rows of `a`.
    if split == 0 || this.is_offloaded {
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
    let (a, result) = (this.in_memory(a.clone())?, this.temporary(ty, None, shape));
    this.each(columns, |this, column| {
        let update = |this: &mut Lowering, term: Option<(&[Expr], Expr)>| {
            this.each(rows, |this, row| {
                let target = this.element(&result, &[row, column].concat())?;
                let value = match term {
                    Some((k, factor)) => with_product(
                        this.scalar(&target),
                        number_at(this, &a, &[row, k].concat())?,
                        factor,
                        ty,
                    ),
                    None => Expr::zero(ty.scalar()),
                };
                this.copy_bytes(&target, &Value::of(ty, value))
            })
        };
        update(this, None)?;
        this.each(&[inner], |this, k| {
            let factor = number_at(this, &b, &[k, column].concat())?;
            let factor = this.keep(factor);
            update(this, Some((k, factor)))
        })
    })?;
    Ok(result)
}
