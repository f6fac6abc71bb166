//! Intrinsic functions that are passed as procedures, for which a real function is made.

use hir::{Expr, StmtKind};
use source::Span;

use crate::Result;
use crate::lower::{Actual, Lowering, Type};

/// The names that can be passed, by the type of their arguments.
const INTEGER: &str = "iabs idim isign mod";
const REAL: &str = "abs acos aint alog alog10 amod anint asin atan atan2 cos cosh dim dprod exp nint sign sin \
    sinh sqrt tan tanh";
const DOUBLE: &str = "dabs dacos dasin datan datan2 dcos dcosh ddim dexp dint dlog dlog10 dmod dnint dsign dsin \
    dsinh dsqrt dtan dtanh idnint";
const COMPLEX: &str = "aimag cabs ccos cexp clog conjg csin csqrt";
const TEXT: &str = "index len";
const BINARY: &str = "amod atan2 datan2 ddim dim dmod dprod dsign idim index isign mod sign";

impl Lowering {
    pub fn intrinsic_address(&mut self, name: &str, span: Span) -> Result<Expr> {
        let lists = |names: &str| names.split_whitespace().any(|listed| listed == name);
        let complex = Type::Complex(self.default_real().kind().unwrap_or(4));
        let classes = [
            (INTEGER, self.default_integer()),
            (REAL, self.default_real()),
            (DOUBLE, self.default_double()),
            (COMPLEX, complex),
            (TEXT, Type::Character),
        ];
        let Some((_, ty)) = classes.into_iter().find(|(names, _)| lists(names)) else {
            return Err(
                self.error(span, format!("the intrinsic `{name}` cannot be passed as a procedure"))
            );
        };
        let (mut parameters, mut lengths, mut actuals) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..1 + usize::from(lists(BINARY)) {
            let address = *parameters.push_mut(self.module.temporary(hir::Type::byte_pointer()));
            let length = (ty == Type::Character)
                .then(|| *lengths.push_mut(self.module.temporary(hir::Type::I64)));
            let value = self.packed_at(
                self.module.load(address),
                ty,
                length.map(|it| self.module.load(it)),
                Vec::new(),
            );
            actuals.push(Actual { keyword: None, value, span });
        }
        let (result, mut body) = self.gather(|this| this.intrinsic_function(name, actuals, span));
        let result = self.scalar(&result?);
        let (symbol, ty) = (
            hir::Symbol::new(format!("intrinsic.{name}"), hir::Linkage::Internal),
            result.ty.clone(),
        );
        body.push(StmtKind::Return(Some(result)).into());
        let function = self.module.define_function(
            symbol,
            [parameters, lengths].concat(),
            ty,
            body,
            Span::NONE,
        );
        Ok(self.module.function_pointer(function))
    }
}
