//! Reductions and mappers. C++ finds one by its scope, its name and its type. Each region declares
//! those that it finds, so that C has no choice left.

use std::collections::VecDeque;
use std::rc::Rc;

use source::Span;

use super::expressions::full;
use super::frame::{Frame, Holder, Purpose};
use super::{cuts, pragmas, statements};
use crate::clang::Form;
use crate::code::{Code, c};
use crate::marks::{Class, Role};
use crate::tree::{DeclId, Declarative, Node, TypeId, TypeKind};
use crate::unit::{Result, Stop, Unit};

/// Declares the reductions that the directive with this number needs.
pub fn reductions(
    frame: &mut Frame,
    holder: &Holder,
    number: usize,
    operands: &[&Rc<Node>],
) -> Result<Code> {
    let (mark, mut code) = (frame.unit.marks[number].clone(), Code::default());
    let tokens = mark.tokens();
    for (operand, node) in mark.operands.iter().zip(operands).filter(|_| mark.begins_with("omp")) {
        let (Role::Item { operator: Some(name), sections: (_, depth), .. }, Some(ty)) =
            (&operand.role, node.ty)
        else {
            continue;
        };
        let (clang, name) = (&frame.unit.clang, &tokens[name.end.max(1) - 1]);
        let chain = clang.chain(ty);
        let ty = clang.ty(clang.innermost(chain[(*depth).min(chain.len() - 1)])).unqualified;
        if constructs::operators::predefined(name.text).is_some() && clang.ty(ty).is_scalar() {
            continue;
        }
        if let Some([combine, initialize]) = reducer(frame.unit, holder, number, name, ty)? {
            let pragma = c!(
                "#pragma omp declare reduction ( $ : $ : $ ( & omp_out , & omp_in ) ) \
                 initializer ( $ ( & omp_priv , & omp_orig ) ) #end",
                Code::word(name.text),
                frame.spell(ty)?,
                combine,
                initialize,
            );
            code.push(pragma.at(name.span));
        }
    }
    Ok(code)
}

/// The combiner and the initialiser: the type's own, else those of its nearest base, else those of its
/// operators.
fn reducer(
    unit: &mut Unit,
    holder: &Holder,
    number: usize,
    name: &directives::Token,
    ty: TypeId,
) -> Result<Option<[Code; 2]>> {
    let mut pending = VecDeque::from([(ty, 0)]);
    while let Some((class, offset)) = pending.pop_front() {
        if let Some(declared) = find(unit, holder, number, name.text, class) {
            let Some(parts) = parts(unit, &declared.functions, class)? else { break };
            if class == ty {
                return Ok(Some(parts));
            }
            let has_initializer = unit.marks[declared.mark].find("initializer").is_some();
            let base = Base { class, offset, parts, has_initializer };
            return base.extend(unit, ty, name.span).map(Some);
        }
        if unit.clang.ty(class).kind == TypeKind::Record {
            let layout = unit.clang.layout(class)?;
            pending.extend(layout.bases.iter().map(|&(base, step)| (base, offset + step)));
        }
    }
    let functions = by_operators(unit, name.text, ty)?;
    parts(unit, &functions, ty)
}

fn parts(unit: &mut Unit, functions: &[DeclId], ty: TypeId) -> Result<Option<[Code; 2]>> {
    let &[combine, initialize] = functions else { return Ok(None) };
    Ok(Some([part(unit, combine, ty, false)?, part(unit, initialize, ty, true)?]))
}

/// A base class that has a reducer.
struct Base {
    class: TypeId,
    offset: u64,
    parts: [Code; 2],
    has_initializer: bool,
}

impl Base {
    /// A copy of a derived class is constructed whole, and then its base gets the initialiser's value.
    fn extend(self, unit: &mut Unit, derived: TypeId, span: Span) -> Result<[Code; 2]> {
        let ([combine, initialize], base) = (self.parts, unit.spell(self.class)?);
        let [to, from, first] = [(); 3].map(|()| unit.fresh(""));
        let [to_base, from_base] = [&to, &from].map(|it| {
            c!("( $ * ) ( ( char * ) $ + $ )", base.clone(), it.clone(), Code::word(self.offset))
        });
        let zero = unit.instance(
            "zero",
            &[derived],
            span,
            "default constructor, which a private copy needs",
        )?;
        let mut start =
            c!("$ ( $ , $ ) ;", part(unit, zero, derived, true)?, to.clone(), from.clone());
        if self.has_initializer {
            let assign = unit.instance(
                "assign",
                &[self.class],
                span,
                "copy assignment, which this clause needs",
            )?;
            let destroy = unit.instance("destroy", &[self.class], span, "destructor")?;
            start.push(c!("$ $ ;", base, first.clone()));
            start.push(c!("$ ( & $ , $ ) ;", initialize, first.clone(), from_base.clone()));
            start.push(c!(
                "$ ( $ , & $ ) ;",
                unit.function(assign)?,
                to_base.clone(),
                first.clone()
            ));
            start.push(c!("$ ( & $ ) ;", unit.function(destroy)?, first));
        }
        let ty = unit.spell(derived)?;
        let parameters = c!("$ * $ , $ * $", ty.clone(), to, ty, from);
        Ok([c!("$ ( $ , $ ) ;", combine, to_base, from_base), start].map(|body| {
            let name = unit.fresh("reduction");
            let head = c!("static inline void $ ( $ )", name.clone(), parameters.clone());
            unit.definitions.push(c!("$ { $ }", head, body).at(span));
            name
        }))
    }
}

/// The latest declaration in the nearest scope. One in a namespace that is not around the directive
/// is found as a function of the type's would be.
fn find<'h>(
    unit: &Unit,
    holder: &Holder<'h>,
    number: usize,
    name: &str,
    ty: TypeId,
) -> Option<&'h Declarative> {
    let suits = |it: &&&Declarative| {
        let (mark, clang) = (&unit.marks[it.mark], &unit.clang);
        let tokens = mark.tokens();
        let own =
            tokens.iter().skip_while(|token| token.text != "(").nth(1).map(|token| token.text);
        let parameter =
            |function: &DeclId| clang.ty(clang.decl(*function).ty).parameters.first().copied();
        let own_type = it
            .functions
            .first()
            .and_then(parameter)
            .map(|it| clang.ty(clang.referred(it)).unqualified);
        let is_in_time = it.mark < number || !is_local(unit, it);
        mark.class == Class::Reduction && own == Some(name) && own_type == Some(ty) && is_in_time
    };
    let nearness = |it: &Declarative| match it.scopes.first() {
        None => 1,
        Some(scope) => {
            holder.scopes.iter().rev().position(|it| it == scope).map_or(0, |depth| depth + 2)
        }
    };
    let candidates = holder.declared.iter().filter(suits);
    let candidates = candidates.filter(|it| nearness(it) > 0 || !is_local(unit, it));
    candidates.max_by_key(|it| (nearness(it), it.mark)).copied()
}

pub fn is_local(unit: &Unit, declared: &Declarative) -> bool {
    declared
        .scopes
        .first()
        .is_some_and(|&it| unit.clang.decl(it).kind == crate::tree::DeclKind::Function)
}

/// The functions of a predefined reduction on a class, if it has the operators.
fn by_operators(unit: &mut Unit, operator: &str, ty: TypeId) -> Result<Vec<DeclId>> {
    let names = match operator {
        _ if unit.clang.ty(ty).kind != TypeKind::Record => return Ok(Vec::new()),
        "+" | "-" => ["add", "zero"],
        "*" => ["multiply", "one"],
        _ => return Ok(Vec::new()),
    };
    let found = names.iter().map(|name| unit.clang.instantiate(name, &[ty]));
    Ok(found.collect::<std::result::Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

/// A C function of two addresses, the destination first. An initialiser's first statement declares
/// the private copy, which is made at that address instead.
fn part(unit: &mut Unit, function: DeclId, ty: TypeId, is_initializer: bool) -> Result<Code> {
    let name = Code::name(crate::code::Entity::Restated(function), "reduction");
    if unit.restated.insert(function, true).is_some() {
        return Ok(name);
    }
    let (body, edits) = (unit.clang.body(function)?, unit.edits.len());
    let mut frame = Frame::new(unit, Purpose::Declaration);
    frame.is_in_kernel = true;
    let (mut variables, mut rest) = (body.parameters.clone(), &body.root.children[..]);
    let mut initializer = None;
    if is_initializer {
        let declared = rest.first().and_then(|it| it.children.first()).ok_or(Stop::Opaque)?;
        variables.insert(0, declared.decl.ok_or(Stop::Opaque)?);
        (initializer, rest) =
            (Some(&declared.children[0]).filter(|it| it.is_present()), &rest[1..]);
    }
    frame.declared.extend(&variables);
    frame.pointers.extend(&variables);
    let [to, from] = [0, 1].map(|position| frame.unit.name(variables[position]));
    let mut code = match initializer {
        Some(it) if frame.type_of(it).is_scalar() => {
            c!("* $ = $ ;", to.clone(), full(&mut frame, it, Form::Value)?)
        }
        Some(it) => c!("$ ;", cuts::initialization(&mut frame, it, to.clone())?),
        None => Code::default(),
    };
    code.push(statements::sequence(&mut frame, rest, 0)?);
    let (ty, span) = (frame.spell(ty)?, frame.span(&body.root));
    let head = c!("static inline void $ ( $ * $ , $ * $ )", name.clone(), ty.clone(), to, ty, from);
    unit.definitions.push(c!("$ { $ }", head, code).at(span));
    unit.lasting_edits.extend(unit.edits.drain(edits..));
    Ok(name)
}

pub fn mapper(unit: &mut Unit, declared: &Declarative) -> Result<Code> {
    let (mark, Some(&function)) = (unit.marks[declared.mark].clone(), declared.functions.first())
    else {
        return Ok(Code::default());
    };
    let body = unit.clang.body(function)?;
    pragmas::pragma(
        &mut Frame::new(unit, Purpose::Declaration),
        &mark,
        &pragmas::operands(&body.root),
        Vec::new(),
    )
}
