//! An initialiser whose braces, designators and overrides are resolved.

use std::collections::BTreeMap;

use hir::Expr;
use source::Span;

use crate::literal::Text;
use crate::operand::Value;
use crate::types::{Kind, Length, Type};
use crate::unit::Unit;
use crate::{Result, with_stack};

#[derive(Clone, Debug, Default)]
pub enum Init {
    #[default]
    Zero,
    /// Of the object's own type.
    Value(Expr, Span),
    /// The first elements of an array.
    Text(Text),
    /// Elements or members, by position. The rest are zero.
    Parts(BTreeMap<u64, Init>),
}

impl Init {
    /// The length that it gives an array.
    pub fn length(&self) -> u64 {
        match self {
            Init::Text(text) => text.length() + 1,
            Init::Parts(parts) => parts.last_key_value().map_or(0, |(position, _)| position + 1),
            Init::Zero | Init::Value(..) => 0,
        }
    }

    /// How many values it holds.
    pub fn count(&self) -> u64 {
        match self {
            Init::Zero => 0,
            Init::Value(..) | Init::Text(_) => 1,
            Init::Parts(parts) => with_stack(|| parts.values().map(Init::count).sum()),
        }
    }

    pub fn take_parts(&mut self) -> BTreeMap<u64, Init> {
        match std::mem::take(self) {
            Init::Parts(parts) => parts,
            Init::Text(text) => {
                let unit = |bytes: &[u8]| {
                    let value =
                        bytes.iter().rev().fold(0, |value, &byte| value << 8 | i128::from(byte));
                    Init::Value(Value::integer(value, text.unit.into()).expr, Span::NONE)
                };
                (0..).zip(text.bytes.chunks(text.unit_bytes()).map(unit)).collect()
            }
            Init::Zero | Init::Value(..) => BTreeMap::new(),
        }
    }
}

pub fn completed(unit: &mut Unit, ty: &Type, init: &Init, span: Span) -> Result<Type> {
    match ty.kind() {
        Kind::Array(element, Length::Unknown) => {
            unit.fixed_array(element.clone(), init.length().into(), span)
        }
        _ => Ok(ty.clone()),
    }
}
