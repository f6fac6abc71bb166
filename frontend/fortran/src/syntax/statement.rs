//! Statements that fit on one line, and the headers of loops.

use directives::Result;

use super::ast::*;
use super::expr;
use super::expr::{
    argument, argument_value, arguments, bare_type, control, expression, primary, type_prefix,
};
use super::parser::Parser;
use crate::options::Revision;

const POSITIONING: [&str; 8] =
    ["open", "close", "inquire", "rewind", "backspace", "end file", "flush", "wait"];

const COARRAY_STATEMENTS: [&str; 8] =
    ["sync all", "sync images", "sync memory", "critical", "lock", "unlock", "event", "form team"];

fn positional(value: Expr) -> Argument {
    Argument { keyword: None, value }
}

pub fn action(p: &mut Parser) -> Result<StmtKind> {
    p.nested(unnested_action)
}

fn unnested_action(p: &mut Parser) -> Result<StmtKind> {
    if p.is_assignment() {
        let target = primary(p)?;
        if p.eat("=>") {
            return Ok(StmtKind::Point(target, expression(p)?));
        }
        p.expect("=")?;
        return Ok(StmtKind::Assign(target, expression(p)?));
    }
    if let Some(verb) = p.one_of(&["read", "write", "print"]) {
        return transfer(p, verb);
    }
    if let Some(verb) = p.one_of(&POSITIONING) {
        let specifiers =
            if p.is_at("(") { arguments(p)? } else { vec![positional(expression(p)?)] };
        return Ok(StmtKind::Io(Io { verb, specifiers, items: self::items(p)? }));
    }
    if let Some(verb) = p.one_of(&["stop", "error stop", "pause"]) {
        if verb == "error stop" {
            p.needs(Revision::F2008, "`error stop`");
        } else if verb == "pause" {
            p.needs(Revision::Extended, "`pause`");
        }
        let code = (!matches!(p.rest(), [] | [b',', ..])).then(|| expression(p)).transpose()?;
        return Ok(StmtKind::Stop(Stop {
            verb,
            code,
            quiet: p.keyword(", quiet =").then(|| expression(p)).transpose()?,
        }));
    }
    let words = [
        "call",
        "if",
        "where",
        "forall",
        "continue",
        "exit",
        "cycle",
        "go to",
        "return",
        "allocate",
        "deallocate",
        "nullify",
    ];
    Ok(match p.one_of(&words) {
        Some("call") => match primary(p)? {
            Expr { kind: ExprKind::Apply(callee, arguments), .. } => {
                StmtKind::Call(*callee, arguments)
            }
            callee => StmtKind::Call(callee, Vec::new()),
        },
        Some("if") => match (p.parenthesized(expression)?, p.rest()) {
            (value, [b'0'..=b'9', ..]) => {
                StmtKind::ArithmeticIf(value, p.separated(Parser::label)?)
            }
            (condition, _) => StmtKind::If(vec![(Some(condition), inner_action(p)?)]),
        },
        Some("where") => {
            StmtKind::Where(vec![(Some(p.parenthesized(expression)?), inner_action(p)?)])
        }
        Some("forall") => StmtKind::Forall(concurrent(p)?, inner_action(p)?),
        Some("continue") => StmtKind::Continue,
        Some("exit") => StmtKind::Exit(p.optional_name()),
        Some("cycle") => StmtKind::Cycle(p.optional_name()),
        Some("go to") if p.is_at("(") => {
            let labels = p.list(Parser::label)?;
            p.eat(",");
            StmtKind::ComputedGoto(labels, expression(p)?)
        }
        Some("go to") if let Some(variable) = p.optional_name() => {
            p.needs(Revision::Extended, "an assigned `go to`");
            let has_list = p.eat(",") || p.is_at("(");
            StmtKind::AssignedGoto(
                variable,
                if has_list { p.list(Parser::label)? } else { Vec::new() },
            )
        }
        Some("go to") => StmtKind::Goto(p.label()?),
        Some("return") => {
            StmtKind::Return((!p.rest().is_empty()).then(|| expression(p)).transpose()?)
        }
        Some("allocate") => p.parenthesized(|p| {
            Ok(StmtKind::Allocate(type_prefix(p)?.map(Box::new), p.separated(argument)?))
        })?,
        Some("deallocate") => StmtKind::Deallocate(expr::arguments(p)?),
        Some(_) => StmtKind::Nullify(expr::arguments(p)?),
        None if p.keyword("assign") => {
            p.needs(Revision::Extended, "`assign`");
            let label = p.label()?;
            p.expect("to")?;
            let variable = p.name()?;
            p.assigned.push(Declaration::Assigned(label, variable.clone()));
            StmtKind::AssignLabel(label, variable)
        }
        None if p.one_of(&COARRAY_STATEMENTS).is_some() => {
            return Err(p.unsupported("a statement on coarrays"));
        }
        None if p.leads_to("[", &["="]) => return Err(p.unsupported("a coarray")),
        None => return Err(p.expected("a statement")),
    })
}

fn inner_action(p: &mut Parser) -> Result<Vec<Stmt>> {
    let start = p.start();
    let kind = action(p)?;
    if matches!(kind, StmtKind::If(_)) {
        return Err(p.fault("one `if` statement cannot hold another"));
    }
    Ok(vec![Stmt { kind, label: None, name: None, span: p.since(start) }])
}

fn items(p: &mut Parser) -> Result<Vec<Expr>> {
    if p.eat(",") && p.rest().is_empty() {
        return Err(p.expected("an item"));
    }
    if p.rest().is_empty() { Ok(Vec::new()) } else { p.separated(expression) }
}

fn transfer(p: &mut Parser, verb: &'static str) -> Result<StmtKind> {
    let specifiers = if verb == "write" || verb == "read" && p.is_at("(") {
        arguments(p)?
    } else {
        let format = argument_value(p)?;
        if !p.rest().is_empty() && !p.is_at(",") {
            return Err(p.expected("`,`"));
        }
        vec![positional(Expr { kind: ExprKind::Star, span: format.span }), positional(format)]
    };
    Ok(StmtKind::Io(Io {
        verb: if verb == "read" { verb } else { "write" },
        specifiers,
        items: items(p)?,
    }))
}

pub fn concurrent(p: &mut Parser) -> Result<Box<Concurrent>> {
    p.expect("(")?;
    let mut header = Concurrent {
        ty: type_prefix(p)?,
        controls: Vec::new(),
        mask: None,
        locality: Vec::new(),
        has_no_default: false,
    };
    while header.mask.is_none() && (header.controls.is_empty() || p.eat(",")) {
        match p.name_before("=") {
            Some(variable) => header.controls.push(control(p, variable, ":")?),
            None if header.controls.is_empty() => {
                return Err(p.expected("an index and its range"));
            }
            None => header.mask = Some(expression(p)?),
        }
    }
    p.expect(")").map(|()| Box::new(header))
}

pub fn locality(p: &mut Parser, header: &mut Concurrent) -> Result<()> {
    while let Some(word) =
        p.one_of(&["local_init (", "local (", "shared (", "reduce (", "default ( none )"])
    {
        // `reduce` came later, but offloaded codes use it under `-std=f2018`.
        p.needs(Revision::F2018, "this locality");
        let locality = match word {
            "local_init (" => Locality::LocalInit,
            "local (" => Locality::Local,
            "shared (" => Locality::Shared,
            "reduce (" => {
                let operator =
                    expr::operator(p).map_or_else(|| p.name().map(|name| name.name), Ok)?;
                p.expect(":").map(|()| Locality::Reduce(operator))?
            }
            _ if std::mem::replace(&mut header.has_no_default, true) => {
                return Err(p.fault("`default(none)` is given twice"));
            }
            _ => continue,
        };
        header
            .locality
            .extend(p.separated(Parser::name)?.into_iter().map(|name| (locality.clone(), name)));
        p.expect(")")?;
    }
    Ok(())
}

pub fn association(p: &mut Parser) -> Result<(Ident, Expr)> {
    let name = p.name_before("=>");
    let selector = expression(p)?;
    let name = name.or_else(|| selector.as_name().and(selector.base()));
    Ok((
        name.ok_or_else(|| p.error(selector.span, "this needs a name, as in `name => selector`"))?,
        selector,
    ))
}

pub fn type_guard(p: &mut Parser) -> Option<Result<Option<TypeSpec>>> {
    let word = p.one_of(&["type is", "class is", "class default"])?;
    let guard = (word != "class default").then(|| p.parenthesized(bare_type)).transpose();
    if word == "class is" && matches!(&guard, Ok(Some(spec)) if !spec.is_derived()) {
        return Some(Err(p.fault("`class is` takes an extensible derived type")));
    }
    Some(guard.map(|guard| match guard {
        Some(TypeSpec { base: BaseType::Derived(name), span, kind, .. }) if word == "class is" => {
            Some(TypeSpec { base: BaseType::Class(Some(name)), kind, length: None, span })
        }
        other => other,
    }))
}
