//! Input and output statements: their specifiers, and their items.

use std::collections::BTreeSet;
use std::rc::Rc;

use directives::Result;
use rustc_hash::FxHashMap;
use source::Span;

use super::arguments::Actual;
use super::calls::Candidate;
use super::context::{Context, all};
use super::definable::Change;
use super::designators::described;
use super::formats::format_fault;
use super::{calls, definable, designators, expr, foreign, intrinsics, names, operators, values};
use crate::options::Revision;
use crate::syntax::ast;
use crate::tree::{
    Attributes, Callee, Constant, Control, DerivedId, Expr, ExprKind, Io, Item, Specifier,
    SymbolKind, Type,
};
use crate::tree::{Name, SymbolId};

/// What a specifier takes.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Integer,
    /// Text, which if it is a constant is one of these words, where there are any.
    Text(&'static str),
    SetInteger,
    SetText,
    SetLogical,
    Label,
    Unit,
    Format,
}

use Takes::*;

const ALL: &str = "read write open close inquire rewind backspace end file flush wait";

/// The names, the statements that have them, and what they take there.
#[rustfmt::skip]
const SPECIFIERS: &[(&str, &str, Takes)] = &[
    ("unit", ALL, Unit), ("iostat", ALL, SetInteger), ("iomsg", ALL, SetText), ("err", ALL, Label),
    ("end eor", "read wait", Label), ("fmt nml", "read write", Format), ("rec pos", "read write", Integer),
    ("size", "read", SetInteger), ("id", "read write", SetInteger), ("id", "wait inquire", Integer),
    ("advance", "read write", Text("yes no")), ("asynchronous", "read write open", Text("yes no")),
    ("blank", "read open", Text("null zero")), ("pad", "read open", Text("yes no")),
    ("decimal", "read write open", Text("comma point")), ("delim", "write open", Text("apostrophe quote none")),
    ("round", "read write open", Text("up down zero nearest compatible processor_defined")),
    ("sign", "write open", Text("plus suppress processor_defined")),
    ("file", "open inquire", Text("")), ("newunit", "open", SetInteger), ("recl", "open", Integer),
    ("status", "open", Text("old new scratch replace unknown")), ("status", "close", Text("keep delete")),
    ("access", "open", Text("sequential direct stream append")), ("action", "open", Text("read write readwrite")),
    ("form", "open", Text("formatted unformatted binary")), ("position", "open", Text("asis rewind append")),
    ("encoding", "open", Text("default utf-8")), ("carriagecontrol convert", "open", Text("")),
    ("access action asynchronous blank carriagecontrol convert decimal delim direct encoding form", "inquire", SetText),
    ("formatted name pad position read readwrite round sequential sign stream unformatted write", "inquire", SetText),
    ("exist named opened pending", "inquire", SetLogical), ("nextrec number pos recl size iolength", "inquire", SetInteger),
];

/// What a procedure's labels stand for, other than places to jump to.
#[derive(Default)]
pub struct Formats {
    /// The `format` statements.
    pub texts: FxHashMap<u32, Rc<[u8]>>,
    /// The labels that `assign` statements give to each variable, which then holds that number.
    pub assigned: FxHashMap<Name, BTreeSet<u32>>,
}

/// The text of the format whose label a variable holds, if `assign` gives it any.
fn assigned_format(cx: &mut Context, variable: &Expr, formats: &Formats) -> Result<Option<Expr>> {
    let name = variable.as_symbol().map(|it| &cx.program[it].name.name);
    let labels = name.and_then(|it| formats.assigned.get(it)).into_iter().flatten();
    let texts = Vec::from_iter(labels.filter_map(|it| Some((*it, formats.texts.get(it)?))));
    let Some(longest) = texts.iter().map(|it| it.1.len()).max() else { return Ok(None) };
    let (span, mut chosen) = (variable.span, None);
    let padded = |text: &[u8]| {
        let bytes = text.iter().copied().chain(std::iter::repeat(b' ')).take(longest);
        Expr::constant(Type::Character, Constant::Text(bytes.collect()), span)
    };
    for (label, text) in texts {
        let label = Expr::integer(variable.ty, label, span);
        let is_it = operators::binary(cx, "==", variable.clone(), label, span)?;
        let choice = [padded(text), chosen.unwrap_or_else(|| padded(b"")), is_it].map(Actual::from);
        chosen = Some(intrinsics::intrinsic_function(cx, "merge", choice.into(), span)?);
    }
    Ok(chosen)
}

pub fn check_format(cx: &mut Context, text: &[u8], span: Span) -> Result<()> {
    match format_fault(text) {
        Some((what, true)) => cx.frown(true, span, what),
        Some((fault, false)) => fail!(cx, span, "{fault}"),
        None => Ok(()),
    }
}

fn as_label(expr: &ast::Expr) -> Option<u32> {
    if let ast::ExprKind::Integer(number, None) = expr.kind { number.try_into().ok() } else { None }
}

fn format_specifier(
    cx: &mut Context,
    name: &str,
    written: &ast::Expr,
    formats: &Formats,
) -> Result<Specifier> {
    let span = written.span;
    if let Some(group) = written.as_name()
        && let Some(id) = names::lookup(cx, group)
        && let SymbolKind::Namelist(members) = cx.program[id].kind.clone()
    {
        return Ok(Specifier::Namelist(
            group.clone(),
            all(members
                .into_iter()
                .map(|it| Ok((local_name(cx, id, it), designators::named(cx, it, span)?))))?,
        ));
    }
    ensure!(cx, name != "nml", span, "expected the name of a namelist");
    if written.is_star() {
        return Ok(Specifier::Star);
    }
    if let Some(label) = as_label(written) {
        let Some(text) = formats.texts.get(&label) else {
            fail!(cx, span, "no `format` statement has the label {label}")
        };
        return Ok(Specifier::Value(Expr::constant(
            Type::Character,
            Constant::Text(text.clone()),
            span,
        )));
    }
    let text = expr::value(cx, written)?;
    if let Some(chosen) = assigned_format(cx, &text, formats)? {
        return Ok(Specifier::Value(chosen));
    }
    let holds_hollerith = text.ty.is_plain()
        && cx.program.is_variable(&text)
        && (text.rank() > 0 || !text.ty.is_integer() || text.as_symbol().is_none());
    cx.frown(holds_hollerith, span, "a format in a variable that is no text")?;
    ensure!(
        cx,
        (text.ty == Type::Character || holds_hollerith) && text.size() != Some(0),
        span,
        "a format must be a label, a character string or `*`"
    );
    if let Some(constant) = text.as_text() {
        check_format(cx, constant, span)?;
    }
    Ok(Specifier::Value(text))
}

fn specifier(
    cx: &mut Context,
    name: &str,
    takes: Takes,
    written: &ast::Expr,
    formats: &Formats,
) -> Result<Specifier> {
    let span = written.span;
    let set = |cx: &mut Context, wanted, test| {
        expr::variable(cx, written).and_then(|it| values::require_scalar(cx, it, wanted, test))
    };
    Ok(Specifier::Value(match takes {
        Format => return format_specifier(cx, name, written, formats),
        Label => {
            return as_label(written)
                .map(Specifier::Label)
                .ok_or_else(|| cx.error(span, "expected a label"));
        }
        Unit if written.is_star() => return Ok(Specifier::Star),
        Unit => expr::value(cx, written)?,
        Integer => expr::scalar_integer(cx, written)?,
        SetInteger => set(cx, "an integer", Type::is_integer)?,
        SetLogical => set(cx, "a logical", Type::is_logical)?,
        SetText => set(cx, "a character string", |ty| ty == Type::Character)?,
        Text(words) => {
            let text = expr::scalar_text(cx, written)?;
            let is_known = |given: &Rc<[u8]>| {
                words.is_empty()
                    || words
                        .split(' ')
                        .any(|it| it.as_bytes().eq_ignore_ascii_case(given.trim_ascii_end()))
            };
            ensure!(
                cx,
                text.as_text().is_none_or(is_known),
                span,
                "`{name}` takes one of these: {}",
                words.replace(' ', ", ")
            );
            text
        }
    }))
}

pub fn io_statement(
    cx: &mut Context,
    written: &ast::Io,
    formats: &Formats,
    span: Span,
) -> Result<Io> {
    let verb = written.verb;
    let is_transfer = matches!(verb, "read" | "write");
    let mut io = Io { verb, specifiers: Vec::new(), items: Vec::new(), defined: Vec::new() };
    let handles_faults = written
        .specifiers
        .iter()
        .flat_map(|it| &it.keyword)
        .any(|it| matches!(&*it.name, "err" | "iostat"));
    for (position, ast::Argument { keyword, value }) in written.specifiers.iter().enumerate() {
        let name = match (keyword, position) {
            (Some(keyword), _) => &*keyword.name,
            (None, 0) => "unit",
            (None, 1)
                if is_transfer
                    && written.specifiers[0]
                        .keyword
                        .as_ref()
                        .is_none_or(|it| &*it.name == "unit") =>
            {
                "fmt"
            }
            _ => fail!(cx, value.span, "this specifier needs a keyword"),
        };
        let row = SPECIFIERS
            .iter()
            .filter(|(_, verbs, _)| verbs.contains(verb))
            .find_map(|(names, _, takes)| Some((names.split(' ').find(|it| *it == name)?, *takes)));
        let Some((name, takes)) = row else {
            fail!(cx, value.span, "`{verb}` cannot have `{name}` here")
        };
        let is_in = |names: &str| names.split(' ').any(|it| it == name);
        if is_in("iomsg pos id asynchronous decimal round sign encoding stream pending")
            || is_transfer && is_in("blank delim pad")
        {
            cx.needs(Revision::F2003, value.span, &format!("`{name}` here"))?;
        } else if name == "newunit" {
            cx.needs(Revision::F2008, value.span, "`newunit`")?;
        }
        // A program may try a wrong word, to see the fault reported.
        let given = specifier(
            cx,
            name,
            if handles_faults && !is_transfer && matches!(takes, Text(_)) {
                Text("")
            } else {
                takes
            },
            value,
            formats,
        )?;
        if let (SetInteger | SetLogical, Specifier::Value(it)) = (takes, &given)
            && it.ty.kind() != Some(cx.kinds().integer)
        {
            let revision = if takes == SetInteger { Revision::F2003 } else { Revision::F2008 };
            cx.needs(revision, value.span, &format!("`{name}` of another kind than the default"))?;
        }
        let name = if name == "nml" { "fmt" } else { name };
        ensure!(cx, !io.has(name), value.span, "`{name}` is given twice");
        io.specifiers.push((name, given));
    }
    ensure!(
        cx,
        written.items.is_empty() || is_transfer || io.has("iolength"),
        span,
        "`{verb}` takes no items"
    );
    io.items = items(cx, &written.items, verb == "read")?;
    if is_transfer {
        check_transfer(cx, &io, span)?;
    } else {
        check_file_statement(cx, &io, handles_faults, span)?;
    }
    let members =
        if let Some(Specifier::Namelist(_, members)) = io.get("fmt") { &members[..] } else { &[] };
    let mut defined = Vec::new();
    let generic = format!("{verb}({}formatted)", if io.has("fmt") { "" } else { "un" });
    for value in transferred(&io.items).into_iter().chain(members.iter().map(|it| &it.1)) {
        find_transfers(cx, value, &generic, &mut defined)?;
    }
    for (_, member) in members {
        if member.is_polymorphic && member.rank() > 0 {
            return Err(cx.unsupported(span, "a polymorphic array in a namelist"));
        } else if verb == "read" {
            definable::require_definable(cx, member, Change::Value)?;
        }
    }
    Ok(Io { defined, ..io })
}

fn transferred(items: &[Item]) -> Vec<&Expr> {
    items
        .iter()
        .flat_map(|item| match item {
            Item::Value(value) => vec![value],
            Item::Loop(_, inner) => transferred(inner),
        })
        .collect()
}

/// The control of a `do` loop, or of an implied one among the items.
pub fn loop_control(cx: &mut Context, control: &ast::Control) -> Result<Control> {
    let index = expr::variable(cx, &(&control.variable).into())?;
    let is_number = index.rank() == 0 && matches!(index.ty, Type::Integer(_) | Type::Real(_));
    let Some(variable) = index.as_symbol().filter(|_| is_number) else {
        fail!(cx, index.span, "a loop's variable must be a scalar integer")
    };
    cx.frown(!index.ty.is_integer(), index.span, "a real variable of a loop")?;
    let mut bound = |written: &ast::Expr| {
        let bound = expr::value(cx, written)?;
        ensure!(
            cx,
            bound.rank() == 0 && matches!(bound.ty, Type::Integer(_) | Type::Real(_)),
            bound.span,
            "a loop's bound must be a scalar integer"
        );
        cx.frown(!bound.ty.is_integer(), bound.span, "a real bound of a loop")?;
        Ok(bound)
    };
    let (start, end, step) = (
        bound(&control.start)?,
        bound(&control.end)?,
        control.step.as_ref().map(bound).transpose()?,
    );
    ensure!(
        cx,
        !step.as_ref().and_then(Expr::as_constant).is_some_and(|it| {
            it.is_zero()
                || index.ty.is_integer() && it.as_real().is_some_and(|it| it.to_f64().abs() < 1.0)
        }),
        index.span,
        "a loop's step cannot be zero"
    );
    Ok(Control { variable, start, end, step })
}

fn items(cx: &mut Context, written: &[ast::Expr], is_input: bool) -> Result<Vec<Item>> {
    all(written.iter().map(|item| match &item.kind {
        ast::ExprKind::ImpliedDo(inner, control) => {
            let control = loop_control(cx, control)?;
            cx.frame.counters.push(control.variable);
            let inner = items(cx, inner, is_input);
            cx.frame.counters.pop();
            Ok(Item::Loop(control, inner?))
        }
        _ if is_input => expr::variable(cx, item).map(Item::Value),
        _ => expr::value(cx, item).map(Item::Value),
    }))
}

/// Finds the procedure that transfers a value, or else those for its components.
fn find_transfers(
    cx: &mut Context,
    value: &Expr,
    generic: &str,
    found: &mut Vec<(DerivedId, Callee)>,
) -> Result<()> {
    let span = value.span;
    ensure!(
        cx,
        !matches!(value.ty, Type::Boz | Type::Unlimited),
        span,
        "{} cannot be read or written",
        cx.show(value.ty)
    );
    let Some(id) = value.ty.derived() else { return Ok(()) };
    let sample = |ty, rank| {
        Actual::from(Expr { shape: vec![None; rank], ..Expr::constant(ty, Constant::Zero, span) })
    };
    let integer = cx.integer_type();
    let mut actuals = vec![
        Expr { is_polymorphic: true, ..sample(value.ty, 0).value }.into(),
        sample(integer, 0),
        sample(Type::Character, 0),
        sample(integer, 1),
        sample(integer, 0),
        sample(Type::Character, 0),
    ];
    if generic.contains("(un") {
        actuals.drain(2..4);
    }
    if let Some(Candidate { procedure, route, .. }) = calls::defined(cx, generic, &actuals)? {
        found.push((id, Callee { procedure, route }));
        return foreign::check_transfer(cx, procedure, span);
    }
    ensure!(
        cx,
        !value.is_polymorphic,
        span,
        "a polymorphic object can only be read or written by a procedure of its own"
    );
    for (_, component) in cx.program.flattened(id) {
        let symbol = cx.program[component].clone();
        let Some(object) = symbol.as_object().filter(|_| !symbol.has(Attributes::HOLDER)) else {
            fail!(
                cx,
                span,
                "this cannot be read or written whole, since `{}` is allocatable or a pointer",
                symbol.name.name
            )
        };
        let is_hidden =
            symbol.has(Attributes::PRIVATE) && names::is_outside_module(cx, symbol.scope);
        ensure!(
            cx,
            !is_hidden,
            span,
            "this cannot be read or written whole, since `{}` is private",
            symbol.name.name
        );
        find_transfers(cx, &described(ExprKind::Named(component), object, span), generic, found)?;
    }
    Ok(())
}

fn is_word(io: &Io, name: &str, word: &str) -> bool {
    io.value(name)
        .and_then(Expr::as_text)
        .is_some_and(|it| it.trim_ascii_end().eq_ignore_ascii_case(word.as_bytes()))
}

fn check_transfer(cx: &mut Context, io: &Io, span: Span) -> Result<()> {
    let (format, unit) = (io.get("fmt"), io.value("unit"));
    let is_internal = unit.is_some_and(|it| it.ty.is_text());
    let (is_explicit, is_group) = (
        matches!(format, Some(Specifier::Value(_))),
        matches!(format, Some(Specifier::Namelist(..))),
    );
    let any = |names: &str| names.split(' ').any(|it| io.has(it));
    let text = io.value("fmt").and_then(Expr::as_text);
    let rules = [
        (io.has("unit"), "this statement needs a unit"),
        (
            io.verb != "read" || text.is_none_or(|it| !super::formats::has_zero_width(it)),
            "a format for input needs widths that are not zero",
        ),
        (
            format.is_some() || unit.is_some() && !is_internal,
            "an internal file and the unit `*` need a format",
        ),
        (
            !is_internal || !any("rec pos advance"),
            "an internal file takes no `rec`, `pos` or `advance`",
        ),
        (!is_group || io.items.is_empty(), "a transfer of a namelist has no items"),
        (
            !io.has("rec") || !any("end pos advance") && (is_explicit || format.is_none()),
            "`rec` goes with no `end`, `pos` or `advance`, and with no namelist or `*` as the format",
        ),
        (!io.has("advance") || is_explicit, "`advance` needs an explicit format"),
        (
            !io.has("eor") || io.has("advance") && !is_word(io, "advance", "yes"),
            "`eor` needs `advance='no'`",
        ),
        (
            format.is_some() || !any("blank decimal pad round sign delim"),
            "an editing mode needs a format",
        ),
        (!io.has("delim") || !is_explicit, "`delim` is for a namelist, or for `*` as the format"),
        (!io.has("id") || is_word(io, "asynchronous", "yes"), "`id` needs `asynchronous='yes'`"),
        (
            io.value("asynchronous").is_none_or(|it| it.as_constant().is_some()),
            "`asynchronous` takes a constant here",
        ),
    ];
    if let Some((_, fault)) = rules.iter().find(|(holds, _)| !holds) {
        fail!(cx, span, "{fault}");
    }
    match unit {
        Some(unit) if is_internal => {
            ensure!(
                cx,
                !unit.has_vector_subscript()
                    && (cx.program.is_variable(unit)
                        || io.verb == "read" && unit.as_constant().is_none()),
                unit.span,
                "an internal file must be a variable, with no vector subscript"
            );
            if io.verb == "write" {
                definable::require_definable(cx, unit, Change::Value)?;
            }
            Ok(())
        }
        _ => check_unit(cx, io, span),
    }
}

fn check_unit(cx: &mut Context, io: &Io, span: Span) -> Result<()> {
    if cx.program.is_pure(cx.scope) {
        definable::forbid_impure(cx, span, "can only read and write internal files")?;
    }
    let Some(unit) = io.value("unit") else { return Ok(()) };
    values::require_scalar(cx, unit.clone(), "a unit's number", Type::is_integer)?;
    ensure!(
        cx,
        unit.as_int().is_none_or(|it| it >= 0
            || io.verb == "inquire" && it < -2
            || io.has("iostat")
            || io.has("err")),
        unit.span,
        "a constant unit cannot be negative"
    );
    Ok(())
}

fn check_file_statement(cx: &mut Context, io: &Io, handles_faults: bool, span: Span) -> Result<()> {
    let has = |name| io.has(name);
    let opens = io.verb == "open" && !handles_faults;
    let places = ["unit", "newunit", "iolength"]
        .into_iter()
        .chain((io.verb == "inquire").then_some("file"))
        .filter(|it| has(it))
        .count();
    let rules = [
        (
            places == 1 && !matches!(io.get("unit"), Some(Specifier::Star)),
            "this statement needs one unit, or else what stands for it",
        ),
        (
            !has("iolength") || io.specifiers.len() == 1 && !io.items.is_empty(),
            "`iolength` stands alone, and needs items",
        ),
        (
            !has("newunit") || has("file") || has("status"),
            "`newunit` needs a `file`, or `status='scratch'`",
        ),
        (!opens || !is_word(io, "status", "scratch") || !has("file"), "a scratch file has no name"),
        (
            !opens || io.value("recl").and_then(Expr::as_int).is_none_or(|it| it > 0),
            "`recl` must be positive",
        ),
        (
            !opens || !is_word(io, "access", "direct") || !has("position"),
            "a file of direct access has no `position`",
        ),
        (
            !opens
                || !is_word(io, "form", "unformatted")
                || !["delim", "pad", "blank"].into_iter().any(has),
            "an unformatted file has no editing modes",
        ),
        (io.verb != "inquire" || !has("id") || has("pending"), "`id` needs `pending`"),
    ];
    if let Some((_, fault)) = rules.iter().find(|(holds, _)| !holds) {
        fail!(cx, span, "{fault}");
    }
    check_unit(cx, io, span)
}

/// What a namelist calls a member, which a `use` statement may have renamed.
fn local_name(cx: &Context, group: SymbolId, member: SymbolId) -> Name {
    let own = &cx.program[member].name.name;
    let mut scopes = cx.program.outwards(cx.program[group].scope).map(|it| &cx.program[it].names);
    let found = scopes.find_map(|names| {
        if names.get(own) == Some(&member) {
            return Some(own);
        }
        names.iter().find(|(_, it)| **it == member).map(|(name, _)| name)
    });
    found.unwrap_or(own).clone()
}
