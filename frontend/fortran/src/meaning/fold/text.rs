//! Functions of constant text.

use std::cmp::Ordering;

use super::elements::{Folded, integer, known, operand, truth};
use crate::tree::{Constant, Expr, Intrinsic};

/// Longer text is made when the program runs.
const MOST_BYTES: i128 = 1 << 24;

fn with_blanks(text: &[u8], length: usize) -> Vec<u8> {
    text.iter().copied().chain(std::iter::repeat(b' ')).take(length).collect()
}

fn trimmed(text: &[u8]) -> &[u8] {
    &text[..text.iter().rposition(|&it| it != b' ').map_or(0, |last| last + 1)]
}

/// The shorter is padded with blanks.
pub fn order(left: &[u8], right: &[u8]) -> Ordering {
    let length = left.len().max(right.len());
    with_blanks(left, length).cmp(&with_blanks(right, length))
}

fn checked_length(length: i128) -> Folded<usize> {
    known((length <= MOST_BYTES).then_some(length.max(0) as usize))
}

pub fn padded(text: &Expr, length: &Expr) -> Folded<Constant> {
    Ok(Constant::Text(
        with_blanks(known(text.as_text())?, checked_length(known(length.as_int())?)?).into(),
    ))
}

pub fn joined(left: &Expr, right: &Expr) -> Folded<Constant> {
    let (left, right) = known(left.as_text().zip(right.as_text()))?;
    checked_length((left.len() + right.len()) as i128)?;
    Ok(Constant::Text([&left[..], right].concat().into()))
}

pub fn text_function(call: &Intrinsic) -> Folded<Constant> {
    if matches!(call.name, "achar" | "char") {
        return Ok(Constant::Text([integer(call, 0)? as u8].into()));
    }
    let text = |position| known(operand(call, position)?.as_text()).map(|it| &it[..]);
    let own = text(0)?;
    let found = |places: usize, test: &dyn Fn(usize) -> bool| {
        let mut each = 0..places;
        let found = if integer(call, 2).is_ok_and(|back| back != 0) {
            each.rfind(|&it| test(it))
        } else {
            each.find(|&it| test(it))
        };
        Constant::Int(found.map_or(0, |it| it as i128 + 1))
    };
    Ok(match call.name {
        "iachar" | "ichar" => Constant::Int((*known(own.first())?).into()),
        "len_trim" => Constant::Int(trimmed(own).len() as i128),
        "trim" => Constant::Text(trimmed(own).into()),
        "adjustl" => Constant::Text(
            with_blanks(&own[own.iter().take_while(|&&it| it == b' ').count()..], own.len()).into(),
        ),
        "adjustr" => Constant::Text([&own[trimmed(own).len()..], trimmed(own)].concat().into()),
        "repeat" => {
            let copies = integer(call, 1)?.max(0);
            let length = checked_length(copies.saturating_mul(own.len() as i128))?;
            Constant::Text(own.iter().copied().cycle().take(length).collect())
        }
        "index" => {
            let part = text(1)?;
            found((own.len() + 1).saturating_sub(part.len()), &|at| own[at..].starts_with(part))
        }
        "scan" | "verify" => {
            let set = text(1)?;
            found(own.len(), &|at| set.contains(&own[at]) == (call.name == "scan"))
        }
        "lge" => truth(order(own, text(1)?).is_ge()),
        "lgt" => truth(order(own, text(1)?).is_gt()),
        "lle" => truth(order(own, text(1)?).is_le()),
        "llt" => truth(order(own, text(1)?).is_lt()),
        _ => {
            let all = Vec::from_iter(call.given().filter_map(Expr::as_text));
            let longest = all.iter().map(|it| it.len()).max().unwrap_or(0);
            let each = all.iter().map(|it| with_blanks(it, longest));
            Constant::Text(known(if call.name == "max" { each.max() } else { each.min() })?.into())
        }
    })
}
