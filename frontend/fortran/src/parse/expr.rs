//! Expressions, by precedence climbing.

use super::Parser;
use crate::Result;
use crate::ast::*;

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

impl Parser<'_> {
    pub fn expression(&mut self) -> Result<Expr> {
        self.binary(1)
    }

    fn node(&self, start: usize, kind: ExprKind) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    /// Letters between two points.
    fn dotted(&mut self) -> Option<String> {
        let letters = self.eat(".").then(|| self.take_while(|byte| byte.is_ascii_alphabetic()))?;
        (!letters.is_empty() && self.eat(".")).then(|| format!(".{letters}."))
    }

    pub(super) fn operator(&mut self) -> Option<Name> {
        if let Some(symbol) = SYMBOLS.iter().find(|symbol| self.eat(symbol)) {
            return Some((*symbol).into());
        }
        let dotted = self.dotted()?;
        Some(
            RELATIONS
                .iter()
                .find(|(old, _)| *old == dotted)
                .map_or(&dotted[..], |(_, new)| new)
                .into(),
        )
    }

    fn binary(&mut self, loosest: u8) -> Result<Expr> {
        self.nested(|this| {
            let start = this.start();
            let mut left = this.unary(loosest)?;
            loop {
                let before = this.at;
                // A slash before a parenthesis ends an array constructor.
                let Some(operator) = this
                    .operator()
                    .filter(|operator| binding(operator) >= loosest && !this.is_at(")"))
                else {
                    this.at = before;
                    return Ok(left);
                };
                let right = this.binary((binding(&operator) + 1).min(POWER))?;
                left = this.node(start, ExprKind::Binary(operator, Box::new([left, right])));
                this.deepen()?;
            }
        })
    }

    fn unary(&mut self, loosest: u8) -> Result<Expr> {
        let start = self.start();
        let operator = self.operator();
        let tightest = match operator.as_deref() {
            Some("+" | "-") => loosest.max(SUM + 1),
            Some(".not.") => NOT,
            Some(".true." | ".false.") | None => 0,
            Some(other) if binding(other) == 1 => POWER + 1,
            Some(_) => 0,
        };
        let Some(operator) = operator.filter(|_| tightest > 0) else {
            self.at = start;
            return self.primary();
        };
        let operand = Box::new(self.binary(tightest)?);
        Ok(self.node(start, ExprKind::Unary(operator, operand)))
    }

    /// A constant of a `data` statement, which a slash may follow.
    pub(super) fn signed_primary(&mut self) -> Result<Expr> {
        self.binary(POWER + 1)
    }

    pub(super) fn primary(&mut self) -> Result<Expr> {
        let start = self.start();
        let kind = match self.rest() {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number()?,
            [b'"' | b'\'', ..] => ExprKind::Text(self.string().into()),
            [letter @ (b'b' | b'o' | b'z' | b'x'), b'"' | b'\'', ..] => {
                self.at += 1;
                let radix = if *letter == b'b' {
                    2
                } else if *letter == b'o' {
                    8
                } else {
                    16
                };
                let value = u128::from_str_radix(&String::from_utf8_lossy(&self.string()), radix);
                ExprKind::Boz(value.map_err(|_| {
                    self.error(self.since(start), format!("this is not a number in base {radix}"))
                })?)
            }
            _ if self.eat(".true.") => ExprKind::Logical(true, self.kind_suffix()?),
            _ if self.eat(".false.") => ExprKind::Logical(false, self.kind_suffix()?),
            _ if self.eat("(/") => self.array_constructor("/)")?,
            _ if self.eat("[") => self.array_constructor("]")?,
            [b'(', ..] => self.parenthesized(Self::in_parentheses)?,
            _ => match self.optional_name() {
                Some(name)
                    if name.name.ends_with('_')
                        && matches!(self.text.get(self.at), Some(b'"' | b'\'')) =>
                {
                    ExprKind::Text(self.string().into())
                }
                Some(Ident { name, .. }) => {
                    if let Some(named) = &mut self.named {
                        named.insert(name.clone());
                    }
                    ExprKind::Name(name)
                }
                None => return Err(self.expected("an expression")),
            },
        };
        let mut expr = self.node(start, kind);
        while matches!(
            expr.kind,
            ExprKind::Name(_) | ExprKind::Text(_) | ExprKind::Apply(..) | ExprKind::Component(..)
        ) {
            let kind = if self.is_at("(") {
                ExprKind::Apply(Box::new(expr), self.arguments()?)
            } else if self.eat("%") {
                ExprKind::Component(Box::new(expr), self.name()?)
            } else {
                break;
            };
            expr = self.node(start, kind);
            self.deepen()?;
        }
        Ok(expr)
    }

    fn string(&mut self) -> Vec<u8> {
        let (quote, mut bytes) = (self.text[self.at], Vec::new());
        loop {
            let end = self.line.end_of_string(self.at).min(self.text.len());
            bytes.extend(self.text.get(self.at + 1..end - 1).unwrap_or_default());
            self.at = end;
            if self.text.get(end) != Some(&quote) {
                return bytes;
            }
            bytes.push(quote);
        }
    }

    fn number(&mut self) -> Result<ExprKind> {
        let (start, is_digit) = (self.at, |byte: u8| byte.is_ascii_digit());
        let whole = self.take_while(is_digit);
        if self.text.get(self.at) == Some(&b'.') && self.ahead(Self::dotted).is_none() {
            self.at += 1;
            self.take_while(is_digit);
        }
        if let [b'e' | b'd' | b'q', b'0'..=b'9', ..]
        | [b'e' | b'd' | b'q', b'+' | b'-', b'0'..=b'9', ..] = self.text[self.at..]
        {
            self.at += 2;
            self.take_while(is_digit);
        }
        if self.at > start + whole.len() {
            let text = String::from_utf8_lossy(&self.text[start..self.at]).into_owned();
            return Ok(ExprKind::Real(text, self.kind_suffix()?));
        }
        if let [b'_', b'"' | b'\'', ..] = self.text[self.at..] {
            self.at += 1;
            return Ok(ExprKind::Text(self.string().into()));
        }
        let value = whole
            .parse()
            .map_err(|_| self.error(self.since(start), "this integer is too large"))?;
        Ok(ExprKind::Integer(value, self.kind_suffix()?))
    }

    fn kind_suffix(&mut self) -> Result<Option<Box<Expr>>> {
        if !self.eat("_") {
            return Ok(None);
        }
        Ok(Some(Box::new(
            self.optional_name().map_or_else(|| self.digits(), |name| Ok((&name).into()))?,
        )))
    }

    /// A number that nothing can continue.
    pub(super) fn digits(&mut self) -> Result<Expr> {
        let start = self.start();
        let value = self.optional_label().ok_or_else(|| self.expected("a number"))?;
        Ok(self.node(start, ExprKind::Integer(value.into(), None)))
    }

    fn in_parentheses(&mut self) -> Result<ExprKind> {
        let mut items = vec![self.expression()?];
        while self.eat(",") {
            if let Some(variable) = self.name_before("=") {
                return Ok(ExprKind::ImpliedDo(items, Box::new(self.control(variable, ",")?)));
            }
            items.push(self.expression()?);
        }
        match <[Expr; 2]>::try_from(items) {
            Ok(parts) => Ok(ExprKind::Complex(Box::new(parts))),
            Err(mut items) if items.len() == 1 => {
                Ok(ExprKind::Parenthesized(Box::new(items.remove(0))))
            }
            Err(_) => Err(self.expected("the control of an implied `do`")),
        }
    }

    /// What follows `variable =`.
    pub(super) fn control(&mut self, variable: Ident, separator: &str) -> Result<Control> {
        let start = self.expression()?;
        self.expect(separator)?;
        let end = self.expression()?;
        Ok(Control {
            variable,
            start,
            end,
            step: self.eat(separator).then(|| self.expression()).transpose()?,
        })
    }

    /// A type and `::`, if they stand here.
    pub(super) fn type_prefix(&mut self) -> Result<Option<TypeSpec>> {
        let is_there = self.leads_to("::", &[","]);
        is_there.then(|| self.bare_type().and_then(|ty| self.expect("::").map(|()| ty))).transpose()
    }

    fn array_constructor(&mut self, close: &str) -> Result<ExprKind> {
        let ty = self.type_prefix()?.map(Box::new);
        let items = if self.is_at(close) { Vec::new() } else { self.separated(Self::expression)? };
        self.expect(close).map(|()| ExprKind::Array(ty, items))
    }

    pub(super) fn arguments(&mut self) -> Result<Vec<Argument>> {
        self.list(Self::argument)
    }

    pub(super) fn argument(&mut self) -> Result<Argument> {
        Ok(Argument { keyword: self.name_before("="), value: self.argument_value()? })
    }

    pub(super) fn argument_value(&mut self) -> Result<Expr> {
        let start = self.start();
        if self.eat("*") {
            let kind = self.optional_label().map_or(ExprKind::Star, ExprKind::Label);
            return Ok(self.node(start, kind));
        }
        let part = |this: &mut Self| {
            (!matches!(this.rest(), [] | [b':' | b',' | b')', ..]))
                .then(|| this.expression())
                .transpose()
        };
        let low = part(self)?;
        if !self.eat(":") {
            return low.ok_or_else(|| self.expected("an expression"));
        }
        let high = part(self)?;
        let step = self.eat(":").then(|| self.expression()).transpose()?;
        Ok(self.node(start, ExprKind::Range(Box::new([low, high, step]))))
    }
}
