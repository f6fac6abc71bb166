//! Brings in what gfortran compiled, and refuses each use of it that Ferry cannot match.

use directives::{Reported, Result};
use source::Span;

use super::context::Context;
use crate::foreign::Note;
use crate::tree::{Attributes, Call, DerivedId, Name, Route, ScopeId, SymbolId, SymbolKind};

/// Gives a fragment's entities what their syntax could not say.
pub fn add_notes(cx: &mut Context, fragment: ScopeId, notes: Vec<(Name, Note)>) {
    for (name, note) in notes {
        let Some(&id) = cx.program[fragment].names.get(&name) else { continue };
        let (id, obstacle) = match (&cx.program[id].kind, note) {
            (&SymbolKind::Derived(derived), Note::Table(table)) => {
                cx.program[derived].foreign_table = Some(table);
                continue;
            }
            (&SymbolKind::Derived(derived), Note::Obstacle(obstacle)) => {
                cx.program[derived].obstacle = Some(obstacle);
                continue;
            }
            (&SymbolKind::Derived(derived), Note::Component(position, obstacle)) => {
                (cx.program[derived].components().nth(position), obstacle)
            }
            (_, Note::Obstacle(obstacle)) => (Some(id), obstacle),
            _ => continue,
        };
        let Some(id) = id else { continue };
        cx.change_object(id, |it| it.obstacle = Some(obstacle.clone()));
        cx.change_procedure(id, |it| it.obstacle = Some(obstacle));
    }
}

/// gfortran's own declarations may name what the program may not.
fn check(cx: &mut Context, name: Name, obstacle: Option<Name>, span: Span) -> Result<()> {
    let Some(obstacle) = obstacle.filter(|_| !cx.program[cx.scope].is_imported) else {
        return Ok(());
    };
    let message = format!("`{name}` cannot be used as gfortran compiled it: {obstacle}");
    Err(cx.diagnostics.error(span, message).help("compile its module with Ferry").reported())
}

pub fn check_type(cx: &mut Context, id: DerivedId, span: Span) -> Result<()> {
    check(cx, cx.program[id].name.name.clone(), cx.program[id].obstacle.clone(), span)
}

fn check_symbol(cx: &mut Context, id: SymbolId, span: Span) -> Result<()> {
    let symbol = &cx.program[id];
    let obstacle = match &symbol.kind {
        SymbolKind::Object(object) => object.obstacle.clone(),
        SymbolKind::Procedure(procedure) => procedure.obstacle.clone(),
        _ => None,
    };
    check(cx, symbol.name.name.clone(), obstacle, span)
}

fn is_converted(cx: &Context, id: SymbolId) -> bool {
    cx.program[id].as_procedure().is_some_and(|it| it.is(Attributes::GFORTRAN))
}

fn only_called(cx: &mut Context, id: SymbolId, span: Span) -> Reported {
    let name = &cx.program[id].name.name;
    let message =
        format!("`{name}` can only be called directly, as each call is converted for gfortran");
    cx.diagnostics.error(span, message).help("use a procedure of your own that calls it").reported()
}

/// A variable or a component, or a procedure as a value.
pub fn check_value(cx: &mut Context, id: SymbolId, span: Span) -> Result<()> {
    check_symbol(cx, id, span)?;
    if is_converted(cx, id) { Err(only_called(cx, id, span)) } else { Ok(()) }
}

/// A call whose arguments have been paired with the dummies.
pub fn check_call(cx: &mut Context, call: &Call, span: Span) -> Result<()> {
    check_symbol(cx, call.procedure, span)?;
    if !is_converted(cx, call.procedure) {
        return Ok(());
    }
    if let Some(value) = call.arguments.iter().flatten().find(|it| it.passing().is_some()) {
        let what = "`%val` or `%ref` in a call that is converted for gfortran";
        return Err(cx.unsupported(value.span, what));
    }
    let dummies =
        cx.program[call.procedure].as_procedure().map_or(Vec::new(), |it| it.dummies().to_vec());
    for (dummy, value) in std::iter::zip(dummies, &call.arguments) {
        if let Some(value) = value
            .as_ref()
            .filter(|_| cx.program[dummy].as_object().is_some_and(|it| it.is_polymorphic))
        {
            ensure!(
                cx,
                !value.is_polymorphic
                    && value.ty.derived().is_some_and(|it| cx.program[it].foreign_table.is_some()),
                value.span,
                "gfortran compiled this procedure, so this must be of a type that gfortran compiled, and not polymorphic"
            );
        }
    }
    if call.route == Route::Direct { Ok(()) } else { Err(only_called(cx, call.procedure, span)) }
}

/// The procedure that reads or writes a type of its own would not know the statement's unit.
pub fn check_transfer(cx: &mut Context, id: SymbolId, span: Span) -> Result<()> {
    let obstacle = is_converted(cx, id)
        .then(|| "it would read or write through gfortran's runtime, which lacks this unit".into());
    check(cx, cx.program[id].name.name.clone(), obstacle, span)
}
