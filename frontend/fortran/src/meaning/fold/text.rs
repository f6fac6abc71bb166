//! Functions of constant text.

use std::cmp::Ordering;

use super::elements::{Folded, integer, known, truth};
use crate::tree::{Constant, Expr, Intrinsic, Type};

/// Longer text is made when the program runs.
const MOST_CHARACTERS: i128 = 1 << 24;

const BLANK: u32 = ' ' as u32;

pub fn codes(text: &Expr) -> Folded<Vec<u32>> {
    known(text.as_constant().and_then(|it| it.codes(text.ty)))
}

fn with_blanks(text: &[u32], length: usize) -> Vec<u32> {
    text.iter().copied().chain(std::iter::repeat(BLANK)).take(length).collect()
}

fn trimmed(text: &[u32]) -> &[u32] {
    &text[..text.iter().rposition(|&it| it != BLANK).map_or(0, |last| last + 1)]
}

/// The shorter is padded with blanks.
pub fn order(left: &[u32], right: &[u32]) -> Ordering {
    let length = left.len().max(right.len());
    with_blanks(left, length).cmp(&with_blanks(right, length))
}

fn checked_length(length: i128) -> Folded<usize> {
    known((length <= MOST_CHARACTERS).then_some(length.max(0) as usize))
}

pub fn padded(text: &Expr, length: &Expr) -> Folded<Constant> {
    let length = checked_length(known(length.as_int())?)?;
    Ok(Constant::of_codes(text.ty, with_blanks(&codes(text)?, length)))
}

pub fn joined(left: &Expr, right: &Expr) -> Folded<Constant> {
    let (left, right) = known(left.as_text().zip(right.as_text()))?;
    checked_length((left.len() + right.len()) as i128)?;
    Ok(Constant::Text([&left[..], right].concat().into()))
}

/// The result has the type `ty`.
pub fn text_function(call: &Intrinsic, ty: Type) -> Folded<Constant> {
    let made = |codes: Vec<u32>| Constant::of_codes(ty, codes);
    if matches!(call.name, "achar" | "char") {
        return Ok(made(vec![integer(call, 0)? as u32]));
    }
    let text = |position| codes(known(call.get(position))?);
    let own = &text(0)?[..];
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
        "iachar" | "ichar" => {
            Constant::Int(hir::constant::wrap((*known(own.first())?).into(), &ty.scalar()))
        }
        "len_trim" => Constant::Int(trimmed(own).len() as i128),
        "trim" => made(trimmed(own).into()),
        "adjustl" => {
            made(with_blanks(&own[own.iter().take_while(|&&it| it == BLANK).count()..], own.len()))
        }
        "adjustr" => made([&own[trimmed(own).len()..], trimmed(own)].concat()),
        "repeat" => {
            let copies = integer(call, 1)?.max(0);
            let length = checked_length(copies.saturating_mul(own.len() as i128))?;
            made(own.iter().copied().cycle().take(length).collect())
        }
        "index" => {
            let part = text(1)?;
            found((own.len() + 1).saturating_sub(part.len()), &|at| own[at..].starts_with(&part))
        }
        "scan" | "verify" => {
            let set = text(1)?;
            found(own.len(), &|at| set.contains(&own[at]) == (call.name == "scan"))
        }
        "lge" => truth(order(own, &text(1)?).is_ge()),
        "lgt" => truth(order(own, &text(1)?).is_gt()),
        "lle" => truth(order(own, &text(1)?).is_le()),
        "llt" => truth(order(own, &text(1)?).is_lt()),
        _ => {
            let all = Vec::from_iter(call.given().flat_map(codes));
            let longest = all.iter().map(|it| it.len()).max().unwrap_or(0);
            let each = all.iter().map(|it| with_blanks(it, longest));
            made(known(if call.name == "max" { each.max() } else { each.min() })?)
        }
    })
}
