//! Lowers a whole file: its declarations, its subprograms, and what those have asked for.

use directives::Result;
use hir::{Linkage, StmtKind};
use source::Span;

use super::context::{Hooks, Lowering};
use super::directive;
use super::{expr, helpers, images, layout, procedure, storage};
use crate::tree::{ScopeKind, Subprogram, Type};

pub fn lower(
    front: crate::meaning::Context,
    name: &str,
    units: &[Subprogram],
) -> Result<hir::Module> {
    let hooks = Hooks {
        directive: directive::executable,
        concurrent: directive::concurrent_loop,
        declarations: directive::declarations,
    };
    let cx = &mut Lowering::new(front, name, hooks);
    layout::define_records(cx);
    wrap_intrinsics(cx);
    directive::outlines(cx);
    for unit in units {
        if matches!(cx.program()[unit.scope].kind, ScopeKind::Program | ScopeKind::Procedure) {
            procedure::define_subprogram(cx, unit);
            continue;
        }
        cx.program()[unit.scope].symbols.clone().into_iter().for_each(|it| storage::ensure(cx, it));
        unit.contained.iter().for_each(|it| _ = procedure::define_subprogram(cx, it));
    }
    cx.directive_context().finish_unit();
    if cx.front.options.openmp || cx.front.options.openacc {
        helpers::publish_lifecycles(cx);
    }
    helpers::define_helpers(cx);
    images::finish_images(cx);
    helpers::define_helpers(cx);
    cx.front.diagnostics.check().map(|()| std::mem::take(&mut cx.module))
}

/// Makes a real function of each intrinsic one that is passed or pointed at.
fn wrap_intrinsics(cx: &mut Lowering) {
    for (id, sample) in std::mem::take(&mut cx.front.passed_intrinsics) {
        let (mut addresses, mut lengths) = (Vec::new(), Vec::new());
        for dummy in sample.operands() {
            let start = *addresses.push_mut(cx.module.temporary(hir::Type::byte_pointer()));
            let length = (dummy.ty == Type::Character)
                .then(|| *lengths.push_mut(cx.module.temporary(hir::Type::I64)));
            let value = layout::packed_at(
                cx,
                cx.module.load(start),
                dummy.ty,
                length.map(|it| cx.module.load(it)),
                Vec::new(),
            );
            cx.bindings.extend(dummy.as_symbol().map(|it| (it, value)));
        }
        let (result, mut body) = cx.gather(|cx| expr::evaluate(cx, &sample).scalar());
        let (symbol, ty) = (
            hir::Symbol::new(
                format!("intrinsic.{}", cx.program()[id].name.name),
                Linkage::Internal,
            ),
            result.ty.clone(),
        );
        body.push(StmtKind::Return(Some(result)).into());
        let function =
            cx.module.define_function(symbol, [addresses, lengths].concat(), ty, body, Span::NONE);
        cx.made.wrappers.insert(id, function);
    }
}
