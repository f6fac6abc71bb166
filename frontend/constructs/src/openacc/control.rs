//! `init`, `shutdown` and `set`, which become calls of the runtime's routines.

use std::mem;

use directives::openacc::{DeviceType, Directive, Name};
use directives::{Language, Result, Wanted};
use hir::{Block, Expr, Stmt, Type, rt};

use crate::Builder;

/// The value in `acc_device_t`.
fn code(device: DeviceType) -> Expr {
    Expr::i32(match device {
        DeviceType::Default => 1,
        DeviceType::Host => 2,
        DeviceType::Nvidia => 5,
        DeviceType::Radeon => 8,
        DeviceType::Multicore => 16,
    })
}

impl Builder<'_> {
    fn current_device(&mut self) -> Expr {
        self.module().call_runtime(rt::acc_get_device_type, [])
    }

    pub(super) fn is_current_device(&mut self, device: DeviceType) -> Expr {
        self.current_device().equals(code(device))
    }

    fn argument(&mut self, directive: &Directive, name: &'static str) -> Result<Option<Expr>> {
        let Some(clause) = directive.find(name) else { return Ok(None) };
        let value = self.expression(clause.argument, Wanted::Integer)?;
        Ok(Some(self.keep(value.convert(Type::I32))))
    }

    pub(super) fn control(&mut self, directive: &Directive, out: &mut Block) -> Result<()> {
        let condition =
            directive.find("if").map(|clause| self.expression(clause.argument, Wanted::Condition));
        let condition = condition.transpose()?.unwrap_or(Expr::bool(true));
        let (number, queue) =
            (self.argument(directive, "device_num")?, self.argument(directive, "default_async")?);
        let devices = match directive.find("device_type") {
            None if directive.outermost() == Name::Set && number.is_none() => Vec::new(),
            None => vec![self.current_device()],
            Some(clause) => {
                let known = |name| {
                    let fault = "expected `default`, `host`, `multicore`, `nvidia` or `radeon`";
                    DeviceType::named(name).map(code).ok_or_else(|| self.error(name.span(), fault))
                };
                clause.argument.split(",").into_iter().map(known).collect::<Result<_>>()?
            }
        };
        let routine = match (directive.outermost(), number.is_some()) {
            (Name::Init, false) => *rt::acc_init,
            (Name::Init, true) => *rt::acc_init_device,
            (Name::Shutdown, false) => *rt::acc_shutdown,
            (Name::Shutdown, true) => *rt::acc_shutdown_device,
            (_, false) => *rt::acc_set_device_type,
            (_, true) => *rt::acc_set_device_num,
        };
        let mut calls = mem::take(&mut self.before);
        for device in devices {
            let arguments = number.clone().into_iter().chain([device]);
            calls.push(self.module().call_prototype(routine, arguments).eval());
        }
        calls
            .extend(queue.map(|queue| {
                self.module().call_runtime(rt::acc_set_default_async, [queue]).eval()
            }));
        out.push(Stmt::when(condition, calls).at(directive.span));
        Ok(())
    }
}
