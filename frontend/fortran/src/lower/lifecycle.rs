//! The beginning and end of objects: default initialisation, deep copies and finalisation. Each
//! derived type has a function for each, made when it is first needed.

use hir::{DescriptorWord, Expr, FunctionId};

use super::emit::{has_data, word};
use super::storage::HOLDER;
use super::tables::Slot;
use super::{Actual, Constant, DerivedId, Lowering, Type, Value};
use crate::Result;
use crate::ast::Attributes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Helper {
    Initialize,
    /// Gives an object whose bytes were copied its own copy of all that it owns.
    Duplicate,
    /// Frees what it owns, and does not finalise the object itself.
    Release,
    Destroy,
    /// Copies its second argument into raw storage.
    Copy,
}

impl Lowering {
    pub fn owns_memory(&self, ty: Type) -> bool {
        matches!(ty, Type::Derived(derived) if self.derived[derived].owns_memory)
    }

    pub(super) fn needs_destruction(&self, ty: Type) -> bool {
        matches!(ty, Type::Derived(derived) if self.derived[derived].owns_memory || self.derived[derived].is_finalized)
    }

    /// `None` where there is nothing to do.
    pub(super) fn helper(&mut self, ty: Type, helper: Helper) -> Result<Option<FunctionId>> {
        let Type::Derived(id) = ty else { return Ok(None) };
        let is_needed = match helper {
            Helper::Initialize => self.derived[id].default.is_some(),
            Helper::Duplicate | Helper::Release | Helper::Copy => self.owns_memory(ty),
            Helper::Destroy => self.needs_destruction(ty),
        };
        if !is_needed || self.helpers.contains_key(&(id, helper)) {
            return Ok(self.helpers.get(&(id, helper)).copied());
        }
        let pointer = self.lowered(ty, None).pointer();
        let parameters = Vec::from_iter(
            (0..1 + usize::from(helper == Helper::Copy))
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
            Helper::Initialize => return self.initialize_fields(id, object),
            Helper::Destroy => self.finalize(id, object)?,
            Helper::Duplicate | Helper::Release => {}
        }
        // A parent is finalised after the components that extend it.
        for position in (0..self.derived[id].components.len() as u32).rev() {
            let component = self.field(object, position)?;
            match (helper, component.holder().cloned()) {
                _ if component.has(Attributes::POINTER) => {}
                (Helper::Duplicate, Some(holder)) => self.when(has_data(&holder), |this| {
                    let bytes = this.keep(component.size() * this.element_bytes(&component));
                    let (copy, data) =
                        (this.allocate_bytes(bytes.clone()), word(&holder, DescriptorWord::Data));
                    this.move_bytes(copy.clone(), data.clone().load(), bytes);
                    this.emit(data.assign(copy));
                    this.apply(helper, &component)
                })?,
                (_, Some(_)) => self.deallocate(&component)?,
                (_, None) => self.apply(helper, &component)?,
            }
        }
        Ok(())
    }

    /// Sets only the fields that have a default, as the others may be large.
    fn initialize_fields(&mut self, id: DerivedId, object: &Value) -> Result<()> {
        for (position, symbol) in (0..).zip(self.derived[id].components.clone()) {
            let component = self.field(object, position)?;
            if self.symbols[symbol].facts.initializer.is_none() || component.has(HOLDER) {
                self.initialize(&component)?;
                continue;
            }
            let layout = self.layout(symbol)?;
            let constant = self.first_value(symbol, &layout)?.unwrap_or(Constant::Zero);
            self.copy_bytes(
                &component,
                &Value { body: super::Body::Constant(constant), ..component.clone() },
            )?;
        }
        Ok(())
    }

    /// Calls the type's own final procedure that takes this rank, if it has one.
    fn finalize(&mut self, id: DerivedId, object: &Value) -> Result<()> {
        let actuals = [Actual { keyword: None, value: object.clone(), span: self.span }];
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
        match value.ty {
            Type::Derived(id)
                if value.rank() > 0
                    && value.dynamic().is_none()
                    && !self.derived[id].finals.is_empty() =>
            {
                self.finalize(id, value)?;
                self.release_components(value)
            }
            _ => self.apply(Helper::Destroy, value),
        }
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
            let [initialize, copy, destroy] = [Helper::Initialize, Helper::Copy, Helper::Destroy]
                .map(|helper| self.helper(Type::Derived(id), helper).ok().flatten());
            self.module[record].lifecycle = hir::Lifecycle { initialize, copy, destroy };
        }
    }
}
