//! Calls of the functions that [`rt`] lists. A call takes its signature from there, so the verifier
//! finds an argument that does not fit.

use std::sync::Arc;

use source::Span;

use crate::rt::{self, Precision, Prototype, Scalar};
use crate::*;

impl From<Precision> for Float {
    fn from(precision: Precision) -> Float {
        match precision {
            Precision::Single => Float::Single,
            Precision::Double => Float::Double,
            Precision::Extended => Float::Extended,
            Precision::Quad => Float::Quad,
        }
    }
}

impl Float {
    /// The narrowest of the math library's precisions that holds this.
    pub fn precision(self) -> Precision {
        match self {
            Float::Half | Float::Single => Precision::Single,
            Float::Double => Precision::Double,
            Float::Extended => Precision::Extended,
            Float::Quad => Precision::Quad,
        }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        match scalar {
            Scalar::Void => Type::Void,
            Scalar::Bool => Type::Bool,
            Scalar::I32 => Type::I32,
            Scalar::U32 => Type::U32,
            Scalar::I64 => Type::I64,
            Scalar::U64 => Type::U64,
            Scalar::U128 => Type::Int { bits: 128, signed: false },
            Scalar::Real(precision) => Type::Float(precision.into()),
            Scalar::Complex(precision) => Type::Complex(precision.into()),
            Scalar::Pointer => Type::byte_pointer(),
        }
    }
}

impl Function {
    /// Whether this is the library's function, whoever has declared it.
    pub fn is(&self, prototype: Prototype) -> bool {
        self.symbol.name == prototype.name
    }
}

impl Module {
    /// An integer argument may differ from its parameter in its sign, and in nothing else.
    pub fn call_runtime<const N: usize>(
        &mut self,
        function: rt::Function<N>,
        arguments: [Expr; N],
    ) -> Expr {
        self.call_prototype(*function, arguments)
    }

    /// As [`Module::call_runtime`], for a variadic function or a list whose length is computed.
    pub fn call_prototype(
        &mut self,
        prototype: Prototype,
        arguments: impl IntoIterator<Item = Expr>,
    ) -> Expr {
        let function = self.runtime_function(prototype);
        let mut parameters = self[function].signature.parameters.iter();
        let with_its_sign = |argument: Expr| match (&argument.ty, parameters.next()) {
            (Type::Int { bits: given, .. }, Some(ty @ Type::Int { bits, .. })) if given == bits => {
                argument.convert(ty.clone())
            }
            _ => argument,
        };
        self.call(function, Vec::from_iter(arguments.into_iter().map(with_its_sign)))
    }

    /// The compiler's own declaration. The user's code may declare the same symbol again.
    pub fn runtime_function(&mut self, prototype: Prototype) -> FunctionId {
        *self.runtime_functions.entry(prototype.name).or_insert_with(|| {
            let parameters = prototype.parameters.iter().map(|&it| it.into()).collect();
            let (result, is_variadic) = (prototype.result.into(), prototype.is_variadic);
            let signature = Arc::new(Signature { parameters, result, is_variadic });
            let symbol = Symbol::new(prototype.name, Linkage::External);
            let declared = Function::declaration(symbol, signature, Span::NONE);
            self.functions.alloc(Function { attributes: Attributes::LIBRARY, ..declared })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(prototype: Prototype, arguments: &[Expr]) -> Result<(), String> {
        let mut module = Module::default();
        let body = vec![module.call_prototype(prototype, arguments.to_vec()).eval()];
        let symbol = Symbol::new("caller", Linkage::External);
        module.define_function(symbol, Vec::new(), Type::Void, body, Span::NONE);
        verify(&module)
    }

    #[test]
    fn only_the_sign_of_an_argument_may_differ() {
        assert_eq!(verdict(*rt::omp_free, &[Expr::null(), Expr::i64(0)]), Ok(()));
        for wrong in [Expr::i32(0), Expr::null(), Expr::bool(true)] {
            let fault = verdict(*rt::omp_free, &[Expr::null(), wrong]).unwrap_err();
            assert!(fault.contains("omp_free"), "{fault}");
        }
    }

    #[test]
    fn only_a_variadic_function_takes_more_arguments() {
        let arguments = [Expr::null(), Expr::i32(1)];
        assert_eq!(verdict(*rt::printf, &arguments), Ok(()));
        assert!(verdict(*rt::puts, &arguments).is_err());
        assert!(verdict(*rt::printf, &[]).is_err());
    }
}
