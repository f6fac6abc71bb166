//! Finds the implied loops of a transfer that walk a section, as `((a(i, j), i = 1, m), j = 1, n)` does.
//! The runtime takes a section in one call, where the loop would make one for each element.

use crate::tree::{Attributes, Control, Expr, ExprKind, Item, Program, Subscript, SymbolId, Type};

pub struct Walk<'t> {
    /// Innermost first.
    pub controls: Vec<&'t Control>,
    /// Valid only if each loop runs at least once.
    pub section: Expr,
}

pub fn as_section<'t>(
    program: &Program,
    control: &'t Control,
    items: &'t [Item],
    is_input: bool,
) -> Option<Walk<'t>> {
    let (mut controls, mut items) = (vec![control], items);
    while let [Item::Loop(control, inner)] = items {
        controls.insert(0, control);
        items = inner;
    }
    let [Item::Value(item)] = items else { return None };
    let ExprKind::Subscripted(base, subscripts) = &*item.kind else { return None };
    let is_whole = |it: &Expr| it.rank() == 0 || it == base;
    if matches!(item.ty, Type::Derived(_)) || !item.parts().skip(1).all(is_whole) {
        return None;
    }
    let root = item.root()?;
    let is_fixed = |expr: &Expr| {
        !expr.any(&mut |part| match &*part.kind {
            ExprKind::Call(_) | ExprKind::Formula(..) => true,
            ExprKind::Named(it) => controls.iter().any(|control| control.variable == *it),
            _ => false,
        })
    };
    // What is read may be an operand of a later subscript, under this name or another.
    let has_aliases = |it: SymbolId| {
        let symbol = &program[it];
        symbol.has(Attributes::POINTER | Attributes::TARGET)
            || symbol.as_object().is_none_or(|it| it.overlay.is_some() || it.selector.is_some())
    };
    let may_be_read = |operand: &Expr| {
        is_input
            && operand.any(&mut |part| match *part.kind {
                ExprKind::Named(it) => it == root || has_aliases(it) && part.ty == item.ty,
                ExprKind::Field(..) => part.ty == item.ty,
                _ => false,
            })
    };
    let is_steady = |it: &Expr| it.rank() == 0 && is_fixed(it) && !may_be_read(it);
    let inner_operands = base.parts().flat_map(|it| match &*it.kind {
        ExprKind::Subscripted(_, all) => all.iter().flat_map(Subscript::operands).collect(),
        _ => Vec::new(),
    });
    if !controls.iter().flat_map(|it| it.bounds()).chain(inner_operands).all(is_steady) {
        return None;
    }
    // The elements come in the loops' order only if the item's own ranges are first, and then the
    // loops' variables from the innermost out.
    let (mut walked, mut picks) = (0, Vec::new());
    for subscript in subscripts {
        picks.push(match (subscript, controls.get(walked)) {
            (Subscript::Index(index), Some(next)) if index.as_symbol() == Some(next.variable) => {
                walked += 1;
                let Control { start, end, step, .. } = (*next).clone();
                Subscript::Range([Some(start), Some(end), step])
            }
            (Subscript::Range(_), _) if walked > 0 => return None,
            _ if subscript.operands().into_iter().all(is_steady) => subscript.clone(),
            _ => return None,
        });
    }
    let shape = [item.shape.clone(), vec![None; walked]].concat();
    let section = Expr { shape, ..item.like(ExprKind::Subscripted(base.clone(), picks)) };
    (walked == controls.len()).then_some(Walk { controls, section })
}
