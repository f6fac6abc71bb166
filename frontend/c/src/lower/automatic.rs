//! Turns a resolved initialiser into the statements that set an automatic object.

use hir::{Block, Expr, Piece, PieceValue};
use source::Span;

use super::initializer::Init;
use super::{Lowering, Lvalue, Operand};
use crate::ast::{self, Initializer};
use crate::types::{Kind, Length, Type};
use crate::{Result, with_stack};

/// A local object's constant initialiser is copied from static storage, if it is long and dense.
const LEAST_COPIED_VALUES: u64 = 8;
const MOST_COPIED_BYTES_PER_VALUE: u64 = 64;

impl Lowering<'_> {
    /// Appends the assignments that initialise an automatic object.
    pub(super) fn store_init(
        &mut self,
        object: Lvalue,
        init: Init,
        span: Span,
        out: &mut Block,
    ) -> Result<()> {
        let ty = object.ty.lowered();
        if object.ty.has_variable_size() {
            let operands =
                [object.place.address(), Expr::int(0, hir::Type::U8), self.module.size(&ty)];
            out.push(Expr::intrinsic(hir::Intrinsic::FillBytes, operands, hir::Type::Void).eval());
            return Ok(());
        }
        if let (Some(record), Init::Parts(parts)) = (object.ty.as_record(), &init)
            && let Some((&last, part)) = parts.last_key_value()
            && matches!(
                self.records[record].members[last as usize].ty.kind(),
                Kind::Array(_, Length::Unknown)
            )
            && part.length() > 0
        {
            return Err(self.error(
                span,
                "only an object with static storage can initialise a flexible member",
            ));
        }
        // An address would mean another object where the variable is privatised or mapped.
        let holds_no_address = |pieces: &Vec<Piece>| {
            pieces.iter().all(|piece| matches!(piece.value, PieceValue::Bytes(_)))
        };
        if init.count() >= LEAST_COPIED_VALUES
            && self.size_of(&object.ty) <= init.count() * MOST_COPIED_BYTES_PER_VALUE
            && let Some(pieces) = self.image(&init, &object.ty).ok().filter(holds_no_address)
        {
            let value = if pieces.is_empty() {
                Expr::zero(ty)
            } else {
                let copy = self.module.constant(ty, pieces);
                self.module.load(copy)
            };
            out.push(object.place.assign(value));
            return Ok(());
        }
        if !self.covers(&init, &object.ty) {
            out.push(object.place.clone().assign(Expr::zero(ty)));
        }
        self.store_parts(object, init, out);
        Ok(())
    }

    /// Whether `init` sets every element and member.
    fn covers(&self, init: &Init, ty: &Type) -> bool {
        match init {
            Init::Value(..) => true,
            Init::Zero | Init::Text(_) => false,
            Init::Parts(parts) => {
                let mut covered = 0;
                let all = parts.iter().all(|(&position, part)| {
                    let (ty, _, bits) = self.part_layout(ty, position);
                    covered += self.size_of(&ty);
                    bits.is_none() && with_stack(|| self.covers(part, &ty))
                });
                all && covered == self.size_of(ty)
            }
        }
    }

    fn store_parts(&mut self, object: Lvalue, init: Init, out: &mut Block) {
        match init {
            Init::Zero => {}
            Init::Text(text) if text.bytes.is_empty() => {}
            Init::Value(value, _) => out.push(object.place.assign(value)),
            Init::Text(text) => {
                let bytes = Expr::i64(text.bytes.len() as i64);
                let operands =
                    [object.place.address(), self.string_object(&text).place.address(), bytes];
                out.push(
                    Expr::intrinsic(hir::Intrinsic::CopyBytes, operands, hir::Type::Void).eval(),
                );
            }
            Init::Parts(parts) => {
                for (position, part) in parts {
                    let target = match object.ty.as_record() {
                        Some(record) => self.field(object.clone(), record, position as u32),
                        None => self.element(object.clone(), Expr::i64(position as i64)),
                    };
                    with_stack(|| self.store_parts(target, part, out));
                }
            }
        }
    }

    pub(super) fn compound_literal(
        &mut self,
        name: &ast::TypeName,
        initializer: &Initializer,
    ) -> Result<Operand> {
        let (mut stmts, span) = (Vec::new(), initializer.span());
        let ty = self.type_name(name, &mut stmts)?;
        let is_static = name.specifiers.storage == Some(ast::Storage::Static);
        if is_static || self.is_in_static_initializer || self.scopes.is_file_scope() {
            let (ty, pieces) = self.static_initializer(&ty, initializer)?;
            let variable = self.module.constant(ty.lowered(), pieces);
            self.describe_variable(variable, &ty, None);
            self.static_literals.insert(variable);
            return Ok(Operand::Object(self.variable(variable, ty)));
        }
        if ty.has_variable_size() {
            return Err(self.error(span, "a compound literal cannot be a variable-length array"));
        }
        let init = self.resolve(&ty, initializer, &mut stmts)?;
        let ty = self.completed(&ty, &init, span)?;
        let variable = self.module.declare(&mut stmts, ty.lowered());
        self.describe_variable(variable, &ty, None);
        self.store_init(self.variable(variable, ty.clone()), init, span, &mut stmts)?;
        Ok(Operand::Object(self.object_at(self.module.address(variable).after(stmts), ty)))
    }
}
