//! Functions of character strings.

use hir::{Comparison, Expr, Place, Stmt, rt};

use super::common;
use super::common::{Call, at_least};
use crate::lower::context::{Lowering, Value};
use crate::lower::object::text_bytes;
use crate::lower::{array, memory, operators, text};
use crate::tree::Type;

const BLANK: u8 = b' ';

/// A string's address and its number of characters, both cheap to repeat.
#[derive(Clone)]
struct Text {
    ty: Type,
    address: Expr,
    length: Expr,
}

impl Text {
    fn of(cx: &mut Lowering, value: &Value) -> Text {
        let address = array::address(cx, value);
        Text { ty: value.ty, address: cx.keep(address), length: cx.keep(value.characters()) }
    }

    fn bytes(&self, characters: Expr) -> Expr {
        text_bytes(self.ty, characters)
    }

    fn from(&self, position: Expr) -> Expr {
        self.address.clone().offset_bytes(self.bytes(position))
    }

    fn code(&self, position: Expr) -> Expr {
        text::character(self.ty, self.address.clone(), position).load()
    }

    fn is_blank(&self, position: Expr) -> Expr {
        let code = self.code(position);
        code.clone().equals(code.like(BLANK.into()))
    }
}

/// Moves a position from `start` by `step` while `goes_on` holds for it, and yields where it stops.
fn advance(
    cx: &mut Lowering,
    start: Expr,
    step: Expr,
    goes_on: impl FnOnce(&mut Lowering, Expr) -> Expr,
) -> Expr {
    let position: Place = cx.define(start);
    let condition = cx.contained(|cx| goes_on(cx, position.clone().load()));
    cx.emit(Stmt::repeat(
        condition,
        vec![position.clone().assign(position.clone().load() + step)],
        Vec::new(),
    ));
    position.load()
}

/// Most of a long variable is often padding, which is skipped a word at a time.
fn without_blanks(cx: &mut Lowering, text: &Text) -> Expr {
    let step = 8 / text.ty.width();
    let end = advance(cx, text.length.clone(), Expr::i64(-step), |_, end| {
        let word = Place {
            access: hir::Access::UNALIGNED,
            ..text.from(end.clone() - step).deref_as(hir::Type::U64)
        };
        let blanks = (0..step).fold(0, |all, _| all << (64 / step) | u64::from(BLANK));
        at_least(end, Expr::i64(step)).and(word.load().equals(Expr::int(blanks, hir::Type::U64)))
    });
    advance(cx, end, Expr::i64(-1), |_, end| {
        Expr::i64(0).less_than(end.clone()).and(text.is_blank(end - 1))
    })
}

/// Room for a result. Its length is the given expression, which holds outside the block as well.
fn result_text(cx: &mut Lowering, ty: Type, length: Expr) -> (Value, Text) {
    let result = Value {
        length: Some(length.clone()),
        ..array::temporary(cx, ty, Some(length), Vec::new())
    };
    let text = Text::of(cx, &result);
    (result, text)
}

pub fn character(cx: &mut Lowering, call: &Call) -> Value {
    let width = call.ty.width();
    let code = cx
        .define(call[0].scalar().convert(hir::Type::Int { bits: 8 * width as u8, signed: false }));
    Value::text_at(code.address(), Expr::i64(width)).into_text_of(call.ty)
}

pub fn code(cx: &mut Lowering, call: &Call) -> Value {
    let text = Text::of(cx, &call[0]);
    let byte = cx.keep(text.code(Expr::i64(0)));
    Value::of(call.ty, byte)
}

pub fn length(cx: &mut Lowering, call: &Call) -> Value {
    let length = cx.keep(call[0].characters());
    Value::of(call.ty, length)
}

pub fn trimmed_length(cx: &mut Lowering, call: &Call) -> Value {
    let text = Text::of(cx, &call[0]);
    let length = without_blanks(cx, &text);
    Value::of(call.ty, length)
}

pub fn trimmed(cx: &mut Lowering, call: &Call) -> Value {
    let text = Text::of(cx, &call[0]);
    let length = without_blanks(cx, &text);
    Value::text_at(text.address.clone(), text.bytes(length)).into_text_of(text.ty).with(|object| {
        object.is_view = call[0].as_object().is_some_and(|it| it.is_variable || it.is_view)
    })
}

/// The address of a string for C: the text without its last blanks, and then a null.
pub fn for_c(cx: &mut Lowering, value: &Value) -> Expr {
    let string = terminated(cx, value, Expr::bool(false));
    array::address(cx, &string)
}

fn terminated(cx: &mut Lowering, value: &Value, keeps_blanks: Expr) -> Value {
    let text = Text::of(cx, value);
    let length = keeps_blanks.select(text.length.clone(), without_blanks(cx, &text));
    text::join(cx, &Value::text_at(text.address, length), &Value::text([0]))
}

pub fn c_string(cx: &mut Lowering, call: &Call) -> Value {
    let keeps_blanks = common::is_set(cx, call.get(1));
    terminated(cx, &call[0], keeps_blanks)
}

pub fn adjusted(cx: &mut Lowering, call: &Call) -> Value {
    let text = Text::of(cx, &call[0]);
    let (result, room) = result_text(cx, text.ty, call[0].text_length());
    text::fill_blanks(cx, text.ty, room.address.clone(), room.bytes(room.length.clone()));
    if call.name == "adjustl" {
        let leads = |_: &mut Lowering, at: Expr| {
            at.clone().less_than(text.length.clone()).and(text.is_blank(at))
        };
        let start = advance(cx, Expr::i64(0), Expr::i64(1), leads);
        memory::move_bytes(
            cx,
            room.address,
            text.from(start.clone()),
            text.bytes(text.length.clone() - start),
        );
    } else {
        let kept = without_blanks(cx, &text);
        memory::move_bytes(
            cx,
            room.from(text.length - kept.clone()),
            text.address,
            room.bytes(kept),
        );
    }
    result
}

/// `index`, `scan` and `verify`.
pub fn position(cx: &mut Lowering, call: &Call) -> Value {
    let (text, other) = (Text::of(cx, &call[0]), Text::of(cx, &call[1]));
    let width = if call.name == "index" { other.length.clone() } else { Expr::i64(1) };
    let (last, is_backward) =
        (cx.keep(text.length.clone() - width), common::is_set(cx, call.get(2)));
    let is_inside =
        |at: &Expr| at_least(at.clone(), Expr::i64(0)).and(at_least(last.clone(), at.clone()));
    let matches = |cx: &mut Lowering, at: Expr| {
        if call.name == "index" {
            let arguments =
                [text.from(at.clone()), other.address.clone(), other.bytes(other.length.clone())];
            let is_same = cx.module.call_runtime(rt::memcmp, arguments).is_zero();
            let may_start = text.code(at).equals(other.code(Expr::i64(0)));
            return other.length.clone().is_zero().or(may_start.and(is_same));
        }
        let differs = |member: Expr| {
            member
                .clone()
                .less_than(other.length.clone())
                .and(!other.code(member).equals(text.code(at)))
        };
        let member = advance(cx, Expr::i64(0), Expr::i64(1), |_, member| differs(member));
        let is_member = member.less_than(other.length.clone());
        if call.name == "scan" { is_member } else { !is_member }
    };
    let start = is_backward.clone().select(last.clone(), Expr::i64(0));
    let found = advance(cx, start, is_backward.select(Expr::i64(-1), Expr::i64(1)), |cx, at| {
        is_inside(&at).and(!cx.contained(|cx| matches(cx, at)))
    });
    Value::of(call.ty, is_inside(&found).select(found + 1, Expr::i64(0)))
}

pub fn repeated(cx: &mut Lowering, call: &Call) -> Value {
    let (text, count) = (Text::of(cx, &call[0]), cx.keep(call[1].index()));

    memory::require(
        cx,
        !common::is_negative(count.clone()),
        "`repeat` needs a count that is not negative",
    );
    let count = count.max(Expr::i64(0));
    let (result, room) = result_text(cx, text.ty, text.bytes(text.length.clone()) * count.clone());
    cx.each(&[count], |cx, copy| {
        memory::move_bytes(
            cx,
            room.from(copy[0].clone() * text.length.clone()),
            text.address,
            room.bytes(text.length),
        );
    });
    result
}

pub fn compared(cx: &mut Lowering, call: &Call) -> Value {
    let comparison = match call.name {
        "lge" => Comparison::GreaterEqual,
        "lgt" => Comparison::Greater,
        "lle" => Comparison::LessEqual,
        _ => Comparison::Less,
    };
    Value::of(call.ty, operators::compare(cx, comparison, call[0].clone(), call[1].clone()))
}
