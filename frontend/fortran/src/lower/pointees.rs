//! Cray pointees under directives.
//!
//! A pointee is no variable: each use goes through its pointer. That suits a kernel which sets the
//! pointer itself. To be mapped, a pointee is *pinned*: it becomes a variable at the address that its
//! pointer has on the host.

use hir::Stmt;
use indexmap::IndexSet;

use super::context::{Lowering, Value};
use super::{array, globals, layout};
use crate::effects::Journal;
use crate::tree;
use crate::tree::{Attributes, SymbolId};

/// The pointees that are pinned, each with what it stood for before.
#[must_use]
#[derive(Default)]
pub struct Pins(Vec<(SymbolId, Option<Value>)>);

impl Pins {
    /// Leaves alone what is no pointee, or is pinned already.
    pub fn of(cx: &mut Lowering, symbols: impl IntoIterator<Item = SymbolId>) -> Pins {
        let mut pins = Pins::default();
        for id in symbols {
            if !cx.program()[id].has(Attributes::POINTEE) {
                continue;
            }
            let value = globals::symbol_value(cx, id);
            let place = value.as_object().map(|it| it.whole.as_ref().unwrap_or(&it.first));
            if place.is_none_or(|it| it.as_variable().is_some()) {
                continue;
            }
            let address = array::address(cx, &value);
            let layout = layout::layout_with(cx, id, value.length, value.lowers, value.shape);
            let variable = globals::new_variable(cx, id, &layout);
            cx.emit(Stmt::bind(variable, address));
            let pinned = globals::untyped(layout::object(cx, cx.module.place(variable), &layout));
            pins.0.push((id, cx.bindings.insert(id, pinned)));
        }
        pins
    }

    /// Pins the pointees that a kernel uses without naming their pointers.
    pub fn for_kernel(cx: &mut Lowering, body: &[tree::Stmt]) -> Pins {
        let program = cx.program();
        let journal = Journal::of(program, cx.front.scope, None, body);
        let named =
            IndexSet::<SymbolId>::from_iter(journal.entries.iter().map(|it| it.part.variable));
        let is_steady = |&it: &SymbolId| {
            let is_outside =
                cx.bindings.contains_key(&it) || program[program[it].scope].is_module();
            is_outside && program[it].cray_pointer().is_some_and(|it| !named.contains(&it))
        };
        let steady = Vec::from_iter(named.iter().copied().filter(is_steady));
        Pins::of(cx, steady)
    }

    pub fn release(self, cx: &mut Lowering) {
        for (id, before) in self.0 {
            match before {
                Some(value) => cx.bindings.insert(id, value),
                None => cx.bindings.remove(&id),
            };
        }
    }
}
