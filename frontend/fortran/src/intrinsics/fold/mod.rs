//! Folds a computation on constants by running its `hir`, so that each intrinsic is written once
//! and means the same in a declaration as at run time.

mod library;
mod machine;

use hir::Expr;
use hir::constant::Evaluator;

use super::Call;
use super::table::Function;
use crate::Result;
use crate::lower::{Constant, Lowering, MOST_FOLDED_ELEMENTS, Type, Value};
use machine::Machine;

impl Lowering {
    pub(super) fn folding(&mut self, call: &Call, lower: Function) -> Result<Value> {
        self.folding_if(call.given().all(|value| value.as_constant().is_some()), |this| {
            lower(this, call)
        })
    }

    /// Makes a value. If its operands are constants and its code can be run now, it is a constant
    /// too, and emits nothing.
    pub fn folding_if(
        &mut self,
        is_constant: bool,
        make: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        if !is_constant {
            return make(self);
        }
        let (value, mut code) = self.gather(make);
        let value = match value? {
            records if matches!(records.ty, Type::Derived(_)) => self.folded(records),
            other => other,
        };
        if value.as_constant().is_some() {
            return Ok(value);
        }
        let length = code.len();
        let is_small = value.size().as_int().is_none_or(|count| count <= MOST_FOLDED_ELEMENTS);
        if value.ty.kind().is_some() && is_small {
            let (address, storing) = self.gather(|this| {
                this.contiguous(value.clone(), false).and_then(|it| this.address(&it))
            });
            code.extend(storing);
            if let Some(constant) = self.run_now(&code, &address?, &value) {
                return Ok(constant);
            }
        }
        code.truncate(length);
        code.into_iter().for_each(|stmt| self.emit(stmt));
        Ok(value)
    }

    /// Runs code that leaves a value's elements side by side at an address.
    fn run_now(&self, code: &[hir::Stmt], address: &Expr, value: &Value) -> Option<Value> {
        let mut machine = Machine::new(&self.module);
        machine.run(code)?;
        let mut number = |expr: &Expr| i64::try_from(machine.integer(expr)?).ok();
        let (start, count, bytes) =
            (number(address)?, number(&value.size())?, number(&self.element_bytes(value))?);
        let shape = value
            .shape
            .iter()
            .map(|extent| number(extent).map(Expr::i64))
            .collect::<Option<Vec<_>>>()?;
        let element = |position: i64| {
            let at = usize::try_from(start + position * bytes).ok()?;
            if value.ty == Type::Character {
                return Some(Constant::Text(machine.bytes(at, bytes as usize)?.into()));
            }
            Constant::of_number(machine.read(at, &value.ty.scalar())?)
        };
        let mut elements = (0..count).map(element).collect::<Option<Vec<_>>>()?;
        Some(match shape.is_empty() {
            true => Value::constant(value.ty, elements.pop()?),
            false => Value::constant_array(
                value.ty,
                value.length.as_ref().map(|_| Expr::i64(bytes)),
                shape,
                elements,
            ),
        })
    }
}
