//! One instruction while it is read. Whoever gives it a meaning takes each modifier that it honours,
//! and one that is left makes the instruction unknown, so none can be ignored.

use rustc_apfloat::Round;

use super::Result;
use super::function::Context;
use super::names::Name;
use super::syntax::{Expr, Instruction, Type};
use crate::assemble::Assembler;
use crate::code::{Operand, Register, Space, Special};
use crate::lanes::low_bits;

pub struct Step<'s, 'r, 'a> {
    pub context: &'s mut Context<'r, 'a>,
    pub name: &'a str,
    pub operands: &'a [Expr<'a>],
    modifiers: Vec<&'a str>,
}

impl<'s, 'r, 'a> Step<'s, 'r, 'a> {
    pub fn new(context: &'s mut Context<'r, 'a>, instruction: &'a Instruction<'a>) -> Self {
        let Instruction { name, modifiers, operands, .. } = instruction;
        Step { context, name, operands, modifiers: modifiers.clone() }
    }

    pub fn code(&mut self) -> &mut Assembler {
        &mut self.context.code
    }

    pub fn unknown<T>(&self) -> Result<T> {
        Err(format!("the machine has no `{}` with these modifiers", self.name))
    }

    pub fn finish(&self) -> Result {
        self.modifiers
            .first()
            .map_or(Ok(()), |left| Err(format!("`{}` has no `.{left}` here", self.name)))
    }

    /// Takes the first modifier that means something to `meaning`.
    pub fn take<T>(&mut self, meaning: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, found) = self
            .modifiers
            .iter()
            .enumerate()
            .find_map(|(index, word)| Some((index, meaning(word)?)))?;
        self.modifiers.remove(index);
        Some(found)
    }

    /// Takes one of some modifiers, which have spaces between them.
    pub fn choice(&mut self, words: &str) -> Option<&'a str> {
        self.take(|word| words.split(' ').any(|wanted| wanted == word).then_some(word))
    }

    pub fn has(&mut self, word: &str) -> bool {
        self.choice(word).is_some()
    }

    pub fn ty(&mut self) -> Result<Type> {
        self.take(Type::named).map_or_else(|| self.unknown(), Ok)
    }

    pub fn space(&mut self) -> Option<Space> {
        self.take(|word| match word {
            "global" | "const" => Some(Space::Global),
            "shared" | "shared::cta" => Some(Space::Shared),
            "local" => Some(Space::Local),
            "param" | "param::entry" | "param::func" => Some(Space::Parameter),
            _ => None,
        })
    }

    /// `.rn` and its kin, or with the suffix `i` the roundings to a whole number.
    pub fn rounding(&mut self, suffix: &str) -> Option<Round> {
        self.take(|word| match word.strip_suffix(suffix)? {
            "rn" => Some(Round::NearestTiesToEven),
            "rz" => Some(Round::TowardZero),
            "rm" => Some(Round::TowardNegative),
            "rp" => Some(Round::TowardPositive),
            _ => None,
        })
    }

    pub fn operand(&self, index: usize) -> Result<&'a Expr<'a>> {
        self.operands.get(index).ok_or_else(|| format!("`{}` lacks an operand", self.name))
    }

    pub fn register(&mut self, expr: &Expr<'_>) -> Result<Register> {
        match expr {
            Expr::Name("_") => Ok(self.code().register()),
            Expr::Name(text)
                if let Name::Register { register, .. } = self.context.names.find(text)? =>
            {
                Ok(register)
            }
            _ => Err("a result is not a register".into()),
        }
    }

    pub fn result(&mut self) -> Result<Register> {
        self.register(self.operand(0)?)
    }

    pub fn value(&mut self, expr: &Expr<'_>, ty: Type) -> Result<Operand> {
        Ok(match expr {
            Expr::Name(text) => match self.context.names.find(text) {
                Ok(Name::Register { register, .. }) => Operand::Register(register),
                Ok(Name::Local(address)) => address,
                Ok(_) => Operand::Constant(self.context.names.constant(expr, ty)?),
                Err(_) if text.starts_with('%') => self
                    .special(text)
                    .ok_or_else(|| format!("the machine has no register `{text}`"))?,
                Err(why) => self.special(text).ok_or(why)?,
            },
            Expr::Not(inner) => {
                let inner = self.value(inner, ty)?;
                self.code().derive([inner], |[value]| !value)
            }
            &Expr::Sum(ref base, offset) => {
                let base = self.value(base, ty)?;
                self.code().derive([base], move |[base]| base.wrapping_add(offset))
            }
            _ => Operand::Constant(self.context.names.constant(expr, ty)?),
        })
    }

    pub fn source(&mut self, index: usize, ty: Type) -> Result<Operand> {
        self.value(self.operand(index)?, ty)
    }

    /// A 32-bit operand, with nothing above those bits.
    pub fn word(&mut self, index: usize) -> Result<Operand> {
        Ok(match self.source(index, Type::WORD)? {
            Operand::Constant(value) => Operand::Constant(Type::WORD.extend(value)),
            register => self.code().derive([register], |[value]| Type::WORD.extend(value)),
        })
    }

    /// The operands after the result, which must be all that there are.
    pub fn sources<const N: usize>(&mut self, ty: Type) -> Result<[Operand; N]> {
        if self.operands.len() != N + 1 {
            return Err(format!("`{}` takes {} operands", self.name, N + 1));
        }
        let mut sources = [Operand::Constant(0); N];
        for (index, source) in sources.iter_mut().enumerate() {
            *source = self.source(index + 1, ty)?;
        }
        Ok(sources)
    }

    /// The usual form: a result, and then operands of one type.
    pub fn compute<const N: usize>(
        &mut self,
        ty: Type,
        rule: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Result {
        let (result, sources) = (self.result()?, self.sources(ty)?);
        self.code().compute(result, sources, rule);
        Ok(())
    }

    fn special(&mut self, text: &str) -> Option<Operand> {
        let (name, axis) = text.split_once('.').unwrap_or((text, "x"));
        let axis = ["x", "y", "z"].iter().position(|&it| it == axis)?;
        if let Some(relation) = name.strip_prefix("%lanemask_") {
            let rule: fn(u32) -> u64 = match relation {
                "eq" => |lane| 1 << lane,
                "lt" => low_bits,
                "le" => |lane| low_bits(lane + 1),
                "ge" => |lane| !low_bits(lane),
                "gt" => |lane| !low_bits(lane + 1),
                _ => return None,
            };
            let lane = self.code().read(Special::Lane);
            return Some(self.code().derive([lane], move |[lane]| rule(lane as u32)));
        }
        Some(self.code().read(match name {
            "WARP_SZ" => return Some(Operand::Constant(32)),
            "%tid" => Special::Thread(axis),
            "%ntid" => Special::BlockSize(axis),
            "%ctaid" => Special::Block(axis),
            "%nctaid" => Special::GridSize(axis),
            "%laneid" => Special::Lane,
            "%warpid" => Special::Warp,
            "%globaltimer" | "%clock" | "%clock64" => Special::Nanoseconds,
            "%dynamic_smem_size" => Special::DynamicSharedBytes,
            _ => return None,
        }))
    }
}
