//! What the names of a PTX module stand for, scope by scope.

use rustc_hash::FxHashMap;

use super::Result;
use super::syntax::{Expr, Type};
use crate::assemble::Label;
use crate::code::{Operand, Register, Space};

#[derive(Clone, Copy)]
pub enum Name<'a> {
    Register {
        register: Register,
        bits: u32,
    },
    /// The stem of numbered registers.
    Registers {
        first: Register,
        count: u32,
        bits: u32,
    },
    /// A parameter of a call. It is kept in registers, 8 bytes in each.
    Words {
        first: Register,
        count: u32,
    },
    /// A function, a kernel's parameter, or a variable outside the stack.
    Address(Space, u64),
    Local(Operand),
    Label(Label),
    Targets(&'a [Expr<'a>]),
}

pub struct Names<'a>(Vec<FxHashMap<&'a str, Name<'a>>>);

impl Default for Names<'_> {
    fn default() -> Self {
        Names(vec![FxHashMap::default()])
    }
}

impl<'a> Names<'a> {
    pub fn open_scope(&mut self) {
        self.0.push(FxHashMap::default());
    }

    pub fn close_scope(&mut self) {
        self.0.pop();
    }

    pub fn bind(&mut self, text: &'a str, name: Name<'a>) {
        self.0.last_mut().expect("the module's scope stays").insert(text, name);
    }

    pub fn find(&self, text: &str) -> Result<Name<'a>> {
        let stem = text.trim_end_matches(|character: char| character.is_ascii_digit());
        let within = |scope: &FxHashMap<&str, Name<'a>>| match (scope.get(text), scope.get(stem)) {
            (Some(&name), _) => Some(name),
            (_, Some(&Name::Registers { first, count, bits })) => {
                let number =
                    text[stem.len()..].parse().ok().filter(|&number: &u32| number < count)?;
                Some(Name::Register { register: first + number, bits })
            }
            _ => None,
        };
        self.0
            .iter()
            .rev()
            .find_map(within)
            .ok_or_else(|| format!("the module does not define `{text}`"))
    }

    pub fn constant(&self, expr: &Expr<'_>, ty: Type) -> Result<u64> {
        match expr {
            &Expr::Integer(value) => {
                Ok(ty.real.map_or(value, |real| real.write(value as i64 as f64)))
            }
            &Expr::Real(own, bits) => Ok(ty
                .real
                .filter(|&real| real != own)
                .map_or(bits, |real| real.write(own.read(bits)))),
            Expr::Sum(base, offset) => Ok(self.constant(base, ty)?.wrapping_add(*offset)),
            // Only global variables may be named so, and their addresses are generic ones.
            Expr::Generic(variable) => self.constant(variable, ty),
            Expr::Name(text) => match self.find(text)? {
                Name::Address(_, address) => Ok(address),
                _ => Err(format!("`{text}` has no address here")),
            },
            _ => Err("an operand has the wrong form".into()),
        }
    }
}
