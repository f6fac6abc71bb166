//! What allocation means to directives: a compute construct leaves mapped arrays their storage,
//! and the device's copy of an allocatable in `acc declare` comes and goes with the host's.

use directives::{Direction, Flag, Leaf, MapModifiers, Standard};
use hir::{Clause, ClauseKind, Construct, Map, Place, Stmt};

use super::extent::each_statement;
use crate::ast::{self, Name};
use crate::lower::{Lowering, Value};

/// The variables of which the statements deallocate all or part.
pub fn deallocated(stmts: &[ast::Stmt]) -> Vec<Name> {
    let mut names = Vec::new();
    each_statement(stmts, &mut |stmt| {
        if let ast::StmtKind::Deallocate(objects) = &stmt.kind {
            names.extend(objects.iter().filter_map(|it| it.value.base()).map(|base| base.name));
        }
    });
    names
}

impl Lowering {
    /// Whether an assignment here may have to give an allocatable a new shape. Both standards
    /// forbid that for what is mapped, so a kernel needs neither the test nor a heap.
    pub fn directive_may_reallocate(&self, target: &Value) -> bool {
        let around = &self.directives.around;
        let variable = target.holder().and_then(constructs::base_variable);
        let Some(variable) = variable.filter(|_| around.compute.is_some()) else { return true };
        let name = &*self.module[variable].name;
        let is_of_block = |symbol| {
            let symbol: &crate::lower::Symbol = &self.symbols[symbol];
            self.scopes[symbol.scope].unit.is_none()
        };
        name.is_empty()
            || around.unmapped.contains(name)
            || self.lookup(name).is_some_and(is_of_block)
    }

    pub fn directive_allocated(&mut self, holder: &Place) {
        self.mirror(holder, Leaf::EnterData);
    }

    pub fn directive_deallocating(&mut self, holder: &Place) {
        self.mirror(holder, Leaf::ExitData);
    }

    fn mirror(&mut self, holder: &Place, leaf: Leaf) {
        let (span, state) = (self.span, &self.directives);
        let is_mirrored = |variable: &hir::VarId| {
            state.mirrored.iter().any(|&symbol| self.symbols[symbol].variable == Some(*variable))
        };
        let variable = holder.as_variable().filter(is_mirrored);
        let Some(variable) = variable.filter(|_| state.around.compute.is_none()) else { return };
        let map = Map {
            item: constructs::whole_item(&self.module, variable, span),
            direction: Direction::Neither,
            modifiers: MapModifiers::default(),
            mapper: None,
            iterators: Vec::new(),
        };
        let finalize = (leaf == Leaf::ExitData).then_some(ClauseKind::Flag(Flag::Finalize));
        let kinds = [ClauseKind::Map(map)].into_iter().chain(finalize);
        let directive = data_directive(&mut self.module, leaf, kinds, span);
        self.emit(directive);
    }
}

/// An `enter data` or `exit data` of OpenACC that the program implies.
pub fn data_directive(
    module: &mut hir::Module,
    leaf: Leaf,
    kinds: impl Iterator<Item = ClauseKind>,
    span: source::Span,
) -> Stmt {
    let clauses = kinds.map(|kind| Clause { kind, name: "declare", span }).collect();
    let bare = Construct::new(module.new_directive(), leaf, Standard::OpenAcc, span);
    Stmt::construct(Construct { clauses, ..bare }, Vec::new())
}
