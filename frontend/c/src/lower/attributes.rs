//! Reads the attributes of a declaration.

use super::Lowering;
use crate::Result;
use crate::ast::{Attribute, Expr, ExprKind, Identifier};
use crate::attributes::Attributes;
use crate::check::arithmetic_modes;
use crate::vocabulary::{
    ADVISORY, BOUND, FUNCTION_FLAGS, OUTSIDE, UNSUPPORTED, WITH_ARGUMENTS, is_listed,
    visibility_named,
};

const MOST_ALIGNMENT: i128 = 1 << 28;
impl Lowering<'_> {
    pub(super) fn add_attributes(
        &mut self,
        list: &[Attribute],
        into: &mut Attributes,
    ) -> Result<()> {
        list.iter().try_for_each(|attribute| self.add_attribute(attribute, into))
    }

    fn add_attribute(&mut self, attribute: &Attribute, into: &mut Attributes) -> Result<()> {
        let (name, span) = (&attribute.name[..], attribute.span);
        match (name, &attribute.arguments[..]) {
            ("aligned", []) => into.align = into.align.max(Some(16)),
            ("aligned", [bytes]) => into.align = into.align.max(self.alignment(bytes)?),
            ("optimize", options) => {
                for option in options {
                    if let ExprKind::String(text) = &option.kind {
                        arithmetic_modes::optimize_options(self.unit, &text.to_string(), span)?;
                    }
                }
            }
            (BOUND, _) => into.is_bound = true,
            _ if let Some(fact) = name.strip_prefix(OUTSIDE).and_then(hir::Outside::from_name) => {
                into.outside |= fact
            }
            ("packed", _) => into.is_packed = true,
            ("weak", _) => into.is_weak = true,
            ("used" | "retain", _) => into.is_kept = true,
            ("gnu_inline", _) => into.is_gnu_inline = true,
            ("transparent_union", _) => into.is_transparent = true,
            ("may_alias", _) => into.may_alias = true,
            ("common" | "nocommon", _) => into.is_common = Some(name == "common"),
            ("section", [Expr { kind: ExprKind::String(text), .. }]) => {
                into.section = Some(text.to_string())
            }
            ("alias", [Expr { kind: ExprKind::String(text), .. }]) => {
                into.alias = Some(text.to_string())
            }
            ("visibility", [Expr { kind: ExprKind::String(text), .. }])
                if let Some(visibility) = visibility_named(&text.to_string()) =>
            {
                into.visibility = Some(visibility);
            }
            ("constructor", priority) => into.constructor = Some(self.priority(priority.first())?),
            ("destructor", priority) => into.destructor = Some(self.priority(priority.first())?),
            ("cleanup", &[Expr { kind: ExprKind::Identifier(name), span }]) => {
                into.cleanup = Some(Identifier { name, span })
            }
            ("mode", &[Expr { kind: ExprKind::Identifier(name), span }]) => {
                into.mode = Some(Identifier { name, span })
            }
            ("vector_size", [bytes]) => {
                into.vector_bytes = Some((self.integer_constant(bytes)?, span))
            }
            _ if let Some((_, flag)) = FUNCTION_FLAGS.iter().find(|(flag, _)| *flag == name) => {
                into.function |= *flag
            }
            _ if self.unit.sources.is_in_system_header(span) && !is_listed(UNSUPPORTED, name) => {}
            _ if is_listed(ADVISORY, name) => {}
            _ if is_listed(WITH_ARGUMENTS, name) => {
                return Err(self
                    .unit
                    .error(span, format!("the attribute `{name}` does not take these arguments")));
            }
            _ if is_listed(UNSUPPORTED, name) => {
                let mut fault =
                    self.unit.diagnostics.unsupported(span, format!("the attribute `{name}`"));
                // Clang would only warn of these, and ignore them.
                return Err(fault
                    .for_clang(!is_listed("scalar_storage_order symver", name))
                    .reported());
            }
            _ => self.unit.warn_of(
                "attributes",
                span,
                format!("the attribute `{name}` is unknown, and has no effect"),
            ),
        }
        Ok(())
    }

    /// `None` for 0, which asks for nothing.
    pub(super) fn alignment(&mut self, expr: &Expr) -> Result<Option<u32>> {
        match self.integer_constant(expr)? {
            0 => Ok(None),
            bytes @ 1..=MOST_ALIGNMENT if bytes.count_ones() == 1 => Ok(Some(bytes as u32)),
            _ => Err(self.unit.error(
                expr.span,
                format!("an alignment is a power of two, up to {MOST_ALIGNMENT}"),
            )),
        }
    }

    fn priority(&mut self, expr: Option<&Expr>) -> Result<u16> {
        let Some(expr) = expr else { return Ok(u16::MAX) };
        u16::try_from(self.integer_constant(expr)?)
            .map_err(|_| self.unit.error(expr.span, "a priority is from 0 to 65535"))
    }
}
