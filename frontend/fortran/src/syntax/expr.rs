//! Expressions, by precedence climbing, and the types that they may name.

use directives::Result;

use super::ast::*;
use super::parser::Parser;
use crate::options::Revision;

/// Longer spellings come first.
const SYMBOLS: [&str; 12] = ["**", "//", "==", "/=", "<=", ">=", "*", "/", "+", "-", "<", ">"];

const RELATIONS: [(&str, &str); 7] = [
    (".eq.", "=="),
    (".ne.", "/="),
    (".lt.", "<"),
    (".le.", "<="),
    (".gt.", ">"),
    (".ge.", ">="),
    (".xor.", ".neqv."),
];

const NOT: u8 = 5;

const SUM: u8 = 8;

const POWER: u8 = 10;

fn binding(operator: &str) -> u8 {
    match operator {
        ".eqv." | ".neqv." => 2,
        ".or." => 3,
        ".and." => 4,
        "==" | "/=" | "<" | "<=" | ">" | ">=" => 6,
        "//" => 7,
        "+" | "-" => SUM,
        "*" | "/" => 9,
        "**" => POWER,
        _ => 1,
    }
}

pub fn expression(p: &mut Parser) -> Result<Expr> {
    binary(p, 1)
}

/// Letters between two points.
fn dotted(p: &mut Parser) -> Option<String> {
    let letters = p.eat(".").then(|| p.take_while(|byte| byte.is_ascii_alphabetic()))?;
    (!letters.is_empty() && p.eat(".")).then(|| format!(".{letters}."))
}

pub fn operator(p: &mut Parser) -> Option<Name> {
    if let Some(symbol) = SYMBOLS.iter().find(|symbol| p.eat(symbol)) {
        return Some((*symbol).into());
    }
    let dotted = self::dotted(p)?;
    if dotted == ".xor." {
        p.needs(Revision::Extended, "`.xor.`");
    }
    Some(
        RELATIONS.iter().find(|(old, _)| *old == dotted).map_or(&dotted[..], |(_, new)| new).into(),
    )
}

fn binary(p: &mut Parser, loosest: u8) -> Result<Expr> {
    p.nested(|p| {
        let start = p.start();
        let mut left = unary(p, loosest)?;
        loop {
            let before = p.at;
            // A slash before a parenthesis ends an array constructor.
            let Some(operator) =
                self::operator(p).filter(|operator| binding(operator) >= loosest && !p.is_at(")"))
            else {
                p.at = before;
                return Ok(left);
            };
            let right = binary(p, (binding(&operator) + 1).min(POWER))?;
            left = node(p, start, ExprKind::Binary(operator, Box::new([left, right])));
            p.deepen()?;
        }
    })
}

fn unary(p: &mut Parser, loosest: u8) -> Result<Expr> {
    let start = p.start();
    let operator = self::operator(p);
    let tightest = match operator.as_deref() {
        Some("+" | "-") => loosest.max(SUM + 1),
        Some(".not.") => NOT,
        Some(".true." | ".false.") | None => 0,
        Some(other) if binding(other) == 1 => POWER + 1,
        Some(_) => 0,
    };
    let Some(operator) = operator.filter(|_| tightest > 0) else {
        p.at = start;
        return primary(p);
    };
    let operand = Box::new(binary(p, tightest)?);
    Ok(node(p, start, ExprKind::Unary(operator, operand)))
}

/// A constant of a `data` statement, which a slash may follow.
pub fn signed_primary(p: &mut Parser) -> Result<Expr> {
    binary(p, POWER + 1)
}

pub fn primary(p: &mut Parser) -> Result<Expr> {
    let start = p.start();
    let kind = match p.rest() {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(p)?,
        [b'"' | b'\'', ..] => match (string(p), &p.text[p.at.min(p.text.len())..]) {
            (digits, &[letter @ (b'b' | b'o' | b'z' | b'x'), ref after @ ..])
                if p.options.allows_any_boz
                    && !after.first().is_some_and(|&it| super::line::is_word_byte(it)) =>
            {
                p.at += 1;
                boz(p, letter, &digits, start)?
            }
            (text, _) => ExprKind::Text(text.into()),
        },
        &[letter @ (b'b' | b'o' | b'z' | b'x'), b'"' | b'\'', ..] => {
            if letter == b'x' {
                p.needs(Revision::Extended, "`x` before a BOZ literal");
            }
            p.at += 1;
            let digits = string(p);
            boz(p, letter, &digits, start)?
        }
        _ if p.eat(".true.") => ExprKind::Logical(true, kind_suffix(p)?),
        _ if p.eat(".false.") => ExprKind::Logical(false, kind_suffix(p)?),
        _ if p.eat("(/") => array_constructor(p, "/)")?,
        _ if p.eat("[") => {
            p.needs(Revision::F2003, "a constructor in square brackets");
            array_constructor(p, "]")?
        }
        [b'(', ..] => p.parenthesized(in_parentheses)?,
        _ if p.keyword("% loc") => {
            p.needs(Revision::Extended, "`%loc`");
            ExprKind::Name("%loc".into())
        }
        _ => match p.optional_name() {
            Some(name)
                if name.name.ends_with('_') && matches!(p.text.get(p.at), Some(b'"' | b'\'')) =>
            {
                let kind = ExprKind::Name(name.name[..name.name.len() - 1].into());
                ExprKind::TextOfKind(codes(p).into(), Box::new(Expr { kind, span: name.span }))
            }
            Some(Ident { name, .. }) => ExprKind::Name(name),
            None => return Err(p.expected("an expression")),
        },
    };
    let mut expr = node(p, start, kind);
    while matches!(
        expr.kind,
        ExprKind::Name(_)
            | ExprKind::Text(_)
            | ExprKind::TextOfKind(..)
            | ExprKind::Apply(..)
            | ExprKind::Component(..)
    ) {
        let kind = if p.is_at("(") {
            ExprKind::Apply(Box::new(expr), arguments(p)?)
        } else if p.eat("%") {
            ExprKind::Component(Box::new(expr), p.name()?)
        } else {
            break;
        };
        expr = node(p, start, kind);
        p.deepen()?;
    }
    Ok(expr)
}

fn boz(p: &mut Parser, letter: u8, digits: &[u8], start: usize) -> Result<ExprKind> {
    let radix = match letter {
        b'b' => 2,
        b'o' => 8,
        _ => 16,
    };
    let value = u128::from_str_radix(&String::from_utf8_lossy(digits), radix);
    value
        .map(ExprKind::Boz)
        .map_err(|_| p.error(p.since(start), format!("this is not a number in base {radix}")))
}

fn string(p: &mut Parser) -> Vec<u8> {
    let (start, codes) = (p.at, codes(p));
    if codes.iter().any(|&it| it > 255) {
        p.error(p.since(start), "default text cannot hold all of these characters");
    }
    codes.into_iter().map(|it| it as u8).collect()
}

/// The characters of a string. Each byte of the source is one.
fn codes(p: &mut Parser) -> Vec<u32> {
    let (quote, mut bytes) = (p.text[p.at], Vec::new());
    loop {
        let end = p.line.end_of_string(p.at).min(p.text.len());
        bytes.extend(p.text.get(p.at + 1..end - 1).unwrap_or_default());
        p.at = end;
        if p.text.get(end) != Some(&quote) {
            return if p.options.has_escapes {
                unescaped(&bytes)
            } else {
                bytes.into_iter().map(u32::from).collect()
            };
        }
        bytes.push(quote);
    }
}

/// A backslash before anything else stands for itself.
pub fn unescaped(mut text: &[u8]) -> Vec<u32> {
    let mut codes = Vec::new();
    while let [first, rest @ ..] = text {
        let hexadecimal = |count: usize| {
            let digits = str::from_utf8(rest.get(1..=count)?).ok()?;
            Some((u32::from_str_radix(digits, 16).ok()?, count + 2))
        };
        let escape = match (first, rest) {
            (b'\\', [b'x', ..]) => hexadecimal(2),
            (b'\\', [b'u', ..]) => hexadecimal(4),
            (b'\\', [b'U', ..]) => hexadecimal(8),
            (b'\\', [letter, ..]) => {
                let position = b"abfnrtv0\\".iter().position(|it| it == letter);
                position.map(|it| (b"\x07\x08\x0c\n\r\t\x0b\0\\"[it].into(), 2))
            }
            _ => None,
        };
        let (code, length) = escape.unwrap_or(((*first).into(), 1));
        codes.push(code);
        text = &text[length..];
    }
    codes
}

fn number(p: &mut Parser) -> Result<ExprKind> {
    let (start, is_digit) = (p.at, |byte: u8| byte.is_ascii_digit());
    let whole = p.take_while(is_digit);
    if p.text.get(p.at) == Some(&b'.') && p.ahead(dotted).is_none() {
        p.at += 1;
        p.take_while(is_digit);
    }
    if let [b'e' | b'd' | b'q', b'0'..=b'9', ..]
    | [b'e' | b'd' | b'q', b'+' | b'-', b'0'..=b'9', ..] = p.text[p.at..]
    {
        p.at += 2;
        p.take_while(is_digit);
    }
    if p.at > start + whole.len() {
        let text = String::from_utf8_lossy(&p.text[start..p.at]).into_owned();
        return Ok(ExprKind::Real(text, kind_suffix(p)?));
    }
    if let [b'h', b'\'', ..] = p.text[p.at..] {
        p.needs(Revision::Extended, "a Hollerith constant");
        p.at += 1;
        return Ok(ExprKind::Hollerith(string(p).into()));
    }
    let value = whole.parse().map_err(|_| p.error(p.since(start), "this integer is too large"))?;
    if let [b'_', b'"' | b'\'', ..] = p.text[p.at..] {
        let kind = Box::new(node(p, start, ExprKind::Integer(value, None)));
        p.at += 1;
        return Ok(ExprKind::TextOfKind(codes(p).into(), kind));
    }
    Ok(ExprKind::Integer(value, kind_suffix(p)?))
}

fn kind_suffix(p: &mut Parser) -> Result<Option<Box<Expr>>> {
    if !p.eat("_") {
        return Ok(None);
    }
    Ok(Some(Box::new(p.optional_name().map_or_else(|| digits(p), |name| Ok((&name).into()))?)))
}

/// A number that nothing can continue.
pub fn digits(p: &mut Parser) -> Result<Expr> {
    let start = p.start();
    let value = p.optional_label().ok_or_else(|| p.expected("a number"))?;
    Ok(node(p, start, ExprKind::Integer(value.into(), None)))
}

fn in_parentheses(p: &mut Parser) -> Result<ExprKind> {
    let mut items = vec![expression(p)?];
    while p.eat(",") {
        if let Some(variable) = p.name_before("=") {
            return Ok(ExprKind::ImpliedDo(items, Box::new(control(p, variable, ",")?)));
        }
        items.push(expression(p)?);
    }
    match <[Expr; 2]>::try_from(items) {
        Ok(parts) => Ok(ExprKind::Complex(Box::new(parts))),
        Err(mut items) if items.len() == 1 => {
            Ok(ExprKind::Parenthesized(Box::new(items.remove(0))))
        }
        Err(_) => Err(p.expected("the control of an implied `do`")),
    }
}

/// What follows `variable =`.
pub fn control(p: &mut Parser, variable: Ident, separator: &str) -> Result<Control> {
    let start = expression(p)?;
    p.expect(separator)?;
    let end = expression(p)?;
    Ok(Control { variable, start, end, step: p.eat(separator).then(|| expression(p)).transpose()? })
}

/// A type and `::`, if they stand here.
pub fn type_prefix(p: &mut Parser) -> Result<Option<TypeSpec>> {
    let is_there = p.leads_to("::", &[","]);
    if is_there {
        p.needs(Revision::F2003, "a type before `::` here");
    }
    is_there.then(|| bare_type(p).and_then(|ty| p.expect("::").map(|()| ty))).transpose()
}

fn array_constructor(p: &mut Parser, close: &str) -> Result<ExprKind> {
    let ty = type_prefix(p)?.map(Box::new);
    let items = if p.is_at(close) { Vec::new() } else { p.separated(expression)? };
    p.expect(close).map(|()| ExprKind::Array(ty, items))
}

pub fn arguments(p: &mut Parser) -> Result<Vec<Argument>> {
    p.list(argument)
}

pub fn argument(p: &mut Parser) -> Result<Argument> {
    Ok(Argument { keyword: p.name_before("="), value: argument_value(p)? })
}

pub fn argument_value(p: &mut Parser) -> Result<Expr> {
    let start = p.start();
    if p.eat("*") {
        let kind = p.optional_label().map_or(ExprKind::Star, ExprKind::Label);
        return Ok(node(p, start, kind));
    }
    if let Some(word) = p.one_of(&["% val", "% ref"]) {
        p.needs(Revision::Extended, &format!("`{}`", word.replace(' ', "")));
        let passing = if word == "% val" { Passing::Value } else { Passing::Address };
        let inner = Box::new(p.parenthesized(expression)?);
        return Ok(node(p, start, ExprKind::Passed(passing, inner)));
    }
    let part = |p: &mut Parser| {
        (!matches!(p.rest(), [] | [b':' | b',' | b')', ..])).then(|| expression(p)).transpose()
    };
    let low = part(p)?;
    if !p.eat(":") {
        return low.ok_or_else(|| p.expected("an expression"));
    }
    let high = part(p)?;
    let step = p.eat(":").then(|| expression(p)).transpose()?;
    Ok(node(p, start, ExprKind::Range(Box::new([low, high, step]))))
}

fn node(p: &Parser, start: usize, kind: ExprKind) -> Expr {
    Expr { kind, span: p.since(start) }
}

pub const TYPE_WORDS: [&str; 10] = [
    "byte",
    "integer",
    "real",
    "double precision",
    "complex",
    "double complex",
    "logical",
    "character",
    "type (",
    "class (",
];

/// A type as a declaration spells it.
pub fn type_spec(p: &mut Parser) -> Result<TypeSpec> {
    type_spec_if(p, |_| true)
}

/// `has_selector` says whether the parentheses after the type's word belong to it.
pub fn type_spec_if(
    p: &mut Parser,
    has_selector: impl FnOnce(&mut Parser) -> bool,
) -> Result<TypeSpec> {
    let start = p.start();
    let base = match p.one_of(&TYPE_WORDS).ok_or_else(|| p.expected("a type"))? {
        "byte" => {
            p.needs(Revision::Extended, "`byte`");
            let kind = Some(node(p, start, ExprKind::Integer(1, None)));
            return Ok(TypeSpec {
                base: BaseType::Integer,
                kind,
                length: None,
                span: p.since(start),
            });
        }
        "integer" => BaseType::Integer,
        "real" => BaseType::Real,
        "double precision" => BaseType::DoublePrecision,
        "complex" => BaseType::Complex,
        "double complex" => {
            p.needs(Revision::Extended, "`double complex`");
            BaseType::DoubleComplex
        }
        "logical" => BaseType::Logical,
        "character" => BaseType::Character,
        word => {
            if word == "class (" {
                p.needs(Revision::F2003, "`class`");
            } else if p.is_at("*") {
                p.needs(Revision::F2018, "`type(*)`");
            }
            let plain =
                |base| TypeSpec { base, kind: None, length: None, span: source::Span::NONE };
            let ty = match (word == "class (", p.eat("*")) {
                (true, true) => plain(BaseType::Class(None)),
                (true, false) => derived_type(p, |name| BaseType::Class(Some(name)))?,
                (false, true) => plain(BaseType::Assumed),
                (false, false) => p.nested(bare_type)?,
            };
            if !matches!(ty.base, BaseType::Class(_) | BaseType::Derived(_) | BaseType::Assumed) {
                p.needs(Revision::F2008, "an intrinsic type inside `type( )`");
            }
            p.expect(")")?;
            return Ok(TypeSpec { span: p.since(start), ..ty });
        }
    };
    let (is_text, mut kind, mut length) = (matches!(base, BaseType::Character), None, None);
    if is_text && p.eat("*") {
        length = Some(star_length(p)?);
    } else if p.eat("*") {
        p.needs(Revision::Extended, "a size after `*`");
        let mut bytes = digits(p)?;
        if let (BaseType::Complex, ExprKind::Integer(value, _)) = (&base, &mut bytes.kind) {
            *value /= 2;
        }
        kind = Some(bytes);
    } else if p.is_at("(") && p.ahead(has_selector) {
        for (position, Argument { keyword, value }) in arguments(p)?.into_iter().enumerate() {
            match keyword
                .as_ref()
                .map_or(if is_text && position == 0 { "len" } else { "kind" }, |keyword| {
                    &keyword.name
                }) {
                "len" if is_text && length.is_none() => length = Some(value),
                "kind" if kind.is_none() => kind = Some(value),
                _ => return Err(p.error(value.span, "this type has no such parameter")),
            }
        }
    }
    if kind.is_some() && matches!(base, BaseType::DoublePrecision | BaseType::DoubleComplex) {
        return Err(p.fault("this type takes no kind"));
    }
    Ok(TypeSpec { base, kind, length, span: p.since(start) })
}

/// An intrinsic type, or the name of a derived one.
pub fn bare_type(p: &mut Parser) -> Result<TypeSpec> {
    // A derived type may be named `byte`.
    let is_intrinsic = |p: &mut Parser| p.one_of(&TYPE_WORDS).is_some_and(|it| it != "byte");
    if p.ahead(|p| is_intrinsic(p) && p.optional_name().is_none() && !p.is_at("_")) {
        return type_spec(p);
    }
    derived_type(p, BaseType::Derived)
}

fn derived_type(p: &mut Parser, base: fn(Ident) -> BaseType) -> Result<TypeSpec> {
    let (start, name) = (p.start(), p.name()?);
    let parameters =
        p.is_at("(").then(|| p.parenthesized(|p| p.separated(argument))).transpose()?;
    let kind = parameters.map(|it| node(p, start, ExprKind::Apply(Box::new((&name).into()), it)));
    Ok(TypeSpec { span: name.span, base: base(name), kind, length: None })
}

pub fn star_length(p: &mut Parser) -> Result<Expr> {
    if p.is_at("(") { p.parenthesized(argument_value) } else { digits(p) }
}
