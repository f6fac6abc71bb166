//! Device addresses that one launch of a `kernels` region works out, and a later one uses.
//!
//! Fortran's array statements keep the start of each section in a temporary, and make descriptors
//! for their calls. An address is good only while its data stays mapped, and a descriptor that a
//! kernel has written means nothing to the host.

use hir::uses::{Usage, free_variables};
use hir::*;

/// What splitting a block into launches takes.
#[derive(Default)]
pub struct Split {
    /// Variables that only one launch uses, and must declare.
    pub confined: Vec<VarId>,
    /// Variables that must stay mapped from the first launch to the last.
    pub held: Vec<VarId>,
}

/// `None` if the block must be one launch. `is_launch` tells the statements that end the one before.
pub fn split(module: &Module, body: &[Stmt], is_launch: impl Fn(&Stmt) -> bool) -> Option<Split> {
    let uses = Vec::from_iter(body.chunks(1).map(|stmt| free_variables(module, stmt)));
    let is_descriptor = |variable: VarId| matches!(module[variable].ty, Type::Descriptor(_));
    let (mut split, mut passes_address) = (Split::default(), false);
    for (position, stmt) in body.iter().enumerate() {
        let StmtKind::Let(variable) = stmt.kind else { continue };
        if is_descriptor(variable)
            || module[variable].ty.is_pointer() && module[variable].name.is_empty()
        {
            let last =
                uses.iter().rposition(|it| it.contains_key(&variable)).unwrap_or(0).max(position);
            match body[position..=last].iter().any(&is_launch) {
                true if is_descriptor(variable) => return None,
                true => passes_address = true,
                false => split.confined.push(variable),
            }
        }
    }
    let between =
        body.iter().zip(&uses).filter(|(stmt, _)| !is_launch(stmt)).flat_map(|(_, uses)| uses);
    for (&variable, &usage) in between.filter(|(it, _)| !split.confined.contains(it)) {
        if is_descriptor(variable) && usage.contains(Usage::WRITTEN) && usage != Usage::all() {
            return None;
        }
        let Variable { ty, global, name, span, .. } = &module[variable];
        let is_literal = global.is_some() && (name.is_empty() || *span == source::Span::NONE);
        if passes_address
            && ty.is_aggregate()
            && !is_literal
            && !matches!(ty, Type::Array(_, Length::Unknown))
        {
            split.held.push(variable);
        }
    }
    Some(split)
}

/// Whether a launch that maps this variable attaches the members of its elements, which a data
/// region around the launch would keep it from doing.
pub fn has_described_elements(module: &Module, variable: VarId) -> bool {
    fn has_descriptor(module: &Module, ty: &Type) -> bool {
        match *ty.innermost() {
            Type::Record(record) => {
                module[record].fields.iter().any(|it| has_descriptor(module, &it.ty))
            }
            ref other => matches!(other, Type::Descriptor(_)),
        }
    }
    match &module[variable].ty {
        Type::Descriptor(it) => {
            it.rank > 0 && (it.is_polymorphic || has_descriptor(module, &it.element))
        }
        array @ Type::Array(..) => has_descriptor(module, array),
        _ => false,
    }
}
