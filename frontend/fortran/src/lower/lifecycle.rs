//! The beginning and end of objects: default initialisation, deep copies and finalisation. Each
//! derived type has a function for each, made when it is first needed.

use hir::constant::Constant as Number;
use hir::{DescriptorWord, Expr, FunctionId, Referent};

use super::emit::{has_data, word};
use super::storage::HOLDER;
use super::tables::Slot;
use super::{Actual, Constant, DerivedId, Lowering, Type, Value};
use crate::Result;
use crate::ast::Attributes;

/// A polymorphic array of a greater rank is finalised element by element.
const MOST_FINAL_RANK: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Helper {
    Initialize,
    /// As `Initialize`, but allocates the components that its second argument has allocated.
    Mimic,
    /// Gives an object whose bytes were copied its own copy of all that it owns.
    Duplicate,
    /// Frees what it owns, and does not finalise the object itself.
    Release,
    Destroy,
    /// Destroys the array that a descriptor stands for, whose rank the second argument points at.
    DestroyArray,
    /// Copies its second argument into raw storage.
    Copy,
    /// Gives an object the value of its second argument, and keeps the storage that it can.
    Overwrite,
}

impl Lowering {
    pub fn owns_memory(&self, ty: Type) -> bool {
        matches!(ty, Type::Derived(derived) if self.derived[derived].owns_memory)
    }

    /// Whether a copy of a value of this type copies a pointer, perhaps in an allocatable component.
    pub fn holds_pointers(&mut self, ty: Type) -> Result<bool> {
        let (mut pending, mut seen) = (vec![ty], rustc_hash::FxHashSet::default());
        while let Some(ty) = pending.pop() {
            let (Type::Derived(id), true) = (ty, seen.insert(ty)) else { continue };
            if &*self.derived[id].name.name == "c_ptr" {
                return Ok(true);
            }
            for component in self.derived[id].components.clone() {
                let layout = self.layout(component)?;
                if layout.attributes.contains(Attributes::POINTER) && layout.is_described() {
                    return Ok(true);
                }
                pending.push(layout.ty);
            }
        }
        Ok(false)
    }

    /// Whether the type has allocatable or pointer components.
    pub(super) fn has_holders(&mut self, ty: Type) -> Result<bool> {
        Ok(self.owns_memory(ty) || self.holds_pointers(ty)?)
    }

    pub(super) fn needs_destruction(&self, ty: Type) -> bool {
        matches!(ty, Type::Derived(derived) if self.derived[derived].owns_memory || self.derived[derived].is_finalized)
    }

    /// `None` where there is nothing to do.
    pub(super) fn helper(&mut self, ty: Type, helper: Helper) -> Result<Option<FunctionId>> {
        let Type::Derived(id) = ty else { return Ok(None) };
        let is_needed = match helper {
            Helper::Initialize => self.derived[id].default.is_some(),
            Helper::Duplicate
            | Helper::Release
            | Helper::Copy
            | Helper::Mimic
            | Helper::Overwrite => self.owns_memory(ty),
            Helper::Destroy => self.needs_destruction(ty),
            Helper::DestroyArray => self.derived[id].is_finalized,
        };
        if !is_needed || self.helpers.contains_key(&(id, helper)) {
            return Ok(self.helpers.get(&(id, helper)).copied());
        }
        let pointer = self.lowered(ty, None).pointer();
        let parameters = Vec::from_iter(
            (0..1 + usize::from(matches!(
                helper,
                Helper::Copy | Helper::DestroyArray | Helper::Overwrite | Helper::Mimic
            )))
                .map(|_| self.module.temporary(pointer.clone())),
        );
        let object = |&parameter| {
            Value::at(ty, self.module.load(parameter).deref())
                .with(|object| object.is_variable = true)
        };
        let objects: Vec<_> = parameters.iter().map(object).collect();
        let symbol = hir::Symbol::new(
            format!("{}.{helper:?}", self.derived[id].name.name).to_lowercase(),
            hir::Linkage::Internal,
        );
        let function = self.module.define_function(
            symbol,
            parameters,
            hir::Type::Void,
            Vec::new(),
            source::Span::NONE,
        );
        self.helpers.insert((id, helper), function);
        self.module[function].body =
            Some(self.block(|this| this.helper_body(id, helper, &objects))?);
        Ok(Some(function))
    }

    fn helper_body(&mut self, id: DerivedId, helper: Helper, objects: &[Value]) -> Result<()> {
        let object = &objects[0];
        match helper {
            Helper::Copy => return self.construct(object, &objects[1]),
            Helper::Overwrite => return self.overwrite_fields(id, object, &objects[1]),
            Helper::Initialize | Helper::Mimic => {
                return self.initialize_fields(id, object, objects.get(1));
            }
            Helper::Destroy => self.finalize(id, object)?,
            Helper::DestroyArray => return self.destroy_any_rank(object, &objects[1]),
            Helper::Duplicate | Helper::Release => {}
        }
        // A parent is finalised after the components that extend it.
        for position in (0..self.derived[id].components.len() as u32).rev() {
            let component = self.field(object, position)?;
            match (helper, component.holder().cloned()) {
                _ if component.has(Attributes::POINTER) => {}
                (Helper::Duplicate, Some(holder)) => self.duplicate_data(&component, &holder)?,
                (_, Some(_)) => self.deallocate(&component)?,
                (Helper::Destroy, None) => self.destroy_data(&component)?,
                (_, None) => self.apply(helper, &component)?,
            }
        }
        Ok(())
    }

    /// Gives an allocatable whose descriptor was copied its own copy of the data.
    pub(super) fn duplicate_data(&mut self, value: &Value, holder: &hir::Place) -> Result<()> {
        self.when(has_data(holder), |this| {
            let bytes = this.keep(value.size() * this.element_bytes(value));
            let (copy, data) =
                (this.allocate_bytes(bytes.clone()), word(holder, DescriptorWord::Data));
            this.move_bytes(copy.clone(), data.clone().load(), bytes);
            this.emit(data.assign(copy));
            this.apply(Helper::Duplicate, value)
        })
    }

    /// Sets only the fields that have a default, as the others may be large.
    fn initialize_fields(
        &mut self,
        id: DerivedId,
        object: &Value,
        model: Option<&Value>,
    ) -> Result<()> {
        for (position, symbol) in (0..).zip(self.derived[id].components.clone()) {
            let component = self.field(object, position)?;
            let owns = self.owns_memory(component.ty) && !component.has(Attributes::POINTER);
            if let Some(model) = model.filter(|_| owns || component.has(Attributes::ALLOCATABLE)) {
                let model = self.field(model, position)?;
                self.mimic(&component, &model)?;
                continue;
            }
            if self.symbols[symbol].facts.initializer.is_none() {
                self.initialize(&component)?;
                continue;
            }
            let layout = self.layout(symbol)?;
            let constant = self.first_value(symbol, &layout)?.unwrap_or(Constant::Zero);
            if let Some(object) = component.as_object().filter(|_| component.has(HOLDER)) {
                self.initialize(&component)?;
                let start = object.whole.clone().unwrap_or_else(|| object.first.clone()).address();
                self.store_words(start, &constant);
                continue;
            }
            self.copy_bytes(
                &component,
                &Value { body: super::Body::Constant(constant), ..component.clone() },
            )?;
        }
        Ok(())
    }

    fn mimic(&mut self, component: &Value, model: &Value) -> Result<()> {
        let Some((own, other)) = component.holder().zip(model.holder()) else {
            return self.apply_to_pairs(Helper::Mimic, component, model);
        };
        self.emit(own.clone().assign(other.clone().load()));
        // A type's table has no such function, so a polymorphic component keeps its value.
        if component.dynamic().is_some() {
            return self.duplicate_data(component, own);
        }
        self.when(has_data(own), |this| {
            let memory = this.allocate_bytes(component.size() * this.element_bytes(component));
            this.emit(word(own, DescriptorWord::Data).assign(memory));
            match this.owns_memory(component.ty) {
                true => this.apply_to_pairs(Helper::Mimic, component, model),
                false => this.apply(Helper::Initialize, component),
            }
        })
    }

    /// Calls a helper of two arguments for each pair of elements.
    pub(super) fn apply_to_pairs(
        &mut self,
        helper: Helper,
        target: &Value,
        source: &Value,
    ) -> Result<()> {
        let Some(function) = self.helper(target.ty, helper)? else { return Ok(()) };
        self.call_for_pairs(self.module.function_pointer(function), target, source)
    }

    pub(super) fn call_for_pairs(
        &mut self,
        function: Expr,
        target: &Value,
        source: &Value,
    ) -> Result<()> {
        self.each(&target.shape, |this, indices| {
            let (to, from) = (this.element(target, indices)?, this.element(source, indices)?);
            let arguments = vec![this.address(&to)?, this.address(&from)?];
            let call = this.call_expr(function, arguments, hir::Type::Void);
            this.emit(call.eval());
            Ok(())
        })
    }

    /// Stores the words of a pointer's initial target, if it has one.
    fn store_words(&mut self, start: Expr, constant: &Constant) {
        let Constant::Pointer(words) = constant else { return };
        for (word, value) in words.iter() {
            let value = match *value {
                Number::Address(Referent::Variable(variable), addend) => {
                    self.module.address(variable).offset_bytes(Expr::i64(addend))
                }
                Number::Address(Referent::Function(function), _) => {
                    self.module.function_pointer(function).convert(hir::Type::byte_pointer())
                }
                Number::Int(value) => Expr::int(value, hir::Type::I64),
                _ => continue,
            };
            self.emit(
                start
                    .clone()
                    .offset_bytes(Expr::int(word.offset(), hir::Type::I64))
                    .deref_as(value.ty.clone())
                    .assign(value),
            );
        }
    }

    /// Final procedures are chosen by rank, which a table's function learns only when it is called.
    fn destroy_any_rank(&mut self, descriptor: &Value, rank: &Value) -> Result<()> {
        let (ty, address) = (descriptor.ty, self.address(descriptor)?);
        let given = self.address(rank)?.deref_as(hir::Type::I64).load();
        (1..=MOST_FINAL_RANK).try_for_each(|rank| {
            self.when(given.clone().equals(Expr::i64(rank as i64)), |this| {
                this.destroy_data(&this.described_at(address.clone(), ty, rank, false))
            })
        })
    }

    /// Calls the type's own final procedure that takes this rank, if it has one.
    pub(super) fn finalize(&mut self, id: DerivedId, object: &Value) -> Result<()> {
        // A result or a read-only argument's copy is finalised as any variable is.
        let value = object
            .clone()
            .with(|object| (object.is_variable, object.attributes) = (true, Attributes::TARGET));
        let actuals = [Actual { keyword: None, value, span: self.span }];
        let callees = self.derived[id]
            .finals
            .iter()
            .map(|&symbol| super::call::Callee::direct(symbol))
            .collect();
        match self.choose(callees, &actuals)? {
            Some(callee) => self.call(callee, actuals.into(), self.span).map(drop),
            None => Ok(()),
        }
    }

    /// Calls a helper for each element.
    pub(super) fn apply(&mut self, helper: Helper, value: &Value) -> Result<()> {
        let function = match (value.dynamic(), helper) {
            (Some(dynamic), Helper::Initialize) => self.slot(&dynamic.table, Slot::Initialize),
            (Some(dynamic), Helper::Duplicate) => self.slot(&dynamic.table, Slot::Duplicate),
            (Some(dynamic), _) => self.slot(&dynamic.table, Slot::Destroy),
            (None, _) => match self.helper(value.ty, helper)? {
                Some(function) => self.module.function_pointer(function),
                None => return Ok(()),
            },
        };
        let is_there =
            if value.dynamic().is_some() { !function.clone().is_zero() } else { Expr::bool(true) };
        self.when(is_there, |this| {
            this.each(&value.shape, |this, indices| {
                let address =
                    this.element(value, indices).and_then(|element| this.address(&element))?;
                let call = this.call_expr(function, vec![address], hir::Type::Void);
                this.emit(call.eval());
                Ok(())
            })
        })
    }

    /// Readies new storage. An allocatable or a pointer is left with no data.
    pub fn initialize(&mut self, value: &Value) -> Result<()> {
        match value.as_object().filter(|_| value.has(HOLDER)) {
            Some(object) => {
                let place = object.whole.clone().unwrap_or_else(|| object.first.clone());
                self.emit(place.clone().assign(Expr::zero(place.ty)));
                Ok(())
            }
            None => self.apply(Helper::Initialize, value),
        }
    }

    /// Ends a variable.
    pub fn destroy(&mut self, value: &Value) -> Result<()> {
        match value.holder() {
            _ if value.has(Attributes::POINTER) => Ok(()),
            Some(_) => self.deallocate(value),
            None => self.destroy_data(value),
        }
    }

    pub(super) fn destroy_data(&mut self, value: &Value) -> Result<()> {
        match (value.ty, value.dynamic()) {
            (_, Some(dynamic)) if (1..=MOST_FINAL_RANK).contains(&value.rank()) => {
                let function = self.slot(&dynamic.table, Slot::DestroyArray);
                let function = self.keep(function);
                self.when(function.clone().is_zero(), |this| this.apply(Helper::Destroy, value))?;
                self.when(!function.clone().is_zero(), |this| {
                    let rank = this.define(Expr::i64(value.rank() as i64));
                    let arguments = vec![this.descriptor(value)?.address(), rank.address()];
                    let call = this.call_expr(function, arguments, hir::Type::Void);
                    this.emit(call.eval());
                    Ok(())
                })
            }
            (Type::Derived(id), None) if value.rank() > 0 && self.derived[id].is_finalized => {
                self.destroy_array(id, value)
            }
            _ => self.apply(Helper::Destroy, value),
        }
    }

    /// Finalises the array as a whole, then the components of each element, then its parent's array.
    fn destroy_array(&mut self, id: DerivedId, array: &Value) -> Result<()> {
        self.finalize(id, array)?;
        let parent = self.derived[id].parent;
        let own = parent.iter().len() as u32..self.derived[id].components.len() as u32;
        self.each(&array.shape, |this, indices| {
            let element = this.element(array, indices)?;
            own.rev().try_for_each(|position| {
                this.field(&element, position).and_then(|component| this.destroy(&component))
            })
        })?;
        if parent.is_none() {
            return Ok(());
        }
        self.across(array.clone(), |this, element| this.field(&element, 0))
            .and_then(|inherited| self.destroy_data(&inherited))
    }

    pub fn release_components(&mut self, value: &Value) -> Result<()> {
        self.apply(Helper::Release, value)
    }

    /// Copies a value of the same type and length into raw storage.
    pub fn construct(&mut self, target: &Value, source: &Value) -> Result<()> {
        self.each(&target.shape, |this, indices| {
            let (from, to) = (this.element(source, indices)?, this.element(target, indices)?);
            this.store_bytes(&to, &from)?;
            this.apply(Helper::Duplicate, &to)
        })
    }

    /// Frees the data of an allocatable or a pointer, if it has any.
    pub fn deallocate(&mut self, value: &Value) -> Result<()> {
        let Some(holder) = value.holder() else { return Ok(()) };
        self.when(has_data(holder), |this| {
            this.directive_deallocating(holder);
            this.destroy_data(value)?;
            let data = word(holder, DescriptorWord::Data);
            this.free(data.clone().load());
            this.emit(data.assign(Expr::null()));
            Ok(())
        })
    }

    /// Tells `hir` how private copies of each type begin and end.
    pub(super) fn publish_lifecycles(&mut self) {
        for (id, record) in
            Vec::from_iter(self.derived.iter().map(|(id, derived)| (id, derived.record)))
        {
            let [initialize, copy, destroy, mimic, assign] = [
                Helper::Initialize,
                Helper::Copy,
                Helper::Destroy,
                Helper::Mimic,
                Helper::Overwrite,
            ]
            .map(|helper| self.helper(Type::Derived(id), helper).ok().flatten());
            let assign = assign.filter(|_| !self.derived[id].is_finalized);
            self.module[record].lifecycle =
                hir::Lifecycle { initialize, copy, destroy, mimic, assign };
        }
    }
}
