//! `data` statements.

use super::array::indices_at;
use super::{Lowering, Type};
use crate::Result;
use crate::ast::{self, Attributes, ExprKind};

/// The values that are not used yet, last first, each with its count.
type Supply<'a> = Vec<(i128, &'a ast::Expr)>;

impl Lowering {
    pub(super) fn data_statement(
        &mut self,
        objects: &[ast::Expr],
        values: &[(Option<ast::Expr>, ast::Expr)],
    ) -> Result<()> {
        let initialize = |this: &mut Self| {
            let mut supply = Supply::new();
            for (count, value) in values.iter().rev() {
                let count = count.as_ref().map_or(Ok(1), |count| this.constant_integer(count))?;
                supply.extend((count > 0).then_some((count, value)));
            }
            objects.iter().try_for_each(|object| this.data_object(object, &mut supply))?;
            supply.last().map_or(Ok(()), |(_, value)| {
                Err(this.error(value.span, "there are more values than objects"))
            })
        };
        self.gather(initialize).0
    }

    fn data_object(&mut self, object: &ast::Expr, supply: &mut Supply) -> Result<()> {
        let span = object.span;
        if let ExprKind::ImpliedDo(inner, control) = &object.kind {
            let trips = self
                .constant_trips(control)?
                .ok_or_else(|| self.error(span, "the bounds of this loop must be constants"))?;
            return self.unrolled(control, trips, |this| {
                inner.iter().try_for_each(|object| this.data_object(object, supply)).map(|()| true)
            });
        }
        let target = self.expr(object)?;
        let is_pointer = target.has(Attributes::POINTER);
        let count = if is_pointer { Some(1) } else { target.size().as_int() };
        let mut constant = None;
        for position in
            0..count.ok_or_else(|| self.error(span, "the size of this must be a constant"))?
        {
            let Some(&mut (ref mut count, value)) = supply.last_mut() else {
                return Err(self.error(span, "there are more objects than values"));
            };
            *count -= 1;
            let own = match constant.take() {
                Some(repeated) => repeated,
                None if is_pointer => self.initial_target(&target, value)?,
                None => self.data_constant(value, target.ty, target.length.as_ref())?,
            };
            let (place, ty) = match target.holder() {
                Some(holder) if is_pointer => (Some(holder.clone()), holder.ty.clone()),
                _ => {
                    let element = self.element(&target, &indices_at(position, &target.shape))?;
                    (
                        element.as_object().map(|object| object.first.clone()),
                        self.lowered(target.ty, target.length.as_ref()),
                    )
                }
            };
            let is_inside = |&(storage, offset): &(hir::VarId, i128)| {
                offset >= 0
                    && self.module.size_of(&self.module[storage].ty)
                        >= self.module.size_of(&ty).map(|size| offset as u64 + size)
            };
            let location = place.and_then(|place| self.static_place(&place)).filter(is_inside);
            let (storage, offset) =
                location.ok_or_else(|| self.error(span, "`data` cannot initialise this"))?;
            self.write_image(storage, offset as u64, &own, &ty, span)?;
            constant = supply.pop_if(|(count, _)| *count == 0).is_none().then_some(own);
        }
        Ok(())
    }

    fn data_constant(
        &mut self,
        expr: &ast::Expr,
        ty: Type,
        length: Option<&hir::Expr>,
    ) -> Result<super::Constant> {
        let value = self.expr(expr)?;
        let value = self.converted_constant(value, ty, length, expr.span)?;
        let constant = value.as_constant().filter(|_| value.rank() == 0).cloned();
        constant.ok_or_else(|| self.error(expr.span, "this must be a scalar"))
    }
}
