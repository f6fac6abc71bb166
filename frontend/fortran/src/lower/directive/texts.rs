//! Reductions of text. `hir` would reduce its characters one by one, so each string is seen as a
//! record that holds it.

use directives::{Phrase, Result};
use hir::{Block, Item, Stmt, Variable};
use indexmap::IndexSet;
use source::Span;

use super::operand::Operands;
use crate::lower::context::{Lowering, Value};
use crate::lower::{array, layout};
use crate::meaning::operands;
use crate::tree::{Length, SymbolId};

pub fn record_for(cx: &mut Lowering, length: u64) -> hir::Type {
    let make =
        || cx.module.record("character", vec![("text".to_owned(), hir::Type::U8.array(length))]);
    cx.directives.text_records.entry(length).or_insert_with(make).clone()
}

/// The lengths for which `declare reduction` names this type of text. `*` stands for those of all
/// the program's variables.
pub fn declared_lengths(op: &mut Operands, phrase: Phrase) -> Result<IndexSet<u64>> {
    let spec = op.parse(phrase, crate::syntax::expr::bare_type)?;
    let Some(length) = spec.length else { return Ok([1].into()) };
    if length.is_star() {
        let variables = op.lowering.program().symbols.iter().filter(|it| it.is_variable());
        let lengths = variables.filter_map(|it| match &it.as_object()?.length {
            Length::Explicit(length) => u64::try_from(length.as_int()?).ok(),
            _ => None,
        });
        return Ok(lengths.collect());
    }
    let length = operands::scalar_integer(&mut op.lowering.front, &length)?.as_int();
    let length = length.ok_or_else(|| op.error(phrase, "the length must be a constant, or `*`"))?;
    Ok([length.max(0) as u64].into())
}

/// The item that reduces a variable. Until the directive ends, its name stands for the records' text.
pub fn reduced(
    op: &mut Operands,
    id: Option<SymbolId>,
    value: Value,
    span: Span,
    before: &mut Block,
) -> Result<Item> {
    let cx = &mut *op.lowering;
    let layout = id.map(|id| (id, layout::fixed_layout(cx, id)));
    let is_fixed = value.shape.iter().all(|it| it.as_int().is_some_and(|it| it >= 0));
    let (Some((id, layout)), Some(length)) =
        (layout.filter(|it| is_fixed && !it.1.is_described()), value.text_length().as_int())
    else {
        return Err(cx.unsupported(
            span,
            "a reduction of text that is not a whole variable of constant size",
        ));
    };
    let mut ty = record_for(cx, length as u64);
    if let Some(count) = value.size().as_int().filter(|_| value.rank() > 0) {
        ty = ty.array(count as u64);
    }
    let name = cx.program()[id].name.name.to_string();
    let records = cx.module.variables.alloc(Variable::local(name, ty, span));
    before.push(Stmt::bind(records, array::address(cx, &value)));
    let text =
        layout::object(cx, cx.module.address(records).deref_as(layout.stored.clone()), &layout);
    op.rebound.push((id, cx.bindings.insert(id, text)));
    let item = constructs::whole_item(&cx.module, records, span);
    Ok(op.listed.add(item, value))
}
