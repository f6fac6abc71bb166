//! The actions of `interop`, as calls of the runtime. They follow its wait for its dependences.

use directives::openmp::Directive;
use directives::{ItemKind, Language, Result, Wanted};
use hir::{Expr, Type, rt};

use crate::Builder;
use crate::parts::Parts;

impl Builder<'_> {
    pub(super) fn interop(&mut self, directive: &Directive, parts: &mut Parts) -> Result<()> {
        let device = match directive.find("device") {
            Some(clause) => {
                let number = self.expression(clause.argument, Wanted::Integer)?;
                self.keep(number).convert(Type::I32)
            }
            None => self.module().call_runtime(rt::omp_get_default_device, []),
        };
        let actions = ["init", "use", "destroy"];
        for clause in directive.clauses.iter().filter(|it| actions.contains(&it.rule.name)) {
            let (modifiers, name) = clause.argument.modifiers();
            let object = self.item(name, ItemKind::Variable)?.place;
            if self.ir().size_of(&object.ty) != Some(8) || object.ty.is_aggregate() {
                let ty = self.ir().language.pick("omp_interop_t", "integer(omp_interop_kind)");
                return Err(self.error(name.span(), format!("expected an `{ty}`")));
            }
            let (ty, handle) = (object.ty.clone(), object.clone().load().convert(Type::U64));
            match clause.rule.name {
                "init" => {
                    let has_stream = modifiers.iter().any(|it| it.first() == "targetsync");
                    let arguments = [device.clone(), Expr::int(has_stream, Type::I32)];
                    let made = self.module().call_runtime(rt::__ferry_interop_init, arguments);
                    parts.after.push(object.assign(made.convert(ty)));
                }
                "use" => {
                    parts
                        .after
                        .push(self.module().call_runtime(rt::__ferry_interop_use, [handle]).eval());
                }
                _ => {
                    let end = self.module().call_runtime(rt::__ferry_interop_destroy, [handle]);
                    parts.after.extend([end.eval(), object.assign(Expr::zero(ty))]);
                }
            }
        }
        Ok(())
    }
}
