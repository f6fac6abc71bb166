//! The description of a namelist, built on the stack in the layouts that the runtime reads.

use hir::{Expr, rt};

use super::cookie::{Direction, Statement};
use super::defined::{Defined, count};
use super::{cookie, defined};
use crate::lower::context::{Lowering, Value};
use crate::lower::{expr, runtime};
use crate::tree;
use crate::tree::Name;

/// A `Bool`: whether the unit was opened with `delim`. The runtime cannot tell `none` from its
/// own default. All files share these, one for each value of a number's low sixteen bits.
pub fn states_delimiter(cx: &mut Lowering, unit: Expr) -> hir::Place {
    let flags = *cx.made.delimited_units.get_or_insert_with(|| {
        let symbol = hir::Symbol::new("__ferry_delimited_units", hir::Linkage::Weak);
        let global =
            hir::Global { symbol, initializer: Some(Vec::new()), ..hir::Global::default() };
        cx.module.global(hir::Type::Bool.array(1 << 16), global)
    });
    cx.module.place(flags).index(unit.convert(hir::Type::Int { bits: 16, signed: false }))
}

/// Unless the program has chosen otherwise, text is written so that it can be read back.
pub fn quote_text(cx: &mut Lowering, statement: &Statement, unit: Option<Expr>) {
    let is_open = unit.map_or(Expr::bool(true), |unit| !states_delimiter(cx, unit).load());
    cx.when(is_open, |cx| {
        let mode = cookie::text_operands(cx, Value::text(*b"quote"));
        cookie::io_step(cx, statement, *rt::_FortranAioSetDelim, mode);
    })
}

pub fn namelist_group(
    cx: &mut Lowering,
    name: &str,
    members: &[(Name, tree::Expr)],
    direction: Direction,
) -> Expr {
    let (mut items, mut defined) = (Vec::new(), Defined { direction, entries: Vec::new() });
    for (name, member) in members {
        let value = &expr::evaluate(cx, member);
        let descriptor = match defined::type_table(cx, value, Some(&mut defined)) {
            Some(table) => {
                let record = defined::as_passed(cx, value);
                defined::typed_descriptor(cx, &record, table)
            }
            None => runtime::runtime_descriptor(cx, value),
        };
        items.extend([cx.module.string(name.as_bytes()), descriptor]);
    }
    let procedures = defined::transfer_table(cx, defined.entries, direction);
    let group = vec![
        cx.module.string(name.as_bytes()),
        count(members.len()),
        runtime::words(cx, items),
        procedures,
    ];
    runtime::words(cx, group)
}
