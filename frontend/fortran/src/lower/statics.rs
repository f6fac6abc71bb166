//! Initial values: initialisers, `data` statements, and the bytes of constants.

use hir::{Expr, Piece, PieceValue, Place, PlaceKind, VarId};
use source::Span;

use super::storage::{HOLDER, Layout};
use super::{Constant, Lowering, MOST_FOLDED_ELEMENTS, SymbolId, Type, Value};
use crate::Result;
use crate::ast::{self, Attributes, ExprKind};

/// The most bytes of one variable, up to its last that is not zero.
const MOST_IMAGE_BYTES: u64 = 1 << 30;

fn write_bytes(image: &mut Vec<u8>, offset: u64, bytes: &[u8]) {
    let range = offset as usize..offset as usize + bytes.len();
    if range.start < image.len() || bytes.iter().any(|&byte| byte != 0) {
        image.resize(image.len().max(range.end), 0);
        image[range].copy_from_slice(bytes);
    }
}

fn write_constant(
    module: &hir::Module,
    image: &mut Vec<u8>,
    offset: u64,
    constant: &Constant,
    ty: &hir::Type,
) {
    let size = module.size_of(ty).unwrap_or(0);
    let mut number = |offset, bits: u128, size: u64| {
        write_bytes(image, offset, &bits.to_le_bytes()[..size.min(16) as usize])
    };
    match (constant, ty) {
        (Constant::Zero, _) => {}
        (Constant::Int(value), _) => number(offset, *value as u128, size),
        (Constant::Real(real), _) => number(offset, real.bits, size),
        (Constant::Complex(real, imaginary), _) => {
            number(offset, real.bits, size / 2);
            number(offset + size / 2, imaginary.bits, size / 2);
        }
        (Constant::Text(text), _) => write_bytes(image, offset, text),
        (Constant::List(fields), hir::Type::Record(record)) => {
            for (constant, field) in std::iter::zip(fields.iter(), &module[*record].fields) {
                write_constant(module, image, offset + field.offset, constant, &field.ty);
            }
        }
        (Constant::List(elements), _) => {
            for (position, element) in (0..).zip(elements.iter()) {
                write_constant(
                    module,
                    image,
                    offset + position * (size / elements.len() as u64),
                    element,
                    ty.innermost(),
                );
            }
        }
    }
}

fn is_zero(constant: &Constant) -> bool {
    matches!(
        constant,
        Constant::Zero | Constant::Int(0) | Constant::Real(hir::Real { bits: 0, .. })
    )
}

/// The values of a `data` statement that are not used yet, last first, each with its count.
type Supply = Vec<(i128, Value, Span)>;

impl Lowering {
    /// The address of a constant that has the type and shape of `model`.
    pub(super) fn stored_constant(&mut self, constant: &Constant, model: &Value) -> Expr {
        let list = if let Constant::List(list) = constant { Some(list) } else { None };
        if let Some((_, variable)) = list.and_then(|list| self.stored_lists.get(&list.as_ptr())) {
            return self.module.address(*variable);
        }
        let element = self.lowered(model.ty, model.length.as_ref());
        let ty = if model.rank() > 0 {
            element.array(model.size().as_int().unwrap_or(0) as u64)
        } else {
            element
        };
        let mut bytes = Vec::new();
        write_constant(&self.module, &mut bytes, 0, constant, &ty);
        let key = (
            bytes,
            self.module.size_of(&ty).unwrap_or(0) * 16 + u64::from(self.module.align_of(&ty)) - 1,
        );
        let variable = self.constants.get(&key).copied().unwrap_or_else(|| {
            let piece = (!key.0.is_empty())
                .then(|| Piece { offset: 0, value: PieceValue::Bytes(key.0.clone()) });
            let variable = self.module.global(
                ty,
                hir::Global { initializer: Some(Vec::from_iter(piece)), ..hir::Global::default() },
            );
            self.module[variable].is_constant = true;
            *self.constants.entry(key).or_insert(variable)
        });
        self.stored_lists.extend(list.map(|list| (list.as_ptr(), (list.clone(), variable))));
        self.module.address(variable)
    }

    /// A constant expression, converted as assignment would.
    fn converted_constant(
        &mut self,
        value: Value,
        ty: Type,
        length: Option<&Expr>,
        span: Span,
    ) -> Result<Value> {
        let value = self.fitted(value, ty, length.cloned(), span)?;
        let value = self.folded(value);
        if value.as_constant().is_some() {
            Ok(value)
        } else {
            Err(self.error(span, "this must be a constant"))
        }
    }

    pub(super) fn initial_constant(
        &mut self,
        initializer: &ast::Expr,
        layout: &Layout,
    ) -> Result<Constant> {
        let span = initializer.span;
        let value = self.gather(|this| this.expr(initializer)).0?;
        if layout.attributes.intersects(HOLDER) {
            let is_null = matches!(&initializer.kind, ExprKind::Apply(callee, _) if callee.as_name().is_some_and(|name| &**name == "null"));
            return if is_null {
                Ok(Constant::Zero)
            } else {
                Err(self.unsupported(span, "an initial target other than `null()`"))
            };
        }
        let value = self
            .gather(|this| this.converted_constant(value, layout.ty, layout.length.as_ref(), span))
            .0?;
        self.broadcast(&value, layout, span)
    }

    /// A constant, repeated to fill the layout if it is a scalar.
    pub(super) fn broadcast(
        &mut self,
        value: &Value,
        layout: &Layout,
        span: Span,
    ) -> Result<Constant> {
        let constant = value.as_constant().cloned().unwrap_or(Constant::Zero);
        let model = Value { shape: layout.shape.clone(), ..value.clone() };
        let count = model
            .size()
            .as_int()
            .filter(|_| layout.is_fixed() && (value.rank() == 0 || value.rank() == layout.rank));
        match count.ok_or_else(|| {
            self.error(span, "this does not have the shape of what it initialises")
        })? {
            _ if value.rank() > 0 => {
                self.common_shape(&[model, value.clone()], span).map(|_| constant)
            }
            _ if layout.rank == 0 => Ok(constant),
            1024.. if is_zero(&constant) => Ok(Constant::Zero),
            count if count <= 16 * MOST_FOLDED_ELEMENTS => {
                Ok(Constant::List(vec![constant; count as usize].into()))
            }
            _ => Err(self.error(
                span,
                format!("an initialiser may fill {} elements at most", 16 * MOST_FOLDED_ELEMENTS),
            )),
        }
    }

    /// What an object holds before the program sets it.
    pub(super) fn first_value(
        &mut self,
        id: SymbolId,
        layout: &Layout,
    ) -> Result<Option<Constant>> {
        if let Some(initializer) = self.symbols[id].facts.initializer.clone() {
            return self
                .in_scope(self.symbols[id].scope, |this| {
                    this.initial_constant(&initializer, layout)
                })
                .map(Some);
        }
        match layout.ty {
            _ if layout.attributes.contains(Attributes::ALLOCATABLE) => Ok(Some(Constant::Zero)),
            Type::Derived(derived) if !layout.is_described() => {
                let default = self.derived[derived]
                    .default
                    .clone()
                    .map(|default| Value::constant(layout.ty, default));
                default
                    .map(|default| self.broadcast(&default, layout, self.symbols[id].name.span))
                    .transpose()
            }
            _ => Ok(None),
        }
    }

    pub(super) fn initialize_static(
        &mut self,
        id: SymbolId,
        storage: VarId,
        offset: u64,
        layout: &Layout,
    ) -> Result<()> {
        let Some(constant) = self.first_value(id, layout)? else { return Ok(()) };
        self.write_image(storage, offset, &constant, &layout.stored, self.symbols[id].name.span)
    }

    fn write_image(
        &mut self,
        storage: VarId,
        offset: u64,
        constant: &Constant,
        ty: &hir::Type,
        span: Span,
    ) -> Result<()> {
        if !is_zero(constant) && offset + self.module.size_of(ty).unwrap_or(0) > MOST_IMAGE_BYTES {
            return Err(
                self.error(span, "only the first GiB of a variable can have initial values")
            );
        }
        write_constant(&self.module, self.images.entry(storage).or_default(), offset, constant, ty);
        Ok(())
    }

    pub(super) fn finish_images(&mut self) {
        for (variable, bytes) in std::mem::take(&mut self.images) {
            let Some(global) = self.module[variable].global.as_mut().filter(|_| !bytes.is_empty())
            else {
                continue;
            };
            global.initializer = Some(vec![Piece { offset: 0, value: PieceValue::Bytes(bytes) }]);
            if global.symbol.linkage == hir::Linkage::Common {
                global.symbol.linkage = hir::Linkage::External;
            }
        }
    }

    pub(super) fn data_statement(
        &mut self,
        objects: &[ast::Expr],
        values: &[(Option<ast::Expr>, ast::Expr)],
    ) -> Result<()> {
        let supplied = |this: &mut Self, (count, value): &(Option<ast::Expr>, ast::Expr)| {
            Ok((
                count.as_ref().map_or(Ok(1), |count| this.constant_integer(count))?,
                this.expr(value)?,
                value.span,
            ))
        };
        let initialize = |this: &mut Self| {
            let mut supply: Supply =
                values.iter().rev().map(|value| supplied(this, value)).collect::<Result<_>>()?;
            supply.retain(|(count, ..)| *count > 0);
            objects.iter().try_for_each(|object| this.data_object(object, &mut supply))?;
            supply.last().map_or(Ok(()), |(.., span)| {
                Err(this.error(*span, "there are more values than objects"))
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
                inner.iter().try_for_each(|object| this.data_object(object, supply))
            });
        }
        let target = self.expr(object)?;
        let count = target.size().as_int().or(target.holder().map(|_| 1));
        for position in
            0..count.ok_or_else(|| self.error(span, "the size of this must be a constant"))?
        {
            let Some((count, value, value_span)) = supply.last_mut() else {
                return Err(self.error(span, "there are more objects than values"));
            };
            let (value, value_span) = (value.clone(), *value_span);
            *count -= 1;
            supply.pop_if(|(count, ..)| *count == 0);
            if target.holder().is_some() && value.ty == Type::Null {
                continue;
            }
            let element =
                self.element(&target, &super::array::indices_at(position, &target.shape))?;
            let location = element.as_object().and_then(|object| self.static_place(&object.first));
            let ty = self.lowered(target.ty, target.length.as_ref());
            let is_inside = |&(storage, offset): &(VarId, i128)| {
                offset >= 0
                    && self.module.size_of(&self.module[storage].ty)
                        >= self.module.size_of(&ty).map(|size| offset as u64 + size)
            };
            let (storage, offset) = location
                .filter(is_inside)
                .ok_or_else(|| self.error(span, "`data` cannot initialise this"))?;
            let value =
                self.converted_constant(value, target.ty, target.length.as_ref(), value_span)?;
            let constant = value
                .as_constant()
                .filter(|_| value.rank() == 0)
                .ok_or_else(|| self.error(value_span, "this must be a scalar"))?;
            self.write_image(storage, offset as u64, constant, &ty, span)?;
        }
        Ok(())
    }

    /// The static variable that holds a place, and the offset there.
    fn static_place(&self, place: &Place) -> Option<(VarId, i128)> {
        let size = |ty| self.module.size_of(ty).map(i128::from);
        let ((storage, start), offset) = match &place.kind {
            PlaceKind::Var(variable) => {
                let (storage, offset) =
                    self.overlays.get(variable).copied().unwrap_or((*variable, 0));
                return self.module[storage]
                    .global
                    .as_ref()
                    .filter(|_| !self.module[storage].is_constant)
                    .map(|_| (storage, offset.into()));
            }
            PlaceKind::Field(base, position) if let hir::Type::Record(record) = base.ty => (
                self.static_place(base)?,
                self.module[record].fields[*position as usize].offset.into(),
            ),
            PlaceKind::Index(base, index) => {
                (self.static_place(base)?, index.as_int()? * size(&place.ty)?)
            }
            PlaceKind::Deref(pointer) => match &pointer.kind {
                hir::ExprKind::Address(inner) => (self.static_place(inner)?, 0),
                hir::ExprKind::Convert(inner) => (self.static_place(&inner.clone().deref())?, 0),
                hir::ExprKind::Offset(parts) => (
                    self.static_place(&parts[0].clone().deref())?,
                    parts[1].as_int()? * size(pointer.ty.element()?)?,
                ),
                _ => return None,
            },
            _ => return None,
        };
        Some((storage, start + offset))
    }
}
