//! Makes a real procedure of a routine of `omp_lib` or `openacc` that is passed or pointed at.

use hir::{Expr, FunctionId, Linkage, StmtKind, Type};
use source::Span;

use super::context::Lowering;
use crate::library::routines::Routine;
use crate::tree::SymbolId;

pub fn function(cx: &mut Lowering, id: SymbolId, routine: Routine) -> FunctionId {
    let module = &mut cx.module;
    // The standards give those with a `c_ptr` the interface of the C function.
    if routine.result == "ptr" || routine.parameters().any(|it| it.1 == "ptr") {
        return module.runtime_function(routine.function);
    }
    *cx.made.wrappers.entry(id).or_insert_with(|| {
        let (mut addresses, mut lengths, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
        for (_, kind, _) in routine.parameters() {
            let address = *addresses.push_mut(module.temporary(Type::byte_pointer()));
            lengths.extend((kind == "text").then(|| module.temporary(Type::I64)));
            let address = module.load(address);
            arguments.push(match kind {
                "int" | "flag" => address.deref_as(Type::I32).load(),
                "size" => address.deref_as(Type::I64).load(),
                _ => address,
            });
        }
        arguments.extend(lengths.iter().map(|&it| module.load(it)));
        let call = module.call_prototype(routine.function, arguments);
        let mut body = Vec::new();
        let result = match routine.result {
            "" => {
                body.push(call.eval());
                None
            }
            "flag" => Some((!call.is_zero()).convert(Type::I32)),
            "int" => Some(call.convert(Type::I32)),
            "position" => {
                let index = module.keep(&mut body, call);
                Some(index.clone().less_than(Expr::i32(0)).select(index.clone(), index + 1))
            }
            _ => Some(call),
        };
        let ty = result.as_ref().map_or(Type::Void, |it| it.ty.clone());
        body.push(StmtKind::Return(result).into());
        let symbol =
            hir::Symbol::new(format!("passed.{}", routine.function.name), Linkage::Internal);
        module.define_function(symbol, [addresses, lengths].concat(), ty, body, Span::NONE)
    })
}
