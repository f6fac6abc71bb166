//! Finds which of an overloaded name's functions may stand in for another: as its variant, or by `bind`.

use std::rc::Rc;

use directives::Phrase;
use source::Span;

use crate::clang::Request;
use crate::code::{Code, c};
use crate::marks;
use crate::tree::{DeclId, DeclKind, Declarative, Kind, Node, TypeId, TypeKind};
use crate::unit::{Result, Stop, Unit};

/// Puts each template's instances in its place.
pub fn instances(unit: &mut Unit, found: &[DeclId]) -> Result<Vec<DeclId>> {
    let mut all = Vec::new();
    for &id in found {
        all.extend(unit.clang.ask::<Vec<DeclId>>(Request::Instances(id))?);
    }
    Ok(all)
}

/// The same, and a lambda stands for its `operator()`.
pub fn callables(unit: &mut Unit, found: &[DeclId]) -> Result<Vec<DeclId>> {
    let mut all = Vec::new();
    for id in instances(unit, found)? {
        let decl = unit.clang.decl(id);
        match decl.kind == DeclKind::Variable && unit.clang.ty(decl.ty).is_closure {
            true => all.extend(&unit.clang.layout(decl.ty)?.operators),
            false => all.push(id),
        }
    }
    Ok(all)
}

/// Each call of a base must stay a call, since it may become one of another function.
pub fn note_base(unit: &mut Unit, base: DeclId) -> Result<()> {
    unit.bases.insert(base);
    Ok(unit.clang.ask(Request::NeverFold(base))?)
}

fn parameters(unit: &Unit, function: DeclId) -> Option<Vec<TypeId>> {
    let decl = unit.clang.decl(function);
    (decl.kind == DeclKind::Function).then(|| unit.clang.ty(decl.ty).parameters.clone())
}

/// The one with the base's result and parameters, or failing that, more parameters.
fn suiting(unit: &Unit, base: DeclId, candidates: &[DeclId]) -> Option<DeclId> {
    let result = |id: DeclId| unit.clang.ty(unit.clang.decl(id).ty).element;
    let wanted = parameters(unit, base)?;
    let suits = |&id: &DeclId| {
        parameters(unit, id).is_some_and(|own| own.starts_with(&wanted))
            && result(id) == result(base)
    };
    candidates
        .iter()
        .copied()
        .filter(suits)
        .min_by_key(|&id| parameters(unit, id).map(|it| it.len()))
}

fn mismatch(unit: &mut Unit, base: DeclId, span: Span) -> Stop {
    let base = unit.clang.decl(base);
    let ty = &unit.clang.ty(base.ty).name;
    let message =
        format!("no function of this name has the type of `{}`, which is `{ty}`", base.name);
    unit.diagnostics
        .error(span, message)
        .help("of a template, only the instances in use count")
        .reported()
        .into()
}

pub fn variant(unit: &mut Unit, base: DeclId, found: &[DeclId], span: Span) -> Result<Code> {
    let candidates = instances(unit, found)?;
    let is_method = |id: DeclId| unit.clang.decl(id).object.is_some();
    match suiting(unit, base, &candidates).filter(|&it| is_method(it) == is_method(base)) {
        Some(variant) => unit.function(variant),
        None => Err(mismatch(unit, base, span)),
    }
}

/// From the outermost scope on, where an empty name stands for the file.
fn path_of(unit: &Unit, scopes: &[DeclId]) -> Vec<String> {
    let names = scopes.iter().rev().map(|&it| unit.clang.decl(it).name.clone());
    [String::new()].into_iter().chain(names.filter(|it| !it.is_empty())).collect()
}

fn look_up(unit: &mut Unit, parts: &[&[String]]) -> Result<Vec<DeclId>> {
    let path = Vec::from_iter(parts.iter().copied().flatten().map(String::as_str));
    Ok(unit.clang.ask(Request::LookUp(&path))?)
}

/// What `bind` names, anywhere in the scopes around it. `None` for a string that is only a symbol.
pub fn bound(
    unit: &mut Unit,
    base: DeclId,
    scopes: &[DeclId],
    name: Phrase,
) -> Result<Option<Code>> {
    let is_string = name.first().starts_with('"');
    let words = name.split("::").into_iter().map(|it| it.first().trim_matches('"').to_owned());
    let (words, mut found) = (Vec::from_iter(words), Vec::new());
    for depth in 0..=scopes.len() {
        if found.is_empty() {
            let around = path_of(unit, &scopes[depth..]);
            found = look_up(unit, &[&around, &words])?;
        }
    }
    let candidates = callables(unit, &found)?;
    let other = suiting(unit, base, &candidates);
    match other.filter(|&it| parameters(unit, it) == parameters(unit, base)) {
        Some(other) => adapted(unit, base, other, name.span()).map(Some),
        None if is_string => Ok(None),
        None if found.is_empty() => {
            let message = format!("`{}` is not declared", words.join("::"));
            Err(unit.diagnostics.error(name.span(), message).reported().into())
        }
        None => Err(mismatch(unit, base, name.span())),
    }
}

/// `other`, as a function that takes `this` exactly if the base does.
fn adapted(unit: &mut Unit, base: DeclId, other: DeclId, span: Span) -> Result<Code> {
    let (decl, object) = (unit.clang.decl(base), unit.clang.decl(other).object);
    let class = |object: Option<TypeId>| object.map(|it| unit.clang.ty(it).unqualified);
    if class(decl.object) == class(object) {
        return unit.function(other);
    }
    let has_state = match object {
        Some(it) => !unit.clang.ty(it).is_closure || !unit.clang.layout(it)?.captures.is_empty(),
        None => false,
    };
    let names = Vec::from_iter(decl.parameter_names.iter().map(|_| unit.fresh("")));
    let name = unit.fresh(&unit.clang.decl(other).name);
    let head = match unit.signature(decl.ty, decl.object, name.clone(), names.clone()) {
        Ok(head) if !has_state => head,
        Err(Stop::Failed) => return Err(Stop::Failed),
        _ => return Err(unit.unsupported(span, "binding to this other kind of function")),
    };
    let mut arguments = Vec::new();
    if let Some(closure) = object {
        arguments.push(c!("& ( $ ) { 0 }", unit.spell(closure)?));
    }
    let call = c!("$ ( $ )", unit.function(other)?, Code::list(arguments.into_iter().chain(names)));
    let is_void = unit.clang.ty(unit.clang.ty(decl.ty).element).kind == TypeKind::Void;
    let template = if is_void { "static $ { $ ; }" } else { "static $ { return $ ; }" };
    unit.declarations.push(c!("static $ ;", head.clone()).at(span));
    unit.definitions.push(c!(template, head, call).at(span));
    Ok(name)
}

/// A function that is defined inside these `begin declare variant` directives. Its base has its name
/// and its parameters, outside their namespaces.
pub fn define(unit: &mut Unit, open: &[&Declarative], id: DeclId) -> Result<()> {
    let decl = unit.clang.decl(id);
    let (Some(outermost), true) = (open.first(), decl.has_fixed_body) else { return Ok(()) };
    let (outside, name) = (path_of(unit, &outermost.scopes), [decl.name.clone()]);
    let inside = Vec::from_iter(open.iter().map(|it| marks::namespace(it.mark)));
    let overloads = look_up(unit, &[&outside, &name])?;
    let siblings = look_up(unit, &[&outside, &inside, &name])?;
    let are_twins = |one: DeclId, other: DeclId| parameters(unit, one) == parameters(unit, other);
    let base = overloads.iter().find(|&&it| are_twins(it, id)).filter(|_| siblings.contains(&id));
    let Some(&base) = base else { return Ok(()) };

    // In the namespace, the variants of a name hide its other overloads.
    if overloads.iter().any(|&it| !siblings.iter().any(|&sibling| are_twins(it, sibling))) {
        refuse_converting_calls(unit, id, &siblings)?;
    }
    let pragma = c!(
        "#pragma omp declare variant ( $ ) match ( user = { condition ( 1 ) } ) #end",
        variant(unit, base, &[id], unit.clang.span(decl.at))?
    );
    note_base(unit, base)?;
    unit.namesakes.extend(decl.symbol.clone());
    unit.function(base)?;
    let code = c!("$ $ ;", pragma, unit.prototype(base)?);
    unit.directives.push(code.at(unit.clang.span(decl.at)));
    Ok(())
}

fn refuse_converting_calls(unit: &mut Unit, caller: DeclId, callees: &[DeclId]) -> Result<()> {
    let is_converted = |it: &Rc<Node>| {
        it.kind == Kind::Conversion && !matches!(&*it.detail, "LValueToRValue" | "NoOp")
    };
    let body = unit.clang.body(caller)?;
    let mut calls = body.root.all().filter(|it| it.decl.is_some_and(|it| callees.contains(&it)));
    match calls.find(|call| call.children.iter().skip(1).any(is_converted)) {
        Some(call) => {
            let what = "calling another overload of a variant's name without its scope";
            Err(unit.unsupported(unit.clang.span(call.at), what))
        }
        None => Ok(()),
    }
}
