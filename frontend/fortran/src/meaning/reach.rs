//! Sums up what each pure procedure may read other than through its arguments. In `a = f(b)`, an
//! elemental `f` runs between the stores to `a`, so its results must be kept aside if it can see `a`.

use rustc_hash::FxHashMap;

use super::context::Context;
use crate::tree::{Attributes, Reach, SymbolId, SymbolKind};

/// `procedures` are all that one program unit defines.
pub fn summarise(cx: &mut Context, procedures: &[SymbolId]) {
    let pure = Vec::from_iter(
        procedures
            .iter()
            .copied()
            .filter(|&it| cx.program[it].as_procedure().is_some_and(|it| it.is(Attributes::PURE))),
    );
    let (mut reaches, mut callers) = (
        FxHashMap::<SymbolId, Reach>::from_iter(pure.iter().map(|&it| (it, Reach::default()))),
        FxHashMap::<SymbolId, Vec<SymbolId>>::default(),
    );
    for &id in &pure {
        let mut reach = Reach::default();
        let Some(scope) = cx.program[id].as_procedure().and_then(|it| it.scope) else { continue };
        for &named in cx.rules(scope).into_iter().flat_map(|it| &it.mentions) {
            let symbol = &cx.program[named];
            let is_own = cx.program.is_within(symbol.scope, scope);
            match &symbol.kind {
                SymbolKind::Procedure(_) if reaches.contains_key(&named) => {
                    callers.entry(named).or_default().push(id)
                }
                SymbolKind::Procedure(callee) => match &callee.reach {
                    Some(theirs) => _ = absorb(&mut reach, theirs),
                    None => reach.is_open = true,
                },
                SymbolKind::Object(object) if symbol.is_variable() => {
                    reach.has_commons |= object.overlay.is_some();
                    reach.is_open |= object.is_polymorphic;
                    reach.has_aliases |= symbol.has(
                        Attributes::POINTER
                            | Attributes::TARGET
                            | Attributes::POINTEE
                            | Attributes::LOCATED,
                    ) || object.overlay.is_some()
                        || object.ty.derived().is_some();
                    reach.variables.extend((!is_own).then_some(named));
                }
                _ => {}
            }
        }
        reaches.insert(id, reach);
    }
    let mut pending = pure.clone();
    while let Some(callee) = pending.pop() {
        let theirs = reaches[&callee].clone();
        for caller in callers.get(&callee).into_iter().flatten() {
            if reaches.get_mut(caller).is_some_and(|own| absorb(own, &theirs)) {
                pending.push(*caller);
            }
        }
    }
    reaches
        .into_iter()
        .for_each(|(id, reach)| cx.change_procedure(id, |it| it.reach = Some(reach)));
}

/// Returns whether that added anything.
fn absorb(own: &mut Reach, other: &Reach) -> bool {
    let state = |it: &Reach| (it.variables.len(), it.has_commons, it.has_aliases, it.is_open);
    let before = state(own);
    own.variables.extend(&other.variables);
    own.has_commons |= other.has_commons;
    own.has_aliases |= other.has_aliases;
    own.is_open |= other.is_open;
    state(own) != before
}
