//! A thread's own object is constructed at its first use, which may be `copyin` or `copyprivate`. So
//! those clauses reach it through a function of Clang's.

use std::sync::Arc;

use directives::Role;
use hir::visit::VisitorMut;
use hir::*;
use rustc_hash::FxHashMap;

use crate::unit::Unit;

struct Clauses<'a> {
    module: &'a mut Module,
    makers: &'a FxHashMap<String, String>,
}

pub fn reach_by_calls(unit: &Unit, module: &mut Module, body: &mut Block) {
    if !unit.makers.is_empty() {
        Clauses { module, makers: &unit.makers }.block(body);
    }
}

impl Clauses<'_> {
    fn redirect(&mut self, item: &mut Item) -> Option<()> {
        let global = self.module[item.place.as_variable()?].global.as_ref()?;
        let maker = self.makers.get(&global.symbol.name)?;
        let known = self.module.functions.iter().find(|(_, it)| it.symbol.name == *maker);
        let maker = known.map(|(id, _)| id).unwrap_or_else(|| {
            let (symbol, result) = (Symbol::new(maker, Linkage::External), Type::byte_pointer());
            let signature = Signature { parameters: Vec::new(), result, is_variadic: false };
            self.module.functions.alloc(Function::declaration(
                symbol,
                Arc::new(signature),
                item.span,
            ))
        });
        item.place = self.module.call(maker, []).deref_as(item.place.ty.clone());
        Some(())
    }
}

impl VisitorMut for Clauses<'_> {
    fn stmt(&mut self, stmt: &mut Stmt) {
        if let StmtKind::Construct(construct, _) = &mut stmt.kind {
            for clause in &mut construct.clauses {
                if let ClauseKind::Listed(Role::CopyIn | Role::CopyPrivate, item) = &mut clause.kind
                {
                    self.redirect(item);
                }
            }
        }
        self.walk_stmt(stmt);
    }
}
