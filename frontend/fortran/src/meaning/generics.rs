//! The rules on generic interfaces: each specific procedure fits its generic name, and no call fits two.

use std::iter::zip;
use std::rc::Rc;

use directives::Result;

use super::characteristics::are_ambiguous;
use super::context::{Context, all};
use super::names;
use super::operators::is_intrinsic_operation;
use crate::tree::{Attributes, Ident, Length, Origin, Procedure, Program, Symbol, SymbolId, Type};

/// `members` are the specific procedures, each with the position of its passed object.
pub fn check_generic(
    cx: &mut Context,
    generic: &Ident,
    members: &[(SymbolId, Option<usize>)],
) -> Result<()> {
    let (name, span, mut known) =
        (&generic.name, generic.span, Vec::<(SymbolId, Rc<Procedure>, Option<usize>)>::new());
    for &(id, pass) in members {
        let own = cx.program[id].name.name.clone();
        let Some(procedure) = cx.procedure(id)?.filter(|it| {
            it.dummies.is_some() && it.origin != Origin::Abstract
                || pass.is_some()
                || it.origin == Origin::Abstract
                    && !cx.program[cx.scope].generics.contains_key(name)
        }) else {
            fail!(cx, span, "`{own}` needs an explicit interface to be in `{name}`")
        };
        all(procedure
            .dummies()
            .iter()
            .filter(|&&it| !names::may_become_procedure(cx, it) || cx.facts(it).is_some())
            .copied()
            .collect::<Vec<_>>()
            .into_iter()
            .map(|it| cx.resolve(it)))?;
        if let Some(fault) = misfit(&cx.program, name, &procedure) {
            fail!(cx, span, "`{own}` cannot be in `{name}`: {fault}");
        }
        for (other, theirs, their_pass) in known
            .iter()
            .filter(|it| {
                it.0 != id
                    && !(cx.program[it.0].name.name == own && it.1.origin == Origin::External)
            })
            .cloned()
            .collect::<Vec<_>>()
        {
            ensure!(
                cx,
                theirs.is_subroutine == procedure.is_subroutine,
                span,
                "`{name}` cannot hold both functions and subroutines"
            );
            ensure!(
                cx,
                !are_ambiguous(
                    &cx.program,
                    [(&procedure, pass), (&theirs, their_pass)],
                    name.contains('(')
                ),
                span,
                "a reference to `{name}` could mean either `{}` or `{own}`",
                cx.program[other].name.name
            );
        }
        known.push((id, procedure, pass));
    }
    Ok(())
}

/// Why a procedure cannot define an operator, assignment or a transfer.
fn misfit(program: &Program, generic: &str, procedure: &Procedure) -> Option<&'static str> {
    let (word, rest) = generic.split_once('(')?;
    let operator = rest.strip_suffix(')')?;
    let dummies = Vec::from_iter(procedure.dummies().iter().map(|&it| &program[it]));
    let Some(objects) = dummies.iter().map(|it| it.as_object()).collect::<Option<Vec<_>>>() else {
        return Some("its arguments must be data");
    };
    let operands = Vec::from_iter(objects.iter().map(|it| (it.ty, it.rank())));
    let is_read = |it: &&Symbol| {
        it.attributes & Attributes::INTENT == Attributes::IN || it.has(Attributes::VALUE)
    };
    let counts = match operator {
        "+" | "-" => 1..=2,
        ".not." => 1..=1,
        ".and." | ".or." | ".eqv." | ".neqv." => 2..=2,
        _ if operator.starts_with('.') => 1..=2,
        _ => 2..=2,
    };
    let rules = match (word, &operands[..]) {
        _ if dummies.iter().any(|it| it.has(Attributes::OPTIONAL)) => {
            return Some("no argument can be optional");
        }
        ("operator", _) => vec![
            (
                procedure.result.is_some() && counts.contains(&dummies.len()),
                "it must be a function with one argument for each operand",
            ),
            (dummies.iter().all(is_read), "its arguments need `intent(in)`"),
            (
                !is_intrinsic_operation(operator, &operands),
                "the operator already has a meaning for such operands",
            ),
            (
                procedure
                    .result
                    .and_then(|it| program[it].as_object())
                    .is_none_or(|it| it.length != Length::Assumed),
                "its result cannot have an assumed length",
            ),
        ],
        ("assignment", &[(target, rank), (source, other)]) => vec![
            (
                procedure.is_subroutine && procedure.alternate_returns == 0,
                "it must be a subroutine",
            ),
            (
                dummies[0].has(Attributes::OUT | Attributes::POINTER) && is_read(&dummies[1]),
                "its first argument needs `intent(out)` or `intent(inout)`, and its second `intent(in)`",
            ),
            (
                !(target.is_numeric() && source.is_numeric()
                    || target.is_logical() && source.is_logical()
                    || target.is_text() && source == target)
                    || other != 0 && other != rank,
                "assignment already has a meaning for such operands",
            ),
        ],
        ("assignment", _) => return Some("it must have two arguments"),
        _ => return misfit_transfer(program, word == "read", operator == "formatted", procedure),
    };
    rules.into_iter().find(|(holds, _)| !holds).map(|(_, fault)| fault)
}

fn misfit_transfer(
    program: &Program,
    is_input: bool,
    is_formatted: bool,
    procedure: &Procedure,
) -> Option<&'static str> {
    let (read, changed, set) = (Attributes::IN, Attributes::INTENT, Attributes::OUT);
    type TypeTest = fn(Type) -> bool;
    let is_record: TypeTest = |it| it.derived().is_some();
    let is_text: TypeTest = |it| it == Type::Character;
    let mut wanted = vec![
        (is_record, 0, if is_input { changed } else { read }),
        (Type::is_integer, 0, read),
        (is_text, 0, read),
        (Type::is_integer, 1, read),
        (Type::is_integer, 0, set),
        (is_text, 0, changed),
    ];
    if !is_formatted {
        wanted.drain(2..4);
    }
    let fits = |(&dummy, (has_type, rank, intent)): (&SymbolId, (TypeTest, usize, Attributes))| {
        program[dummy].as_object().is_some_and(|it| {
            has_type(it.ty)
                && it.rank() == rank
                && matches!(it.length, Length::NotText | Length::Assumed)
                && (rank == 0 || program[dummy].is_described())
                && it.ty.derived().is_none_or(|id| it.is_polymorphic == program[id].is_extensible())
        }) && program[dummy].attributes & (Attributes::INTENT | Attributes::HOLDER) == intent
    };
    let is_fit = procedure.is_subroutine
        && procedure.dummies().len() == wanted.len()
        && zip(procedure.dummies(), wanted).all(fits);
    (!is_fit).then_some("its arguments must have the types, ranks and intents that the standard gives for such a transfer")
}
