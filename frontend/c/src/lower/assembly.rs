//! GNU inline assembly.

use hir::{Block, StmtKind};

use super::Lowering;
use crate::check::objects;
use crate::operand::Operand;
use crate::scope::Entity;
use crate::{Result, ast, constants};

impl Lowering<'_> {
    pub(super) fn assembly(&mut self, assembly: &ast::Assembly, out: &mut Block) -> Result<()> {
        if let Some(label) = assembly.labels.first() {
            return Err(self
                .unit
                .diagnostics
                .unsupported(label.span, "`asm goto`")
                .for_clang(true)
                .reported());
        }
        let mut outputs = Vec::new();
        for ast::AssemblyOperand { constraint, value, .. } in &assembly.outputs {
            if !constraint.starts_with(['=', '+']) {
                return Err(self
                    .unit
                    .error(value.span, "an output's constraint begins with `=` or `+`"));
            }
            outputs.push((self.pinned(constraint, value), self.lvalue(value)?.place));
        }
        let mut inputs = Vec::new();
        for ast::AssemblyOperand { constraint, value: expr, .. } in &assembly.inputs {
            let value = match self.operand(expr)? {
                // An array stands for all of its memory here, and does not decay.
                Operand::Object(object) if constraint == "m" => object.place.load(),
                operand => objects::read(self.unit, operand, expr.span)?.expr,
            };
            let is_immediate = !constraint.contains('m');
            let literal = is_immediate
                .then(|| constants::value(self.unit, &value)?.literal(&value.ty))
                .flatten();
            inputs.push((
                self.numbered(&self.pinned(constraint, expr), assembly),
                literal.unwrap_or(value),
            ));
        }
        let lowered = hir::Assembly {
            template: self.numbered(&assembly.template, assembly),
            is_extended: assembly.is_extended,
            is_volatile: assembly.is_volatile || outputs.is_empty(),
            outputs,
            inputs,
            clobbers: assembly.clobbers.clone(),
        };
        out.push(StmtKind::Assembly(Box::new(lowered)).into());
        Ok(())
    }

    /// A variable with a named register is in it when it is an operand, and anywhere otherwise.
    fn pinned(&self, constraint: &str, operand: &ast::Expr) -> String {
        if let ast::ExprKind::Identifier(name) = operand.kind
            && let Some(Entity::Local(variable, _)) = self.scopes.lookup(name)
            && let Some(register) = self.named_registers.get(variable)
            && constraint.contains(['r', 'q', 'g', 'x', 'v'])
        {
            return format!(
                "{}{{{register}}}",
                constraint.replace(|mark| !"=+&".contains(mark), "")
            );
        }
        constraint.to_owned()
    }

    /// Replaces each `[name]` of an operand with its number. In a template, one follows a `%` and
    /// perhaps a letter.
    fn numbered(&self, text: &str, assembly: &ast::Assembly) -> String {
        let number_of = |wanted: &str| {
            let mut operands = assembly.outputs.iter().chain(&assembly.inputs);
            operands.position(|operand| {
                operand.name.is_some_and(|name| self.unit.text(name.name) == wanted)
            })
        };
        let mut pieces = text.split('[');
        let mut numbered = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let before =
                numbered.strip_suffix(|c: char| c.is_ascii_alphabetic()).unwrap_or(&numbered);
            let is_reference = numbered.is_empty() || before.ends_with('%');
            match piece.split_once(']').and_then(|(name, rest)| Some((number_of(name)?, rest))) {
                Some((number, rest)) if is_reference => numbered += &format!("{number}{rest}"),
                _ => numbered += &format!("[{piece}"),
            }
        }
        numbered
    }
}
