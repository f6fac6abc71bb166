//! Joins, compares, pads and stores text.

use hir::{Expr, Stmt, StmtKind};
use source::Span;

use super::{Lowering, Type, Value};
use crate::Result;

/// Longer text is padded when the program runs.
const MOST_FOLDED_BYTES: i128 = 1 << 24;

impl Lowering {
    pub(super) fn join(&mut self, left: &Value, right: &Value) -> Result<Value> {
        let length = left.text_length() + right.text_length();
        if let (Some(left), Some(right), Some(..=MOST_FOLDED_BYTES)) =
            (left.as_text(), right.as_text(), length.as_int())
        {
            return Ok(Value::text([&left[..], right].concat()));
        }
        let joined = self.temporary(Type::Character, Some(length.clone()), Vec::new());
        let (start, first, second) =
            (self.address(&joined)?, self.address(left)?, self.address(right)?);
        self.move_bytes(start.clone(), first, left.text_length());
        self.move_bytes(start.offset_bytes(left.text_length()), second, right.text_length());
        Ok(Value { length: Some(length), ..joined })
    }

    /// Assigns a scalar, cut or padded with blanks.
    pub fn store_text(&mut self, target: &Value, source: &Value) -> Result<()> {
        let (to, from) = (self.address(target)?, self.address(source)?);
        let count = self.keep(target.text_length().min(source.text_length()));
        self.move_bytes(to.clone(), from, count.clone());
        self.fill_bytes(to.offset_bytes(count.clone()), b' ', target.text_length() - count);
        Ok(())
    }

    /// A value converted to a type, and if it is text to a length.
    pub fn fitted(
        &mut self,
        value: Value,
        ty: Type,
        length: Option<Expr>,
        span: Span,
    ) -> Result<Value> {
        let value = self.convert(value, ty, span)?;
        let Some(length) = length.filter(|length| {
            length.as_int().is_none() || length.as_int() != value.text_length().as_int()
        }) else {
            return Ok(value);
        };
        let fit = {
            let length = length.clone();
            move |this: &mut Lowering, scalars: Vec<Value>| {
                if let (Some(text), Some(length @ ..=MOST_FOLDED_BYTES)) =
                    (scalars[0].as_text(), length.as_int())
                {
                    return Ok(Value::text(Vec::from_iter(
                        text.iter().copied().chain(std::iter::repeat(b' ')).take(length as usize),
                    )));
                }
                let padded = this.temporary(ty, Some(length.clone()), Vec::new());
                this.store_text(&padded, &scalars[0]).map(|()| padded)
            }
        };
        Ok(Value { length: Some(length), ..self.elemental(vec![value], span, fit)? })
    }

    /// An `I32` with the sign of `left - right`, where the shorter is padded with blanks.
    pub fn compare_text(&mut self, left: &Value, right: &Value) -> Result<Expr> {
        if let (Some(left), Some(right)) = (left.as_text(), right.as_text()) {
            let padded = |text: &[u8]| {
                Vec::from_iter(
                    text.iter()
                        .copied()
                        .chain(std::iter::repeat(b' '))
                        .take(left.len().max(right.len())),
                )
            };
            return Ok(Expr::i32(padded(left).cmp(&padded(right)) as i32));
        }
        let arguments =
            [self.address(left)?, left.text_length(), self.address(right)?, right.text_length()];
        let function =
            *self.text_comparison.get_or_insert_with(|| comparison_function(&mut self.module));
        Ok(self.module.call(function, arguments))
    }
}

fn comparison_function(module: &mut hir::Module) -> hir::FunctionId {
    let parameters =
        [hir::Type::byte_pointer(), hir::Type::I64, hir::Type::byte_pointer(), hir::Type::I64]
            .map(|ty| module.temporary(ty));
    let [left, left_length, right, right_length] =
        parameters.map(|parameter| module.load(parameter));
    let (mut body, mut step) = (Vec::new(), Vec::new());
    let counter = module.declare(&mut body, hir::Type::I64);
    let position = module.load(counter);
    let byte = |text: Expr, length: &Expr| {
        position.clone().less_than(length.clone()).select(
            text.offset(position.clone()).deref().load().convert(hir::Type::I32),
            Expr::i32(b' '.into()),
        )
    };
    let difference = module.keep(&mut step, byte(left, &left_length) - byte(right, &right_length));
    step.push(Stmt::when(
        !difference.clone().is_zero(),
        vec![StmtKind::Return(Some(difference)).into()],
    ));
    body.extend([
        Stmt::count(counter, Expr::i64(0), left_length.max(right_length), step),
        StmtKind::Return(Some(Expr::i32(0))).into(),
    ]);
    let function = module.define_function(
        hir::Symbol::new("fortran.compare", hir::Linkage::Internal),
        parameters.into(),
        hir::Type::I32,
        body,
        Span::NONE,
    );
    module[function].attributes = hir::Attributes::PURE | hir::Attributes::LIBRARY;
    function
}
