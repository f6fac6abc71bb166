//! Goes through a file: first the directives among its declarations, and then its functions.

use std::rc::Rc;

use directives::Phrase;
use rustc_hash::FxHashSet;

use super::frame::{Frame, Holder, Purpose};
use super::pragmas::{self, Replacement};
use super::{declared, regions};
use crate::clang::Edit;
use crate::code::{Code, c};
use crate::marks::{Class, Mark};
use crate::tree::{DeclId, DeclKind, Declarative, Entry, Kind, Node};
use crate::unit::{Result, Stop, Unit};
use crate::usage::Use;

/// Goes on after a fault, so that one run reports several.
pub fn restate(unit: &mut Unit, entries: &[Entry]) -> Result<()> {
    let (mut outcome, mut declared) = (Ok(()), Vec::new());
    // The open `declare target` directives, and those that wait for a function's declaration.
    let (mut open, mut waiting) = (0_usize, Vec::new());
    for entry in entries {
        let done = match entry {
            Entry::Directive(directive) => {
                let mark = unit.marks[directive.mark].clone();
                let has_list = mark.names.iter().any(|(range, _)| range.start <= 3)
                    || mark.begins_with("omp declare target") && !mark.names.is_empty();
                if mark.begins_with("omp end declare target") {
                    open = open.saturating_sub(1);
                } else if mark.begins_with("omp begin declare target")
                    || mark.begins_with("omp declare target") && !has_list
                {
                    open += 1;
                }
                match mark.class {
                    Class::Reduction | Class::Mapper => {
                        declared.push(directive);
                        file_mapper(unit, directive)
                    }
                    _ if mark.begins_with("omp declare variant")
                        || mark.begins_with("acc routine") && !has_list =>
                    {
                        waiting.push(directive);
                        Ok(())
                    }
                    _ => declarative(unit, directive),
                }
            }
            Entry::Variable(id) if open > 0 => redeclare(unit, *id),
            Entry::Functions(functions) => {
                let applied = waiting
                    .drain(..)
                    .try_for_each(|it| functions.iter().try_for_each(|&id| apply(unit, it, id)));
                applied.and(
                    functions.iter().filter(|_| open > 0).try_for_each(|&id| redeclare(unit, id)),
                )
            }
            Entry::Variable(_) | Entry::Holder { .. } => Ok(()),
        };
        outcome = outcome.and(done);
    }
    for entry in entries {
        if let Entry::Holder { function, scopes } = entry {
            outcome = outcome.and(holder(unit, *function, scopes, &declared));
        }
    }
    outcome
}

fn file_mapper(unit: &mut Unit, directive: &Declarative) -> Result<()> {
    if unit.marks[directive.mark].class == Class::Mapper && !declared::is_local(unit, directive) {
        let pragma = declared::mapper(unit, directive)?;
        unit.directives.push(pragma);
    }
    Ok(())
}

/// Declares a variable or a function again, where a directive bears on it.
fn redeclare(unit: &mut Unit, id: DeclId) -> Result<()> {
    let decl = unit.clang.decl(id);
    let declaration = match decl.kind {
        _ if decl.symbol.is_none() => return Ok(()),
        // Such a constant is on every device anyway, and may have no address.
        DeclKind::Variable
            if unit.clang.ty(decl.ty).is_const
                && unit.clang.ty(decl.ty).is_number()
                && !decl.is_set_by_code =>
        {
            return Ok(());
        }
        DeclKind::Variable if decl.is_thread_local => return Ok(()),
        DeclKind::Variable => c!("extern $ $ ;", unit.spell(decl.ty)?, unit.global(id)?),
        _ if decl.is_trivial || decl.is_builtin => return Ok(()),
        _ => {
            unit.function(id)?;
            c!("$ ;", unit.prototype(id)?)
        }
    };
    unit.directives.push(declaration.at(unit.clang.span(decl.at)));
    Ok(())
}

fn write(unit: &mut Unit, directive: &Declarative, names: Vec<Replacement>) -> Result<()> {
    let mark = unit.marks[directive.mark].clone();
    let operands = directive.operands.as_ref().map(pragmas::operands).unwrap_or_default();
    if mark.begins_with("omp threadprivate") {
        for id in operands.iter().filter_map(|operand| operand.decl) {
            if unit.clang.decl(id).symbol.is_none() {
                let message = "`threadprivate` takes only static variables";
                return Err(unit.diagnostics.error(mark.span(), message).reported().into());
            }
            unit.threadprivate.insert(id);
            unit.edits.push(Edit::Threadprivate(id));
        }
    }
    let pragma =
        pragmas::pragma(&mut Frame::new(unit, Purpose::Declaration), &mark, &operands, names)?;
    unit.directives.push(pragma);
    Ok(())
}

/// The name of a variable or a function, unless it is a template or has no symbol.
fn name(unit: &mut Unit, id: DeclId) -> Result<Option<Code>> {
    let decl = unit.clang.decl(id);
    match decl.kind {
        DeclKind::Variable if decl.symbol.is_some() => unit.global(id).map(Some),
        DeclKind::Function if decl.symbol.is_some() => unit.function(id).map(Some),
        DeclKind::Variable => Err(unit
            .diagnostics
            .error(unit.clang.span(decl.at), "a directive that lists this needs a static variable")
            .reported()
            .into()),
        _ => Ok(None),
    }
}

/// A directive that lists its own subjects. It bears on each function of an overloaded name.
fn declarative(unit: &mut Unit, directive: &Declarative) -> Result<()> {
    let mark = unit.marks[directive.mark].clone();
    if mark.begins_with("acc routine") {
        return mark.names[0].1.iter().try_for_each(|&id| apply(unit, directive, id));
    }
    let mut lists = Vec::new();
    for (range, found) in &mark.names {
        let names = found.iter().map(|&id| name(unit, id)).collect::<Result<Vec<_>>>()?;
        let mut list = Code::list(names.into_iter().flatten());
        // A template needs no directive to be on a device, but the list cannot be empty.
        if list.is_empty() {
            list = unit.fresh("template");
            unit.declarations.push(c!("void $ ( void ) ;", list.clone()));
        }
        lists.push((range.clone(), list));
    }
    write(unit, directive, lists)
}

/// `routine` or `declare variant`, for one function. Its other names are those of functions with the
/// same parameters, or failing that, more.
fn apply(unit: &mut Unit, directive: &Declarative, function: DeclId) -> Result<()> {
    let mark = unit.marks[directive.mark].clone();
    let Some(own_name) = name(unit, function)? else { return Ok(()) };
    let is_routine = mark.begins_with("acc routine");
    let is_named = is_routine && mark.names.first().is_some_and(|(range, _)| range.start <= 3);
    let parameters =
        |unit: &Unit, id: DeclId| unit.clang.ty(unit.clang.decl(id).ty).parameters.clone();
    let mut names = Vec::from_iter(
        mark.names.iter().take(usize::from(is_named)).map(|it| (it.0.clone(), own_name.clone())),
    );
    for (range, found) in &mark.names[usize::from(is_named)..] {
        let suits = |id: &&DeclId| {
            unit.clang.decl(**id).kind == DeclKind::Function
                && parameters(unit, **id).starts_with(&parameters(unit, function))
        };
        let other =
            found.iter().filter(suits).min_by_key(|&&id| parameters(unit, id).len()).copied();
        let Some(other) = other.map(|id| name(unit, id)).transpose()?.flatten() else {
            let span = Phrase::new(&mark.tokens()).take(range.end).skip(range.start).span();
            return Err(
                unit.unsupported(span, "a template here, or a function whose parameters differ,")
            );
        };
        names.push((range.clone(), other));
    }
    if !is_routine || mark.find("bind").is_some() {
        unit.bases.insert(function);
    }
    if is_routine {
        unit.levels.insert(function, level(&mark));
    }
    write(unit, directive, names)?;
    if is_named { Ok(()) } else { redeclare(unit, function) }
}

/// The clause of `routine` that the regions in its function need too.
fn level(mark: &Mark) -> Code {
    let tokens = mark.tokens();
    let Some(start) = ["gang", "worker", "vector", "seq"].iter().find_map(|it| mark.find(it))
    else {
        return c!("seq");
    };
    let inside = Phrase::new(&tokens).skip(start + 1).bracketed("(");
    pragmas::written(&tokens[start..start + 1 + inside.map_or(0, |(inside, _)| inside.len() + 2)])
}

fn holder(
    unit: &mut Unit,
    function: DeclId,
    scopes: &[DeclId],
    declared: &[&Declarative],
) -> Result<()> {
    let body = unit.clang.body(function)?;
    let root: &Rc<Node> = &body.root;
    let uses = unit.usage.of(unit.clang, std::slice::from_ref(root), Use::Read)?;
    let own = root
        .all()
        .filter(|node| node.kind == Kind::Declared && node.detail.is_empty())
        .filter_map(|node| node.decl);
    let is_exclusive = |id: &DeclId| {
        let decl = unit.clang.decl(*id);
        let ty = unit.clang.ty(unit.clang.innermost(decl.ty));
        // A constructor sees its object's address.
        decl.symbol.is_none()
            && !ty.is_reference()
            && !ty.has_constructor
            && !ty.has_copier
            && uses.get(id) != Some(&Use::Escapes)
    };
    // A constructor's initialisers are not in its body, and may keep a parameter's address.
    let parameters =
        body.parameters.iter().copied().filter(|_| unit.clang.decl(function).symbol.is_some());
    let exclusive = FxHashSet::from_iter(own.chain(parameters).filter(is_exclusive));
    let holder = Holder { function, root: root.clone(), scopes, exclusive, declared };
    match regions::among(unit, &holder, std::slice::from_ref(root), false) {
        Err(Stop::Opaque) => {
            let span = unit.clang.span(unit.clang.decl(function).at);
            Err(unit.unsupported(span, "the C++ in one of this function's constructs"))
        }
        other => other,
    }
}
