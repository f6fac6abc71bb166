//! `acc_on_device`, whose answer the target settles.

use hir::*;

use crate::common::context::Target;

/// Values of `acc_device_t`.
const NOT_HOST: i32 = 4;

fn kind(target: &Target) -> i32 {
    match target {
        Target::Gpu { arch } if arch.starts_with("sm_") => 5,
        Target::Gpu { arch } if arch.starts_with("gfx") => 8,
        Target::Gpu { .. } => 17,
        Target::Host | Target::Cpu => 16,
    }
}

pub fn define(module: &mut Module, target: &Target) {
    let declared =
        module.functions.iter().filter(|(_, it)| it.is(*rt::acc_on_device) && it.body.is_none());
    for function in Vec::from_iter(declared.map(|(id, _)| id)) {
        let signature = module[function].signature.clone();
        let [ty] = &signature.parameters[..] else { continue };
        let asked = module.temporary(ty.clone());
        let is = |kind| module.load(asked).convert(Type::I32).equals(Expr::i32(kind));
        let answer = is(NOT_HOST).or(is(kind(target))).convert(signature.result.clone());
        let function = &mut module[function];
        (function.parameters, function.body) =
            (vec![asked], Some(vec![StmtKind::Return(Some(answer)).into()]));
        function.symbol.linkage = Linkage::Internal;
    }
}
