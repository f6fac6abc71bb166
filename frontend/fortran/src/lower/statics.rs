//! Initial values, and the bytes of constants.

use hir::constant::{Constant as Number, Evaluator};
use hir::{DescriptorWord, Expr, Image, Place, Referent, VarId};
use source::Span;

use super::storage::{HOLDER, Layout};
use super::{Constant, Lowering, MOST_FOLDED_ELEMENTS, SymbolId, Type, Value};
use crate::Result;
use crate::ast::{self, Attributes};

/// The most bytes of one variable, up to its last that is not zero.
const MOST_IMAGE_BYTES: u64 = 1 << 30;

fn write_constant(
    module: &hir::Module,
    image: &mut Image,
    offset: u64,
    constant: &Constant,
    ty: &hir::Type,
) {
    let size = module.size_of(ty).unwrap_or(0);
    match (constant, ty) {
        (Constant::Text(text), _) => image.put_bytes(offset, text),
        (Constant::Pointer(words), _) => {
            words.iter().for_each(|(word, value)| image.put(offset + word.offset(), value, 8))
        }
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
        _ if let Some(number) = constant.as_number() => image.put(offset, &number, size),
        _ => {}
    }
}

fn is_zero(constant: &Constant) -> bool {
    matches!(
        constant,
        Constant::Zero | Constant::Int(0) | Constant::Real(hir::Real { bits: 0, .. })
    )
}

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
        let mut image = Image::default();
        write_constant(&self.module, &mut image, 0, constant, &ty);
        let key = (
            image.into_pieces(),
            self.module.size_of(&ty).unwrap_or(0) * 16 + u64::from(self.module.align_of(&ty)) - 1,
        );
        let variable = self.constants.get(&key).copied().unwrap_or_else(|| {
            let variable = self.module.constant(ty, key.0.clone());
            *self.constants.entry(key).or_insert(variable)
        });
        self.stored_lists.extend(list.map(|list| (list.as_ptr(), (list.clone(), variable))));
        self.module.address(variable)
    }

    /// A constant expression, converted as assignment would.
    pub(super) fn converted_constant(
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
        if layout.attributes.intersects(HOLDER) {
            let pointer = self.object(Expr::null().deref_as(layout.stored.clone()), layout);
            return self.initial_target(&pointer, initializer);
        }
        let value = self.gather(|this| this.expr(initializer)).0?;
        let value = self
            .gather(|this| this.converted_constant(value, layout.ty, layout.length.as_ref(), span))
            .0?;
        self.broadcast(&value, layout, span)
    }

    /// The words of a pointer that starts out with a target, or with `null()`.
    pub(super) fn initial_target(
        &mut self,
        pointer: &Value,
        target: &ast::Expr,
    ) -> Result<Constant> {
        let span = target.span;
        // A main program's variables are saved, though most are kept on its stack.
        if let Some(id) = target.base().and_then(|name| self.lookup(&name.name))
            && self.scopes[self.symbols[id].scope].kind() == Some(ast::UnitKind::Program)
            && self.symbols[id].has(Attributes::TARGET)
        {
            self.symbols[id].facts.attributes |= Attributes::SAVE;
        }
        let value = self.gather(|this| this.expr(target)).0?;
        if value.ty == Type::Null {
            return Ok(Constant::Zero);
        }
        self.gather(|this| this.point(pointer, value.clone(), span)).0?;
        let words = match self.scalar(&value).kind {
            hir::ExprKind::Function(function) => {
                Some(vec![(DescriptorWord::Data, Number::Address(Referent::Function(function), 0))])
            }
            _ if pointer.dynamic().is_some() => {
                let table = self.table_variable(value.ty)?;
                self.static_descriptor(&value, Some(table))
            }
            _ => self.static_descriptor(&value, None),
        };
        let words = words.ok_or_else(|| {
            self.error(
                span,
                "an initial target must be a procedure, or saved and with constant subscripts",
            )
        })?;
        Ok(Constant::Pointer(words.into()))
    }

    fn static_descriptor(
        &self,
        target: &Value,
        table: Option<VarId>,
    ) -> Option<Vec<(DescriptorWord, Number)>> {
        use DescriptorWord::*;
        let object = target.as_object().filter(|object| {
            object.dynamic.is_none() && !matches!(target.ty, Type::Procedure(_))
        })?;
        let (storage, offset) = self.static_place(&object.first)?;
        let number = |value: &Expr| value.as_int().map(Number::Int);
        let mut words = vec![
            (Data, Number::Address(Referent::Variable(storage), offset as i64)),
            (ElementBytes, number(&self.element_bytes(target))?),
        ];
        words.extend(table.map(|table| (Table, Number::Address(Referent::Variable(table), 0))));
        for (dimension, stride) in (0..).zip(&object.strides) {
            words.extend([
                (Lower(dimension), number(&target.lower(dimension.into()))?),
                (Extent(dimension), number(&target.shape[usize::from(dimension)])?),
                (ByteStride(dimension), number(stride)?),
            ]);
        }
        Some(words)
    }

    /// A component's initial target may have the component's own type, whose default value and
    /// table could not be known while the type was being completed.
    pub(super) fn initialize_early_targets(&mut self, id: super::DerivedId) -> Result<()> {
        let (ty, scope) = (Type::Derived(id), &self.scopes[self.scope]);
        let is_early =
            |symbol: &SymbolId| self.symbols[*symbol].ty == Some(ty) && !scope.is_imported;
        for symbol in Vec::from_iter(scope.names.values().copied().filter(is_early)) {
            if let Some(variable) =
                self.symbols[symbol].variable.filter(|&it| self.module[it].global.is_some())
            {
                let layout = self.layout(symbol)?;
                self.initialize_static(symbol, variable, 0, &layout)?;
            }
        }
        if let Some(&table) = self.tables.get(&ty) {
            self.fill_table(ty, table)?;
        }
        Ok(())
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
            // An offloaded `do concurrent` follows pointer components that its iterations may not.
            _ if self.options.stdpar && layout.is_described() => Ok(Some(Constant::Zero)),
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

    pub(super) fn write_image(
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
        for (variable, image) in std::mem::take(&mut self.images) {
            let pieces = image.into_pieces();
            let Some(global) = self.module[variable].global.as_mut().filter(|_| !pieces.is_empty())
            else {
                continue;
            };
            global.initializer = Some(pieces);
            if global.symbol.linkage == hir::Linkage::Common {
                global.symbol.linkage = hir::Linkage::External;
            }
        }
    }

    /// The static variable that holds a place, and the offset there.
    pub(super) fn static_place(&self, place: &Place) -> Option<(VarId, i128)> {
        match StaticStorage(self).address(place)? {
            Number::Address(Referent::Variable(storage), offset) => Some((storage, offset.into())),
            _ => None,
        }
    }
}

/// Finds addresses in what can have initial values, where a variable may lie inside another.
struct StaticStorage<'l>(&'l Lowering);

impl Evaluator for StaticStorage<'_> {
    fn module(&self) -> &hir::Module {
        &self.0.module
    }

    fn variable_address(&mut self, variable: VarId) -> Option<Number> {
        let (storage, offset) = self.0.overlays.get(&variable).copied().unwrap_or((variable, 0));
        let holder = &self.module()[storage];
        (holder.global.is_some() && !holder.is_constant)
            .then_some(Number::Address(Referent::Variable(storage), offset as i64))
    }
}
