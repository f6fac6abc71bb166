//! Evaluates the expression of an `#if`.
//!
//! It has a grammar of its own, because it reads tokens before any name has a meaning, and knows
//! two types only: `intmax_t` and `uintmax_t`. The arithmetic is `hir`'s.

use hir::constant::{holds, integer_binary, wrap};
use hir::{BinaryOp, Comparison, Type};
use source::Span;

use crate::literal::{self, Number};
use crate::preprocessor::{Preprocessor, Result};
use crate::{Name, Punct, Token, TokenKind};

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
}

impl Value {
    fn truth(holds: bool) -> Value {
        Value { bits: holds.into(), is_unsigned: false }
    }

    fn ty(self) -> Type {
        Type::Int { bits: 64, signed: !self.is_unsigned }
    }

    fn number(self) -> i128 {
        wrap(self.bits.into(), &self.ty())
    }

    /// `None` for a division by zero.
    fn compute(self, op: BinaryOp, right: i128) -> Option<Value> {
        Some(Value { bits: integer_binary(self.number(), op, right, &self.ty())? as u64, ..self })
    }
}

/// What is left of the line. It ends with [`TokenKind::End`], which is never taken.
type Rest<'t> = &'t [Token];

/// How tightly a binary operator binds.
fn precedence(operator: Punct) -> Option<u8> {
    use Punct::*;
    Some(match operator {
        Comma => 1,
        Question => 2,
        OrOr => 3,
        AndAnd => 4,
        Pipe => 5,
        Caret => 6,
        Ampersand => 7,
        EqualEqual | NotEqual => 8,
        Less | Greater | LessEqual | GreaterEqual => 9,
        ShiftLeft | ShiftRight => 10,
        Plus | Minus => 11,
        Star | Slash | Percent => 12,
        _ => return None,
    })
}

/// `None` for a division by zero.
fn apply(operator: Punct, left: Value, right: Value) -> Option<Value> {
    use Punct::*;
    let is_unsigned = left.is_unsigned || right.is_unsigned;
    let [a, b] = [left, right].map(|value| Value { is_unsigned, ..value });
    let compute = |op| a.compute(op, b.number());
    let compare = |how| Some(Value::truth(holds(how, Some(a.number().cmp(&b.number())))));
    match operator {
        // A negative count shifts the other way.
        ShiftLeft | ShiftRight => {
            let is_left = (operator == ShiftLeft) == (right.number() >= 0);
            let op = if is_left { BinaryOp::ShiftLeft } else { BinaryOp::ShiftRight };
            left.compute(op, right.number().abs())
        }
        Pipe => compute(BinaryOp::Or),
        Caret => compute(BinaryOp::Xor),
        Ampersand => compute(BinaryOp::And),
        Plus => compute(BinaryOp::Add),
        Minus => compute(BinaryOp::Subtract),
        Star => compute(BinaryOp::Multiply),
        Slash => compute(BinaryOp::Divide),
        Percent => compute(BinaryOp::Remainder),
        EqualEqual => compare(Comparison::Equal),
        NotEqual => compare(Comparison::NotEqual),
        Less => compare(Comparison::Less),
        Greater => compare(Comparison::Greater),
        LessEqual => compare(Comparison::LessEqual),
        GreaterEqual => compare(Comparison::GreaterEqual),
        OrOr => Some(Value::truth(a.bits != 0 || b.bits != 0)),
        AndAnd => Some(Value::truth(a.bits != 0 && b.bits != 0)),
        _ => Some(right),
    }
}

impl Preprocessor<'_> {
    /// A condition that has an error does not hold.
    pub(crate) fn evaluate(&mut self, line: Vec<Token>, directive: Span) -> Result<bool> {
        let end = line.last().map_or(directive, |last| last.span);
        self.is_in_condition = true;
        let mut tokens = self.expand_isolated(line, directive)?;
        self.is_in_condition = false;
        tokens.push(Token::new(TokenKind::End, Name::EMPTY, end));
        let mut rest = &tokens[..];
        let value = self.binary(&mut rest, 1, true).and_then(|value| match rest {
            [_end] => Ok(value),
            _ => self.fatal(rest[0].span, "expected an operator in the condition"),
        });
        self.check_error_count()?;
        Ok(value.is_ok_and(|value| value.bits != 0))
    }

    /// `is_live` is false in an operand that `&&`, `||` or `?:` does not evaluate.
    fn binary(&mut self, rest: &mut Rest, loosest: u8, is_live: bool) -> Result<Value> {
        let mut left = self.unary(rest, is_live)?;
        while let Token { kind: TokenKind::Punct(operator), span, .. } = rest[0]
            && let Some(level) = precedence(operator).filter(|&level| level >= loosest)
        {
            *rest = &rest[1..];
            let holds = left.bits != 0;
            if operator == Punct::Question {
                let yes = self.nested(span, |this| this.binary(rest, 1, is_live && holds))?;
                self.expect(rest, Punct::Colon)?;
                let no = self.nested(span, |this| this.binary(rest, level, is_live && !holds))?;
                let is_unsigned = yes.is_unsigned || no.is_unsigned;
                left = Value { is_unsigned, ..if holds { yes } else { no } };
                continue;
            }
            let is_decided = operator == if holds { Punct::OrOr } else { Punct::AndAnd };
            let right = self.binary(rest, level + 1, is_live && !is_decided)?;
            left = match apply(operator, left, right) {
                Some(value) => value,
                None if is_live => return self.fatal(span, "the condition divides by zero"),
                None => left,
            };
        }
        Ok(left)
    }

    fn expect(&mut self, rest: &mut Rest, punct: Punct) -> Result<()> {
        if !rest[0].is_punct(punct) {
            let message = format!("expected `{}` in the condition", punct.spelling());
            return self.fatal(rest[0].span, message);
        }
        *rest = &rest[1..];
        Ok(())
    }

    fn unary(&mut self, rest: &mut Rest, is_live: bool) -> Result<Value> {
        use Punct::{Bang, LeftParen, Minus, Plus, RightParen, Tilde};
        let token = rest[0];
        *rest = &rest[usize::from(token.kind != TokenKind::End)..];
        match token.kind {
            TokenKind::Punct(LeftParen) => {
                let value = self.nested(token.span, |this| this.binary(rest, 1, is_live))?;
                self.expect(rest, RightParen).map(|()| value)
            }
            TokenKind::Punct(operator @ (Plus | Minus | Tilde | Bang)) => {
                let value = self.nested(token.span, |this| this.unary(rest, is_live))?;
                Ok(match operator {
                    Minus => Value { bits: value.bits.wrapping_neg(), ..value },
                    Tilde => Value { bits: !value.bits, ..value },
                    Bang => Value::truth(value.bits == 0),
                    _ => value,
                })
            }
            TokenKind::Identifier if rest[0].is_punct(LeftParen) => {
                let name = self.names.text(token.name);
                self.fatal(token.span, format!("`{name}` is not a function-like macro"))
            }
            TokenKind::Identifier => {
                Ok(Value::truth(self.options.standard.year >= 2023 && self.is_word(&token, "true")))
            }
            TokenKind::Number | TokenKind::Character => self.constant(token),
            _ => self.fatal(token.span, "expected a value in the condition"),
        }
    }

    /// Every type acts as the widest, so only a mark or the top bit makes a constant unsigned.
    fn constant(&mut self, token: Token) -> Result<Value> {
        let value = if token.kind == TokenKind::Number {
            literal::number(self.names.text(token.name)).and_then(|number| match number {
                Number::Whole(whole) => {
                    let is_unsigned = whole.is_unsigned || i64::try_from(whole.value).is_err();
                    Ok(Value { bits: whole.value, is_unsigned })
                }
                _ => Err("expected an integer in the condition".to_owned()),
            })
        } else {
            let (spelling, marker) =
                (self.names.bytes(token.name), self.names.find("__CHAR_UNSIGNED__"));
            let is_signed = marker.is_none_or(|name| self.macros.get(name).is_none());
            let is_unsigned = b"uU".contains(&spelling[0]);
            literal::character(spelling, is_signed)
                .map(|(value, _)| Value { bits: value as u64, is_unsigned })
        };
        value.or_else(|message| self.fatal(token.span, message))
    }
}
