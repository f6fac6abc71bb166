//! Answers the questions about the target that `declare variant` and `metadirective` have left, and
//! on a device defines `acc_on_device`.
//!
//! ```text
//! if @target_has.gpu() { fast(x) } else { plain(x) }    =>    { fast(x) }
//! ```

use std::mem;

use abi::traits::{acc_device_types, has_property};
use hir::visit::VisitorMut;
use hir::*;
use rustc_hash::FxHashMap;

use crate::common::context::{Context, Target};

pub fn run(cx: &mut Context, target: &Target) {
    resolve(cx.module, target);
    if *target != Target::Host {
        define_acc_on_device(cx.module, target);
    }
}

fn architecture(target: &Target) -> &str {
    match target {
        Target::Host => "host",
        Target::Cpu => "cpu",
        Target::Gpu { arch } => arch,
    }
}

fn resolve(module: &mut Module, target: &Target) {
    let architecture = architecture(target);
    let answer =
        |(property, function): (String, _)| (function, has_property(architecture, &property));
    let answers: FxHashMap<_, _> =
        mem::take(&mut module.questions).into_iter().map(answer).collect();
    if answers.is_empty() {
        return;
    }
    let mut folder = Folder { answers };
    for body in module.functions.values_mut().filter_map(|function| function.body.as_mut()) {
        folder.block(body);
    }
}

/// Answers the questions, and drops the branches that the answers rule out.
struct Folder {
    answers: FxHashMap<FunctionId, bool>,
}

impl Folder {
    /// The value of a condition that only the answers have made constant. The user's own constant
    /// conditions stay, as a jump may lead into either branch.
    fn settle(&mut self, condition: &mut Expr) -> Option<bool> {
        let was_open = condition.as_int().is_none();
        self.expr(condition);
        condition.as_int().filter(|_| was_open).map(|value| value != 0)
    }
}

impl VisitorMut for Folder {
    fn stmt(&mut self, stmt: &mut Stmt) {
        let StmtKind::If(condition, then, otherwise) = &mut stmt.kind else {
            return self.walk_stmt(stmt);
        };
        let answer = self.settle(condition);
        self.block(then);
        self.block(otherwise);
        if let Some(answer) = answer {
            stmt.kind = StmtKind::Block(mem::take(if answer { then } else { otherwise }));
        }
    }

    fn expr(&mut self, expr: &mut Expr) {
        if let ExprKind::Call(call) = &expr.kind
            && let Some(&answer) = call.direct_callee().and_then(|callee| self.answers.get(&callee))
        {
            *expr = Expr::bool(answer);
        } else if let ExprKind::Conditional(operands) = &mut expr.kind {
            let answer = hir::visit::with_stack(|| {
                self.exprs(&mut operands[1..]);
                self.settle(&mut operands[0])
            });
            if let Some(answer) = answer {
                *expr = mem::replace(&mut operands[if answer { 1 } else { 2 }], Expr::bool(answer));
            }
        } else {
            self.walk_expr(expr);
        }
    }
}

fn define_acc_on_device(module: &mut Module, target: &Target) {
    let declared =
        module.functions.iter().filter(|(_, it)| it.is(*rt::acc_on_device) && it.body.is_none());
    for function in Vec::from_iter(declared.map(|(id, _)| id)) {
        let signature = module[function].signature.clone();
        let [ty] = &signature.parameters[..] else { continue };
        let asked = module.temporary(ty.clone());
        let is = |kind| module.load(asked).convert(Type::I32).equals(Expr::i32(kind));
        let [not_host, own] = acc_device_types(architecture(target));
        let answer = is(not_host).or(is(own)).convert(signature.result.clone());
        let function = &mut module[function];
        (function.parameters, function.body) =
            (vec![asked], Some(vec![StmtKind::Return(Some(answer)).into()]));
        function.symbol.linkage = Linkage::Internal;
    }
}
