//! `-fcheck=bounds`, for shapes that must agree and are known only at run time.

use hir::Expr;

use super::{Lowering, Value};

fn is_present(value: &Value) -> Expr {
    value.as_object().and_then(|object| object.present.clone()).unwrap_or(Expr::bool(true))
}

impl Lowering {
    /// Under the option, stops the program unless the condition holds.
    pub fn check(&mut self, holds: Expr, reason: &str) {
        if self.options.checks_bounds && holds.as_int() != Some(1) {
            self.fail_if(!holds, reason);
        }
    }

    /// Checks that an array has these extents, if it is present. A scalar fits any.
    pub fn check_extents(&mut self, array: &Value, wanted: &[Expr]) {
        for (number, (own, wanted)) in (1..).zip(std::iter::zip(&array.shape, wanted)) {
            let agrees = own.clone().equals(wanted.clone());
            let holds =
                if agrees.as_int() == Some(1) { agrees } else { (!is_present(array)).or(agrees) };
            self.check(holds, &format!("the shapes of these arrays differ in dimension {number}"));
        }
    }

    /// Checks that an array has at least so many elements, if it is present and knows its size.
    pub fn check_size(&mut self, array: &Value, wanted: Expr, what: &str) {
        if array.shape.last().and_then(Expr::as_int) != Some(-1) {
            let holds = (!is_present(array)).or(!array.size().less_than(wanted));
            self.check(holds, &format!("{what} has too few elements"));
        }
    }
}
