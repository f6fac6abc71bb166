//! The models of numbers: the limits of each kind.

use hir::{BinaryOp, Float, Real};

use crate::tree::{Constant, Type, format_of};

pub struct Model {
    pub kind: u8,
    pub digits: i32,
    pub most_exponent: i32,
    pub precision: i32,
    pub range: i32,
}

pub const MODELS: [Model; 4] = [
    Model { kind: 4, digits: 24, most_exponent: 128, precision: 6, range: 37 },
    Model { kind: 8, digits: 53, most_exponent: 1024, precision: 15, range: 307 },
    Model { kind: 10, digits: 64, most_exponent: 16384, precision: 18, range: 4931 },
    Model { kind: 16, digits: 113, most_exponent: 16384, precision: 33, range: 4931 },
];

/// Each kind of integer, with its decimal range.
pub const INTEGERS: [(i32, i32); 5] = [(1, 2), (2, 4), (4, 9), (8, 18), (16, 38)];

impl Model {
    pub fn of(ty: Type) -> &'static Model {
        MODELS.iter().find(|model| Some(model.kind) == ty.kind()).unwrap_or(&MODELS[0])
    }

    pub fn format(&self) -> Float {
        format_of(self.kind)
    }

    pub fn power_of_two(&self, exponent: i32) -> Real {
        Real::parse(&format!("0x1p{exponent}"), self.format())
            .expect("the text is a hexadecimal real")
    }

    pub fn tiny(&self) -> Real {
        Real::smallest_normal(self.format())
    }

    pub fn huge(&self) -> Real {
        let mantissa =
            self.power_of_two(1).binary(BinaryOp::Subtract, self.power_of_two(1 - self.digits));
        let huge = mantissa.and_then(|mantissa| {
            mantissa.binary(BinaryOp::Multiply, self.power_of_two(self.most_exponent - 1))
        });
        huge.expect("reals subtract and multiply")
    }
}

/// The largest finite value of an integer or real type.
pub fn huge(ty: Type) -> Constant {
    match ty {
        Type::Real(_) => Constant::Real(Model::of(ty).huge()),
        _ => Constant::Int(i128::MAX >> (128 - 8 * u32::from(ty.kind().unwrap_or(16)))),
    }
}
