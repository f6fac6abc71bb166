//! C's integer types, their ranks and their promotions.

/// In order of rank, each signed type before its unsigned one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Integer {
    Bool,
    /// Plain `char`, which is signed unless an option says otherwise.
    Char {
        is_signed: bool,
    },
    SignedChar,
    UnsignedChar,
    Short,
    UnsignedShort,
    Int,
    UnsignedInt,
    Long,
    UnsignedLong,
    LongLong,
    UnsignedLongLong,
    Int128,
    UnsignedInt128,
}

impl Integer {
    pub fn bits(self) -> u8 {
        match self {
            Self::Bool | Self::Char { .. } | Self::SignedChar | Self::UnsignedChar => 8,
            Self::Short | Self::UnsignedShort => 16,
            Self::Int | Self::UnsignedInt => 32,
            Self::Long | Self::UnsignedLong | Self::LongLong | Self::UnsignedLongLong => 64,
            Self::Int128 | Self::UnsignedInt128 => 128,
        }
    }

    pub fn is_signed(self) -> bool {
        self != self.to_unsigned() && self != Self::Char { is_signed: false }
    }

    pub fn to_unsigned(self) -> Integer {
        match self {
            Self::Char { .. } | Self::SignedChar => Self::UnsignedChar,
            Self::Short => Self::UnsignedShort,
            Self::Int => Self::UnsignedInt,
            Self::Long => Self::UnsignedLong,
            Self::LongLong => Self::UnsignedLongLong,
            Self::Int128 => Self::UnsignedInt128,
            unsigned => unsigned,
        }
    }

    /// The type of lowest rank that has at least this many bits.
    pub fn with_bits(bits: u64, is_signed: bool) -> Integer {
        let signed = match bits {
            ..=8 => Self::SignedChar,
            9..=16 => Self::Short,
            17..=32 => Self::Int,
            33..=64 => Self::Long,
            _ => Self::Int128,
        };
        if is_signed { signed } else { signed.to_unsigned() }
    }

    pub fn holds(self, value: i128) -> bool {
        let spare = 128 - self.bits();
        match self {
            Self::Bool => matches!(value, 0 | 1),
            _ if self.is_signed() => value << spare >> spare == value,
            _ => value >= 0 && value as u128 <= u128::MAX >> spare,
        }
    }

    pub fn promoted(self) -> Integer {
        self.max(Self::Int)
    }

    /// The type that the usual arithmetic conversions give two integers.
    pub fn common(self, other: Integer) -> Integer {
        let (low, high) = (self.min(other).promoted(), self.max(other).promoted());
        if !low.is_signed() && low.bits() == high.bits() { high.to_unsigned() } else { high }
    }

    pub(super) fn lowered(self) -> hir::Type {
        match self {
            Self::Bool => hir::Type::Bool,
            _ => hir::Type::Int { bits: self.bits(), signed: self.is_signed() },
        }
    }
}
