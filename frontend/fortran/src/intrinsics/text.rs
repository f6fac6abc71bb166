//! Functions of character strings.

use hir::{Expr, Place, Stmt, rt};

use super::{Call, at_least};
use crate::Result;
use crate::lower::{Lowering, Type, Value};

const BLANK: u8 = b' ';

/// A string's address and length, both cheap to repeat.
#[derive(Clone)]
struct Text {
    address: Expr,
    length: Expr,
}

impl Text {
    fn of(this: &mut Lowering, value: &Value) -> Result<Text> {
        let address = this.address(value)?;
        Ok(Text { address: this.keep(address), length: this.keep(value.text_length()) })
    }

    fn from(&self, position: Expr) -> Expr {
        self.address.clone().offset_bytes(position)
    }

    fn byte(&self, position: Expr) -> Expr {
        self.from(position).deref().load()
    }

    fn is_blank(&self, position: Expr) -> Expr {
        self.byte(position).equals(Expr::int(BLANK, hir::Type::U8))
    }
}

/// Moves a position from `start` by `step` while `goes_on` holds for it, and yields where it stops.
fn advance(
    this: &mut Lowering,
    start: Expr,
    step: Expr,
    goes_on: impl FnOnce(&mut Lowering, Expr) -> Result<Expr>,
) -> Result<Expr> {
    let position: Place = this.define(start);
    let condition = this.contained(|this| goes_on(this, position.clone().load()))?;
    this.emit(Stmt::repeat(
        condition,
        vec![position.clone().assign(position.clone().load() + step)],
        Vec::new(),
    ));
    Ok(position.load())
}

/// Most of a long variable is often padding, which is skipped a word at a time.
fn without_blanks(this: &mut Lowering, text: &Text) -> Result<Expr> {
    let end = advance(this, text.length.clone(), Expr::i64(-8), |_, end| {
        let word = Place {
            access: hir::Access::UNALIGNED,
            ..text.from(end.clone() - 8).deref_as(hir::Type::U64)
        };
        let blanks = Expr::int(u64::from_le_bytes([BLANK; 8]), hir::Type::U64);
        Ok(at_least(end, Expr::i64(8)).and(word.load().equals(blanks)))
    })?;
    advance(this, end, Expr::i64(-1), |_, end| {
        Ok(Expr::i64(0).less_than(end.clone()).and(text.is_blank(end - 1)))
    })
}

/// Room for a result. Its length is the given expression, which holds outside the block as well.
fn result_text(this: &mut Lowering, length: Expr) -> Result<(Value, Text)> {
    let result = Value {
        length: Some(length.clone()),
        ..this.temporary(Type::Character, Some(length), Vec::new())
    };
    Text::of(this, &result).map(|text| (result, text))
}

pub fn character(this: &mut Lowering, call: &Call) -> Result<Value> {
    this.kind_argument(Type::Character, call, 1)?;
    let byte = this.define(this.scalar(&call[0]).convert(hir::Type::U8));
    Ok(Value::text_at(byte.address(), Expr::i64(1)))
}

pub fn code(this: &mut Lowering, call: &Call) -> Result<Value> {
    let text = Text::of(this, &call[0])?;
    let byte = this.keep(text.byte(Expr::i64(0)));
    this.integer_result(byte, call, 1)
}

pub fn length(this: &mut Lowering, call: &Call) -> Result<Value> {
    let length = this.keep(call[0].text_length());
    this.integer_result(length, call, 1)
}

pub fn trimmed_length(this: &mut Lowering, call: &Call) -> Result<Value> {
    let text = Text::of(this, &call[0])?;
    let length = without_blanks(this, &text)?;
    this.integer_result(length, call, 1)
}

pub fn trimmed(this: &mut Lowering, call: &Call) -> Result<Value> {
    let text = Text::of(this, &call[0])?;
    let length = without_blanks(this, &text)?;
    Ok(Value { reads: call[0].reads.clone(), ..Value::text_at(text.address, length) })
}

pub fn adjusted(this: &mut Lowering, call: &Call) -> Result<Value> {
    let text = Text::of(this, &call[0])?;
    let (result, room) = result_text(this, call[0].text_length())?;
    this.fill_bytes(room.address.clone(), BLANK, room.length.clone());
    if call.name == "adjustl" {
        let leads = |_: &mut Lowering, at: Expr| {
            Ok(at.clone().less_than(text.length.clone()).and(text.is_blank(at)))
        };
        let start = advance(this, Expr::i64(0), Expr::i64(1), leads)?;
        this.move_bytes(room.address, text.from(start.clone()), text.length - start);
    } else {
        let kept = without_blanks(this, &text)?;
        this.move_bytes(room.from(text.length - kept.clone()), text.address, kept);
    }
    Ok(result)
}

/// `index`, `scan` and `verify`.
pub fn position(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (text, other) = (Text::of(this, &call[0])?, Text::of(this, &call[1])?);
    let width = if call.name == "index" { other.length.clone() } else { Expr::i64(1) };
    let (last, is_backward) = (this.keep(text.length.clone() - width), this.is_set(call.get(2)));
    let is_inside =
        |at: &Expr| at_least(at.clone(), Expr::i64(0)).and(at_least(last.clone(), at.clone()));
    let matches = |this: &mut Lowering, at: Expr| {
        if call.name == "index" {
            let arguments = [text.from(at.clone()), other.address.clone(), other.length.clone()];
            let is_same = this.module.call_runtime(rt::memcmp, arguments).is_zero();
            let may_start = text.byte(at).equals(other.byte(Expr::i64(0)));
            return Ok(other.length.clone().is_zero().or(may_start.and(is_same)));
        }
        let differs = |member: Expr| {
            member
                .clone()
                .less_than(other.length.clone())
                .and(!other.byte(member).equals(text.byte(at)))
        };
        let member = advance(this, Expr::i64(0), Expr::i64(1), |_, member| Ok(differs(member)))?;
        let is_member = member.less_than(other.length.clone());
        Ok(if call.name == "scan" { is_member } else { !is_member })
    };
    let start = is_backward.clone().select(last.clone(), Expr::i64(0));
    let found =
        advance(this, start, is_backward.select(Expr::i64(-1), Expr::i64(1)), |this, at| {
            Ok(is_inside(&at).and(!this.contained(|this| matches(this, at))?))
        })?;
    this.integer_result(is_inside(&found).select(found + 1, Expr::i64(0)), call, 3)
}

pub fn repeated(this: &mut Lowering, call: &Call) -> Result<Value> {
    let (text, count) = (Text::of(this, &call[0])?, this.keep(this.index(&call[1])));
    this.require(
        count.as_int().is_none_or(|count| count >= 0),
        call,
        "a count that is not negative",
    )?;
    let count = count.max(Expr::i64(0));
    let (result, room) = result_text(this, text.length.clone() * count.clone())?;
    this.each(&[count], |this, copy| {
        this.move_bytes(
            room.from(copy[0].clone() * text.length.clone()),
            text.address,
            text.length,
        );
        Ok(())
    })?;
    Ok(result)
}

pub fn compared(this: &mut Lowering, call: &Call) -> Result<Value> {
    let operator = match call.name {
        "lge" => ">=",
        "lgt" => ">",
        "lle" => "<=",
        _ => "<",
    };
    this.binary(operator, call[0].clone(), call[1].clone(), call.span)
}

pub fn new_line(_: &mut Lowering, _: &Call) -> Result<Value> {
    Ok(Value::text(*b"\n"))
}
