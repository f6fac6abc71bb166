//! Assignment and pointer assignment.

use hir::{DescriptorWord, Expr};
use source::Span;

use super::array::packed_strides;
use super::emit::{has_data, word};
use super::overlap::Order;
use super::{Actual, Lowering, Type, Value};
use crate::Result;
use crate::ast::{self, Attributes, ExprKind};
use crate::directive::Deed;

impl Lowering {
    /// Calls the procedure that defines this assignment, if one does.
    pub(super) fn defined_assignment(
        &mut self,
        target: &Value,
        source: &Value,
        span: Span,
    ) -> Result<bool> {
        let is_intrinsic = target.ty.is_numeric() && source.ty.is_numeric()
            || target.ty == source.ty && target.ty.kind().is_some();
        if is_intrinsic && (source.rank() == 0 || source.rank() == target.rank()) {
            return Ok(false);
        }
        let mut actuals =
            [target, source].map(|value| Actual { keyword: None, value: value.clone(), span });
        let Some(callee) = self.defined("assignment(=)", &actuals)? else { return Ok(false) };
        // The right side is a value, which the procedure cannot change by setting the left.
        if target.reads.first().is_some_and(|written| {
            source.reads.iter().any(|read| read.variable == written.variable)
        }) && source.dynamic().is_none()
        {
            actuals[1].value = self.copied(source)?;
        }
        self.call(callee, actuals.into(), span).map(|_| true)
    }

    /// Converts, pads and reallocates as an assignment statement does.
    pub fn assign(&mut self, target: &Value, source: Value, span: Span) -> Result<()> {
        if self.defined_assignment(target, &source, span)? {
            return Ok(());
        }
        if source.rank() > 0 && source.rank() != target.rank() {
            return Err(self.error(
                span,
                format!(
                    "a value of the rank {} cannot be assigned to a variable of the rank {}",
                    source.rank(),
                    target.rank()
                ),
            ));
        }
        self.note_assignment(target, &source)?;
        let is_allocatable = target.has(Attributes::ALLOCATABLE);
        if is_allocatable && target.dynamic().is_some() {
            return self.assign_polymorphic(target, &source, span);
        }
        let is_extension = matches!(target.ty, Type::Derived(_))
            && source.dynamic().is_some()
            && self.is_extension(source.ty, target.ty);
        let lowers = source.lowers.clone();
        let source = if is_extension { source } else { self.convert(source, target.ty, span)? };
        let mut source = Value { lowers, ..source };
        let mut order = Order::Any;
        if target.rank() > 0 {
            source = self.pin(source);
            order = self.safe_order(target, &source);
            if order == Order::Neither || order != Order::Any && self.directive_shares_arrays() {
                (source, order) =
                    (Value { lowers: source.lowers.clone(), ..self.copied(&source)? }, Order::Any);
            }
        }
        let may_differ = source.rank() == target.rank() && self.directive_may_reallocate(target);
        if is_allocatable && (may_differ || self.has_deferred_length(target)) {
            return self.assign_allocatable(target, source, span);
        }
        let shape = self.common_shape(&[target.clone(), source.clone()], span)?.unwrap_or_default();
        self.assign_elements(target, &source, &shape, order, span)
    }

    fn assign_elements(
        &mut self,
        target: &Value,
        source: &Value,
        shape: &[Expr],
        order: Order,
        span: Span,
    ) -> Result<()> {
        let shape = Vec::from_iter(shape.iter().map(|extent| self.keep(extent.clone())));
        self.each(&shape, |this, counters| {
            let indices = Vec::from_iter(std::iter::zip(counters, &shape).map(
                |(counter, extent)| match order {
                    Order::Descending => extent.clone() - 1 - counter.clone(),
                    _ => counter.clone(),
                },
            ));
            let (from, to) = (this.element(source, &indices)?, this.element(target, &indices)?);
            this.assign_scalar(&to, &from, span)
        })?;

        if order == Order::Any && !shape.is_empty() {
            if (target.ty.is_numeric() || target.ty.is_logical())
                && !target.has(Attributes::VOLATILE)
            {
                self.mark_independent();
            }
            self.directive_array_assigned(target);
        }
        Ok(())
    }

    /// An assignment statement. A record that a function or a constructor has just made hands over
    /// what it owns, and needs no deep copy.
    pub(super) fn assignment(
        &mut self,
        target: &ast::Expr,
        source: &ast::Expr,
        span: Span,
    ) -> Result<()> {
        let (target, source) = (self.variable(target), self.expr(source));
        let (target, source) = (target?, source?);
        let is_plain = |derived: &super::Derived| {
            derived.owns_memory && !derived.is_finalized && !derived.has_assigning_component
        };
        let can_move = source.as_object().is_some_and(|object| object.is_expiring)
            && matches!(target.ty, Type::Derived(id) if is_plain(&self.derived[id]))
            && source.ty == target.ty
            && target.rank() == 0
            && target.holder().is_none()
            && target.dynamic().is_none()
 // What the target owns may be mapped.
 && !self.options.may_offload();
        if !can_move {
            return self.assign(&target, source, span);
        }
        if !self.defined_assignment(&target, &source, span)? {
            let address = self.address(&target)?;
            let address = self.keep(address);
            let target = self.packed_at(address, target.ty, None, Vec::new());
            self.destroy(&target)?;
            self.store_bytes(&target, &source)?;
            self.initialize(&source)?;
        }
        Ok(())
    }

    pub fn has_deferred_length(&self, value: &Value) -> bool {
        let is_in_descriptor = |length: &Expr| matches!(&length.kind, hir::ExprKind::Load(place) if matches!(place.kind, hir::PlaceKind::Described(..)));
        value.length.as_ref().is_some_and(is_in_descriptor)
    }

    /// Stores a scalar that has the target's type.
    pub(super) fn assign_scalar(
        &mut self,
        target: &Value,
        source: &Value,
        span: Span,
    ) -> Result<()> {
        let Type::Derived(derived) = target.ty else {
            return if target.ty == Type::Character {
                self.store_text(target, source)
            } else {
                self.store_bytes(target, source)
            };
        };
        if self.derived[derived].has_assigning_component {
            return self.assign_components(target, source, span);
        }
        let target = target.clone().with(|object| {
            *object = super::Object { dynamic: None, ..object.part(object.first.clone()) }
        });
        if !self.needs_destruction(target.ty) {
            return self.store_bytes(&target, source);
        }
        self.assign_owner(derived, &target, source)
    }

    fn assign_components(&mut self, target: &Value, source: &Value, span: Span) -> Result<()> {
        let source = self.copied(source)?;
        for ((_, to), (_, from)) in
            std::iter::zip(self.components(target)?, self.components(&source)?)
        {
            match from.holder() {
                _ if to.has(Attributes::POINTER) => self.point(&to, from, span)?,
                Some(holder) => {
                    self.deallocate(&to)?;
                    self.when(has_data(holder), |this| this.assign(&to, from.clone(), span))?;
                }
                None => self.assign(&to, from, span)?,
            }
        }
        Ok(())
    }

    /// Gives an allocatable the shape and length of `source`, unless it has them, and then its value.
    fn assign_allocatable(&mut self, target: &Value, mut source: Value, span: Span) -> Result<()> {
        let holder = target.holder().ok_or_else(|| self.aftermath())?;
        self.common_shape(std::slice::from_ref(&source), span)?;
        source.shape = source.shape.iter().map(|extent| self.keep(extent.clone())).collect();
        let mut differs = !has_data(holder);
        for (own, wanted) in std::iter::zip(&target.shape, &source.shape) {
            differs = differs.or(!own.clone().equals(wanted.clone()));
        }
        let shaped = if source.rank() == target.rank() { &source } else { target };
        let mut model = Value { length: target.length.clone(), ..shaped.clone() };
        if self.has_deferred_length(target) {
            source = self.copied(&source)?;
            differs = differs.or(!target.text_length().equals(source.text_length()));
            model.length = source.length.clone();
        }
        // New storage holds no value to finalise, so it is copied into and not assigned to.
        let constructs =
            matches!(target.ty, Type::Derived(id) if !self.derived[id].has_assigning_component);
        let differs = self.keep(differs);
        self.when(differs.clone(), |this| {
            this.deallocate(target)?;
            let bytes = model
                .length
                .clone()
                .unwrap_or_else(|| this.module.size(&this.lowered(target.ty, None)));
            let memory = this.allocate_bytes(model.size() * bytes.clone());
            this.adopt(holder, memory, &model, bytes);
            this.directive_allocated(holder);
            match constructs {
                true => this.construct(target, &source),
                false => this.apply(super::lifecycle::Helper::Initialize, target),
            }
        })?;
        let remains = if constructs { !differs } else { Expr::bool(true) };
        self.when(remains, |this| {
            this.assign_elements(target, &source, &model.shape, Order::Any, span)
        })
    }

    /// Makes a descriptor stand for memory whose elements lie side by side, in the shape of `model`.
    pub(super) fn adopt(
        &mut self,
        descriptor: &hir::Place,
        memory: Expr,
        model: &Value,
        bytes: Expr,
    ) {
        let mut words =
            vec![(DescriptorWord::Data, memory), (DescriptorWord::ElementBytes, bytes.clone())];
        for (dimension, stride) in (0..).zip(packed_strides(bytes, &model.shape)) {
            let position = usize::from(dimension);
            words.extend([
                (DescriptorWord::Lower(dimension), model.lower(position)),
                (DescriptorWord::Extent(dimension), model.shape[position].clone()),
                (DescriptorWord::ByteStride(dimension), stride),
            ]);
        }
        let stores: Vec<_> = words
            .into_iter()
            .map(|(which, value)| word(descriptor, which).assign(self.keep(value)))
            .collect();
        self.out.extend(stores);
    }

    fn assign_polymorphic(&mut self, target: &Value, source: &Value, span: Span) -> Result<()> {
        if !self.is_extension(source.ty, target.ty) {
            return Err(self.type_error(span, "{} does not extend {}", &[source.ty, target.ty]));
        }
        let holder = target.holder().ok_or_else(|| self.aftermath())?;
        let model = if source.rank() == target.rank() { source } else { target };
        let (fresh, bytes, table) = (
            self.declare(holder.ty.clone()),
            self.keep(self.element_bytes(source)),
            self.table_of(source)?,
        );
        let memory = self.allocate_bytes(model.size() * bytes.clone());
        self.adopt(&fresh, memory.clone(), model, bytes.clone());
        self.emit(super::array::table_word(&fresh).assign(table));
        let copy = self.as_type_of(source, memory.clone(), model.shape.clone());
        self.construct(&copy, source)?;
        // A variable that has the type and the shape already keeps its storage and its bounds.
        let own = target.dynamic().ok_or_else(|| self.aftermath())?;
        let mut stays = has_data(holder)
            .and(self.is_same_table(own.table.clone(), super::array::table_word(&fresh).load()))
            .and(own.bytes.clone().equals(bytes.clone()));
        for (own, wanted) in std::iter::zip(&target.shape, &model.shape) {
            stays = stays.and(own.clone().equals(wanted.clone()));
        }
        let refill = self.block(|this| {
            let (data, size) = (this.address(target)?, target.size() * bytes);
            let is_done = this.overwrite_dynamic(target, &copy)?;
            this.when(is_done.clone(), |this| this.destroy_data(&copy))?;
            this.when(!is_done, |this| {
                this.destroy_data(target)?;
                this.move_bytes(data, memory.clone(), size);
                Ok(())
            })?;
            this.free(memory);
            Ok(())
        })?;
        let mut replace = self.block(|this| this.deallocate(target))?;
        replace.push(holder.clone().assign(fresh.load()));
        replace.extend(self.gather(|this| this.directive_allocated(holder)).1);
        self.emit(hir::Stmt::branch(stays, refill, replace));
        Ok(())
    }

    /// Storage at an address, with the dynamic type and the length of `model`.
    pub(super) fn as_type_of(&self, model: &Value, address: Expr, shape: Vec<Expr>) -> Value {
        let (strides, dynamic) =
            (packed_strides(self.element_bytes(model), &shape), model.dynamic().cloned());
        self.packed_at(address, model.ty, model.length.clone(), shape)
            .with(|object| (object.strides, object.dynamic) = (strides, dynamic))
    }

    pub(super) fn pointer_assignment(
        &mut self,
        pointer: &ast::Expr,
        mut value: Value,
        span: Span,
    ) -> Result<()> {
        let ExprKind::Apply(base, bounds) = &pointer.kind else {
            return self.expr(pointer).and_then(|pointer| self.point(&pointer, value, span));
        };
        let (mut lowers, mut shape) = (Vec::new(), Vec::new());
        for bound in bounds {
            let ExprKind::Range(range) = &bound.value.kind else {
                return Err(self.error(bound.value.span, "expected `lower:` or `lower:upper`"));
            };
            let lower = range[0].as_ref().map_or(Ok(Expr::i64(1)), |lower| self.integer(lower))?;
            shape.extend(
                range[1]
                    .as_ref()
                    .map(|upper| self.integer(upper))
                    .transpose()?
                    .map(|upper| (upper - lower.clone() + 1).max(Expr::i64(0))),
            );
            lowers.push(lower);
        }
        if shape.len() == lowers.len() {
            let first = value
                .as_object()
                .and_then(|object| object.strides.first())
                .ok_or_else(|| self.error(span, "this must be an array variable"))?;
            let strides = packed_strides(first.clone(), &shape);
            let wanted = shape.iter().cloned().fold(Expr::i64(1), |all, extent| all * extent);
            self.check_size(&value, wanted, "this pointer's target");
            value = Value { shape, ..value.with(|object| object.strides = strides) };
        }
        self.expr(base).and_then(|pointer| self.point(&pointer, Value { lowers, ..value }, span))
    }

    pub fn point(&mut self, pointer: &Value, target: Value, span: Span) -> Result<()> {
        let Some(object) = pointer.as_object().filter(|_| pointer.has(Attributes::POINTER)) else {
            return Err(self.error(self.span, "only a pointer can be given a target"));
        };
        self.note_storage(Deed::Point, pointer);
        let Some(holder) = pointer.holder() else {
            if !matches!(target.ty, Type::Procedure(_) | Type::Null) {
                return Err(self.error(span, "a procedure pointer's target must be a procedure"));
            }
            self.emit(object.first.clone().assign(self.scalar(&target)));
            return Ok(());
        };
        if target.ty == Type::Null {
            return self.initialize(pointer);
        }
        let has_type = self.is_same_type(target.ty, pointer.ty)
            || pointer.dynamic().is_some() && self.is_extension(target.ty, pointer.ty)
            || target.ty == Type::Unlimited;
        if !has_type || pointer.rank() != target.rank() {
            let message = format!(
                "a pointer to {{}} of the rank {} cannot point at {{}} of the rank {}",
                pointer.rank(),
                target.rank()
            );
            return Err(self.type_error(span, &message, &[pointer.ty, target.ty]));
        }
        if !target.has(Attributes::TARGET | Attributes::POINTER) {
            return Err(
                self.error(span, "a pointer's target must be a `target` or another pointer")
            );
        }
        // A pointer inside the old target may be the source, so the holder is set in one step.
        let fresh = self.declare(holder.ty.clone());
        if pointer.dynamic().is_some() {
            self.describe_with_type(&fresh, &target)
        } else {
            self.describe(&fresh, &target)
        }?;
        self.emit(holder.clone().assign(fresh.load()));
        Ok(())
    }
}
