//! The directives among declarations, with the declarations that they bear on.

use std::ops::Range;

use directives::Phrase;
use source::Span;

use super::frame::{Frame, Purpose};
use super::pragmas::{self, Replacement};
use super::variants::{self, callables, instances};
use crate::clang::Edit;
use crate::code::{Code, c};
use crate::marks::Mark;
use crate::tree::{DeclId, DeclKind, Declarative};
use crate::unit::{Result, Unit};

/// The directives that bear on what comes next.
#[derive(Default)]
pub struct Open<'e> {
    /// The number of `declare target` directives.
    targets: usize,
    variants: Vec<&'e Declarative>,
    /// For a function's declaration.
    waiting: Vec<&'e Declarative>,
}

impl<'e> Open<'e> {
    pub fn directive(&mut self, unit: &mut Unit, directive: &'e Declarative) -> Result<()> {
        let mark = unit.marks[directive.mark].clone();
        if mark.begins_with("omp end declare target") {
            self.targets = self.targets.saturating_sub(1);
        } else if mark.begins_with("omp begin declare target")
            || mark.begins_with("omp declare target") && !mark.has_list()
        {
            self.targets += 1;
        } else if mark.begins_with("omp begin declare variant") {
            self.variants.push(directive);
        } else if mark.begins_with("omp end declare variant") {
            self.variants.pop();
        } else if mark.begins_with("omp declare variant")
            || mark.begins_with("acc routine") && !mark.has_list()
        {
            self.waiting.push(directive);
            return Ok(());
        }
        with_list(unit, directive)
    }

    pub fn variable(&mut self, unit: &mut Unit, id: DeclId) -> Result<()> {
        // A lambda's `operator()` is yet to come.
        let decl = unit.clang.decl(id);
        let is_lambda = unit.clang.ty(decl.ty).is_closure;
        if !is_lambda {
            self.finish(unit)?;
        }
        if self.targets > 0 {
            return redeclare(unit, id);
        }
        if is_lambda { share_lambda(unit, id) } else { Ok(()) }
    }

    /// One declaration, which may be that of a template with several instances.
    pub fn functions(&mut self, unit: &mut Unit, functions: &[DeclId]) -> Result<()> {
        for directive in std::mem::take(&mut self.waiting) {
            functions.iter().try_for_each(|&id| apply(unit, directive, id))?;
        }
        if let (Some(begin), []) = (self.variants.last(), functions) {
            let span = unit.marks[begin.mark].span();
            return Err(unit.unsupported(span, "a function template as a variant"));
        }
        for &id in functions {
            if self.targets > 0 {
                redeclare(unit, id)?;
            }
            variants::define(unit, &self.variants, id)?;
        }
        Ok(())
    }

    pub fn finish(&mut self, unit: &mut Unit) -> Result<()> {
        let Some(directive) = std::mem::take(&mut self.waiting).pop() else { return Ok(()) };
        let message = "a function's declaration must follow this directive";
        Err(unit.diagnostics.error(unit.marks[directive.mark].span(), message).reported().into())
    }
}

/// A lambda with no state is a function, which needs no directive to be on a device.
fn share_lambda(unit: &mut Unit, id: DeclId) -> Result<()> {
    const PLACING: [&str; 3] = ["acc routine", "omp declare target", "omp begin declare target"];
    let decl = unit.clang.decl(id);
    let offloads = |mark: &Mark| mark.is_compute || PLACING.iter().any(|it| mark.begins_with(it));
    let pragma = match unit.marks.iter().find(|mark| offloads(mark)) {
        Some(mark) if mark.begins_with("omp") => "#pragma omp declare target enter ( $ ) #end",
        Some(_) => "#pragma acc declare copyin ( $ ) #end",
        None => return Ok(()),
    };
    let is_variable = !unit.clang.ty(decl.ty).is_const && !decl.is_thread_local;
    if is_variable && unit.clang.layout(decl.ty)?.captures.is_empty() {
        let pragma = c!(pragma, unit.global(id)?);
        unit.directives.push(pragma.at(unit.clang.span(decl.at)));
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
fn with_list(unit: &mut Unit, directive: &Declarative) -> Result<()> {
    let mark = unit.marks[directive.mark].clone();
    if mark.begins_with("acc routine") {
        let operands = directive.operands.as_ref().map(pragmas::operands).unwrap_or_default();
        let functions = match mark.names.first().filter(|(range, _)| range.start <= 3) {
            Some((_, found)) => callables(unit, found)?,
            None => Vec::from_iter(operands.first().and_then(|operand| operand.decl)),
        };
        return functions.into_iter().try_for_each(|id| apply(unit, directive, id));
    }
    let mut lists = Vec::new();
    for (range, found) in &mark.names {
        let found = instances(unit, found)?;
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

/// `routine` or `declare variant`, for one function.
fn apply(unit: &mut Unit, directive: &Declarative, function: DeclId) -> Result<()> {
    let mark = unit.marks[directive.mark].clone();
    let Some(own_name) = name(unit, function)? else { return Ok(()) };
    let (is_routine, mut names) = (mark.begins_with("acc routine"), Vec::new());
    for (range, found) in &mark.names {
        let name = match is_routine {
            true => own_name.clone(),
            false => variants::variant(unit, function, found, span_of(&mark, range))?,
        };
        names.push((range.clone(), name));
    }
    for range in &mark.bound {
        let tokens = mark.tokens();
        let phrase = Phrase::new(&tokens).take(range.end).skip(range.start);
        let bound = variants::bound(unit, function, &directive.scopes, phrase)?;
        names.extend(bound.map(|name| (range.clone(), name)));
    }
    if !is_routine || !mark.bound.is_empty() {
        variants::note_base(unit, function)?;
    }
    if is_routine {
        unit.levels.insert(function, level(&mark));
    }
    write(unit, directive, names)?;
    if is_routine && mark.has_list() { Ok(()) } else { redeclare(unit, function) }
}

fn span_of(mark: &Mark, range: &Range<usize>) -> Span {
    Phrase::new(&mark.tokens()).take(range.end).skip(range.start).span()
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
