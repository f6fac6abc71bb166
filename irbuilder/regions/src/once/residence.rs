//! A variable whose address initialises one that is on the device is on the device too.
//!
//! ```text
//! global $table: [4]f64             =>  both global $table: [4]f64
//! both global $row: *f64 = &$table      both global $row: *f64 = &$table
//! ```

use hir::*;
use rustc_hash::FxHashSet;

use crate::common::context::Context;

pub fn run(cx: &mut Context) {
    let module = &mut *cx.module;
    let is_resident = |&variable: &VarId| {
        matches!(mapping::residence(module, variable), Residence::Both | Residence::DeviceOnly)
    };
    let mut pending: Vec<VarId> =
        module.variables.iter().map(|(id, _)| id).filter(is_resident).collect();
    let mut seen: FxHashSet<VarId> = pending.iter().copied().collect();
    while let Some(holder) = pending.pop() {
        let pieces = module[holder].global.as_ref().and_then(|global| global.initializer.clone());
        for piece in pieces.unwrap_or_default() {
            let PieceValue::Address(Referent::Variable(referent), _) = piece.value else {
                continue;
            };
            let is_literal = module[referent].is_constant && module[referent].name.is_empty();
            if let Some(global) = &mut module[referent].global
                && global.residence == Residence::Unstated
                && !is_literal
                && seen.insert(referent)
            {
                global.residence = Residence::Both;
                pending.push(referent);
            }
        }
    }
}
