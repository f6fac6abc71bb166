//! Goes through a file: first the directives among its declarations, and then its functions.

use std::rc::Rc;

use super::frame::Holder;
use super::locals::Locals;
use super::{declarative, declared, regions};
use crate::code::c;
use crate::marks::Class;
use crate::tree::{DeclId, Declarative, Entry, Node};
use crate::unit::{Result, Stop, Unit};

/// Goes on after a fault, so that one run reports several.
pub fn restate(unit: &mut Unit, entries: &[Entry]) -> Result<()> {
    let (mut outcome, mut declared) = (Ok(()), Vec::new());
    let mut open = declarative::Open::default();
    for entry in entries {
        let done = match entry {
            Entry::Directive(directive)
                if matches!(unit.marks[directive.mark].class, Class::Reduction | Class::Mapper) =>
            {
                declared.push(directive);
                file_mapper(unit, directive)
            }
            Entry::Directive(directive) => open.directive(unit, directive),
            Entry::Variable(id) => open.variable(unit, *id),
            Entry::Functions(functions) => open.functions(unit, functions),
            Entry::Holder { .. } => Ok(()),
        };
        outcome = outcome.and(done);
    }
    outcome = outcome.and(open.finish(unit)).and(mention_variables(unit, entries));
    for entry in entries {
        if let Entry::Holder { function, scopes } = entry {
            outcome = outcome.and(holder(unit, *function, scopes, &declared));
        }
    }
    outcome
}

/// Under unified shared memory any device function may use any variable, so the `hir` must know all.
fn mention_variables(unit: &mut Unit, entries: &[Entry]) -> Result<()> {
    if !unit.has_unified_memory() {
        return Ok(());
    }
    for entry in entries {
        let Entry::Variable(id) = *entry else { continue };
        let decl = unit.clang.decl(id);
        let is_constant = unit.clang.ty(decl.ty).is_const && !decl.is_set_by_code;
        if !is_constant && !decl.is_thread_local && !unit.threadprivate.contains(&id) {
            let mention = c!(
                "static const volatile void * const $ = & $ ;",
                unit.fresh(""),
                unit.global(id)?
            );
            unit.definitions.push(mention);
        }
    }
    Ok(())
}

fn file_mapper(unit: &mut Unit, directive: &Declarative) -> Result<()> {
    if unit.marks[directive.mark].class == Class::Mapper && !declared::is_local(unit, directive) {
        let pragma = declared::mapper(unit, directive)?;
        unit.directives.push(pragma);
    }
    Ok(())
}

fn holder(
    unit: &mut Unit,
    function: DeclId,
    scopes: &[DeclId],
    declared: &[&Declarative],
) -> Result<()> {
    let body = unit.clang.body(function)?;
    let root: &Rc<Node> = &body.root;
    let locals = Locals::of(unit, function, &body)?;
    let holder = Holder { function, root: root.clone(), scopes, locals, declared };
    match regions::among(unit, &holder, &Default::default(), std::slice::from_ref(root), false) {
        Err(Stop::Opaque) => {
            let span = unit.clang.span(unit.clang.decl(function).at);
            Err(unit.unsupported(span, "the C++ in one of this function's constructs"))
        }
        other => other,
    }
}
