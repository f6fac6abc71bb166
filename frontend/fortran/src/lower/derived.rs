//! Derived types: their records, components and constructors. An extension's first field is its
//! parent.

use std::rc::Rc;

use indexmap::IndexMap;
use la_arena::Idx;
use source::Span;

use super::storage::HOLDER;
use super::{Actual, Constant, Lowering, ScopeId, SymbolId, SymbolKind, Type, Value};
use crate::Result;
use crate::ast::{Attributes, BaseType, Facts, Ident, Name, TypeDefinition, TypeSpec};

pub type DerivedId = Idx<Derived>;

pub struct Derived {
    pub name: Ident,
    pub record: hir::RecordId,
    pub parent: Option<DerivedId>,
    /// The scope that defines it.
    pub scope: ScopeId,
    pub definition: Rc<TypeDefinition>,
    /// One for each field of the record.
    pub components: Vec<SymbolId>,
    /// Its parent's come first, in the same order.
    pub bindings: IndexMap<Name, Binding>,
    pub generics: IndexMap<Name, Vec<Name>>,
    pub finals: Vec<SymbolId>,
    /// Its default value, if any component has one.
    pub default: Option<Constant>,
    /// Whether some component, at any depth, is allocatable; is finalised; is assigned by a procedure.
    pub owns_memory: bool,
    pub is_finalized: bool,
    pub has_assigning_component: bool,
    is_complete: bool,
}

#[derive(Clone)]
pub struct Binding {
    /// The procedure, or the interface of a deferred binding.
    pub procedure: SymbolId,
    pub attributes: Attributes,
    pub pass: Option<Ident>,
}

impl Lowering {
    pub(super) fn declare_derived(
        &mut self,
        symbol: SymbolId,
        definition: &Rc<TypeDefinition>,
    ) -> DerivedId {
        let name = definition.name.clone();
        self.set_access(&name.name, definition.attributes);
        let record = self.module.records.alloc(hir::Record {
            name: name.name.to_string(),
            span: name.span,
            ..hir::Record::default()
        });
        let derived = self.derived.alloc(Derived {
            name,
            record,
            parent: None,
            scope: self.scope,
            definition: definition.clone(),
            components: Vec::new(),
            bindings: IndexMap::new(),
            generics: IndexMap::new(),
            finals: Vec::new(),
            default: None,
            owns_memory: false,
            is_finalized: false,
            has_assigning_component: false,
            is_complete: false,
        });
        self.symbols[symbol].kind = SymbolKind::Derived(derived);
        derived
    }

    pub(super) fn complete_derived(&mut self, id: DerivedId) -> Result<()> {
        let definition = self.derived[id].definition.clone();
        let as_component = |parent: &Ident| {
            let ty = TypeSpec {
                base: BaseType::Derived(parent.clone()),
                kind: None,
                length: None,
                span: parent.span,
            };
            (parent.clone(), Facts { ty: Some(ty), ..Facts::default() })
        };
        let mut result = Ok(());
        for (name, facts) in
            definition.parent.iter().map(as_component).chain(definition.components.iter().cloned())
        {
            result = result.and(self.add_component(id, &name, facts));
        }
        let record = &mut self.module[self.derived[id].record];
        record.align = record.align.max(1);
        record.size = record.size.next_multiple_of(record.align.into());
        self.derived[id].is_complete = true;
        result?;
        if let Some(parent) = &definition.parent {
            let parent = self.derived_named(parent)?;
            let (bindings, generics) =
                (self.derived[parent].bindings.clone(), self.derived[parent].generics.clone());
            let derived = &mut self.derived[id];
            (derived.parent, derived.bindings, derived.generics) =
                (Some(parent), bindings, generics);
        }
        self.add_bindings(id, &definition)?;
        self.check_deferred_bindings(id)?;
        let components = self.derived[id].components.clone();
        let defaults: Vec<_> = components
            .iter()
            .map(|&component| {
                self.layout(component).and_then(|layout| self.first_value(component, &layout))
            })
            .collect::<Result<_>>()?;
        if defaults.iter().flatten().any(|default| !matches!(default, Constant::Zero)) {
            self.derived[id].default = Some(Constant::List(
                defaults.into_iter().map(|default| default.unwrap_or(Constant::Zero)).collect(),
            ));
        } else if defaults.iter().any(Option::is_some) {
            self.derived[id].default = Some(Constant::Zero);
        }
        self.initialize_early_targets(id)
    }

    fn add_component(&mut self, id: DerivedId, name: &Ident, facts: Facts) -> Result<()> {
        if self.derived[id]
            .components
            .iter()
            .any(|&earlier| self.symbols[earlier].name.name == name.name)
        {
            return Err(self
                .error(name.span, format!("there is already a component named `{}`", name.name)));
        }
        // Its declaration is worked out in the type's own scope, where its name means nothing.
        let elsewhere = self.inner_scope();
        let symbol = self.new_symbol(elsewhere, name, SymbolKind::Entity);
        (self.symbols[symbol].scope, self.symbols[symbol].facts) = (self.scope, facts);
        let layout = self.layout(symbol)?;
        let size = self.module.size_of(&layout.stored).filter(|_| layout.is_fixed());
        let size =
            size.ok_or_else(|| self.error(name.span, "a component's size must be a constant"))?;
        self.derived[id].owns_memory |= layout.attributes.contains(Attributes::ALLOCATABLE);
        if let (Type::Derived(inner), false) = (layout.ty, layout.is_described()) {
            let Derived {
                is_complete: true,
                owns_memory,
                is_finalized,
                has_assigning_component,
                ref generics,
                ..
            } = self.derived[inner]
            else {
                return Err(self.error(name.span, "this component's type must be defined earlier"));
            };
            let is_parent = self.derived[id].definition.parent.is_some()
                && self.derived[id].components.is_empty();
            let assigns =
                has_assigning_component || !is_parent && generics.contains_key("assignment(=)");
            let derived = &mut self.derived[id];
            derived.owns_memory |= owns_memory;
            derived.is_finalized |= is_finalized;
            derived.has_assigning_component |= assigns;
        }
        let align = self.module.align_of(&layout.stored);
        let record = &mut self.module[self.derived[id].record];
        let offset = record.size.next_multiple_of(align.into());
        (record.size, record.align) = (offset + size, record.align.max(align));
        record.fields.push(hir::Field {
            name: name.name.to_string(),
            ty: layout.stored.clone(),
            offset,
            bits: None,
        });
        self.derived[id].components.push(symbol);
        Ok(())
    }

    fn add_bindings(&mut self, id: DerivedId, definition: &TypeDefinition) -> Result<()> {
        for (name, facts) in &definition.bindings {
            let target = facts
                .initializer
                .as_ref()
                .and_then(|target| target.base())
                .or_else(|| facts.interface.clone());
            let procedure = self.procedure_named(target.as_ref().unwrap_or(name))?;
            self.derived[id].bindings.insert(
                name.name.clone(),
                Binding { procedure, attributes: facts.attributes, pass: facts.pass.clone() },
            );
        }
        for (generic, specifics) in &definition.generics {
            self.derived[id]
                .generics
                .entry(generic.name.clone())
                .or_default()
                .extend(specifics.iter().map(|specific| specific.name.clone()));
        }
        self.derived[id].finals = definition
            .finals
            .iter()
            .map(|name| self.procedure_named(name))
            .collect::<Result<_>>()?;
        self.derived[id].is_finalized |= !definition.finals.is_empty();
        Ok(())
    }

    /// The positions that lead to a component, through the parents that hold it.
    pub(super) fn component_path(&self, id: DerivedId, name: &str) -> Option<Vec<u32>> {
        let derived = &self.derived[id];
        match derived
            .components
            .iter()
            .position(|&component| *self.symbols[component].name.name == *name)
        {
            Some(position) => Some(vec![position as u32]),
            None => Some([vec![0], self.component_path(derived.parent?, name)?].concat()),
        }
    }

    /// The paths and symbols of all components, with a parent's in its place.
    fn flattened(&self, id: DerivedId) -> Vec<(Vec<u32>, SymbolId)> {
        let derived = &self.derived[id];
        let inherited = derived
            .parent
            .into_iter()
            .flat_map(|parent| self.flattened(parent))
            .map(|(path, symbol)| ([vec![0], path].concat(), symbol));
        let own = (0..)
            .zip(&derived.components)
            .skip(derived.parent.iter().len())
            .map(|(position, &symbol)| (vec![position], symbol));
        inherited.chain(own).collect()
    }

    /// The components of a scalar, in order.
    pub fn components(&mut self, value: &Value) -> Result<Vec<(Name, Value)>> {
        let Type::Derived(derived) = value.ty else { return Ok(Vec::new()) };
        self.flattened(derived)
            .into_iter()
            .map(|(path, symbol)| {
                Ok((self.symbols[symbol].name.name.clone(), self.along(value, &path)?))
            })
            .collect()
    }

    pub(super) fn along(&mut self, whole: &Value, path: &[u32]) -> Result<Value> {
        path.iter().try_fold(whole.clone(), |whole, &position| self.field(&whole, position))
    }

    /// A field of a scalar.
    pub(super) fn field(&mut self, whole: &Value, position: u32) -> Result<Value> {
        let Type::Derived(derived) = whole.ty else { return Err(self.aftermath()) };
        let layout = self.layout(self.derived[derived].components[position as usize])?;
        if let Some(Constant::List(fields)) =
            whole.as_constant().filter(|_| !layout.attributes.intersects(HOLDER))
        {
            let (length, shape, lowers) =
                (layout.length.clone(), layout.shape.clone(), layout.lowers.clone());
            return Ok(Value {
                length,
                shape,
                lowers,
                ..Value::constant(layout.ty, fields[position as usize].clone())
            });
        }
        let whole = self.in_memory(whole.clone())?;
        let outer = whole.as_object().ok_or_else(|| self.aftermath())?;
        let mut record = outer.first.clone();
        if record.ty != self.lowered(whole.ty, None) {
            record = record.address().deref_as(self.lowered(whole.ty, None));
        }
        let mut value = self.object(self.module.field(record, position), &layout);
        let is_pointer = layout.attributes.contains(Attributes::POINTER);
        value.reads = whole.reads.clone();
        for read in value.reads.iter_mut().filter(|read| !read.is_subscript) {
            read.fields.push(position);
            read.is_pointer |= is_pointer;
        }
        let inherited = outer.part(outer.first.clone());
        Ok(value.with(|object| {
            object.is_variable = inherited.is_variable || is_pointer;
            object.attributes |= inherited.attributes;
        }))
    }

    pub(super) fn construct_derived(
        &mut self,
        id: DerivedId,
        actuals: Vec<Actual>,
        span: Span,
    ) -> Result<Value> {
        let (ty, mut order) = (Type::Derived(id), self.flattened(id).into_iter());
        let mut given = Vec::new();
        for Actual { keyword, value, span } in actuals {
            let is_parent = given.is_empty()
                && self.derived[id]
                    .parent
                    .is_some_and(|parent| value.ty == Type::Derived(parent) && value.rank() == 0);
            let path = match &keyword {
                Some(name) => self.component_path(id, name),
                None if is_parent
                    && self
                        .flattened(id)
                        .first()
                        .is_none_or(|&(_, first)| self.symbols[first].ty != Some(value.ty)) =>
                {
                    order = Vec::from_iter(order.filter(|(path, _)| path[0] != 0)).into_iter();
                    Some(vec![0])
                }
                None => order.next().map(|(path, _)| path),
            };
            given.push((
                path.ok_or_else(|| self.type_error(span, "{} has no component for this", &[ty]))?,
                value,
                span,
            ));
        }
        for (path, symbol) in self.flattened(id) {
            let is_given = given.iter().any(|(own, ..)| path.starts_with(own));
            if !is_given
                && self
                    .layout(symbol)
                    .and_then(|layout| self.first_value(symbol, &layout))?
                    .is_none()
            {
                return Err(self.error(
                    span,
                    format!("the component `{}` needs a value", self.symbols[symbol].name.name),
                ));
            }
        }
        let mut constant = Some(self.derived[id].default.clone().unwrap_or(Constant::Zero));
        for (path, value, span) in &given {
            constant = constant
                .map(|whole| self.with_field(id, whole, path, value, *span))
                .transpose()?
                .flatten();
        }
        if let Some(constant) = constant {
            return Ok(Value::constant(ty, constant));
        }
        let result = self.temporary(ty, None, Vec::new()).with(|object| object.is_variable = true);
        self.initialize(&result)?;
        self.defer(|this| this.release_components(&result))?;
        for (path, value, span) in given {
            let component = self.along(&result, &path)?;
            match value.holder() {
                _ if component.has(Attributes::POINTER) => self.point(&component, value, span)?,
                _ if value.ty == Type::Null => {}
                Some(holder) if component.has(Attributes::ALLOCATABLE) => self
                    .when(super::emit::has_data(holder), |this| {
                        this.assign(&component, value.clone(), span)
                    })?,
                _ if component.holder().is_none()
                    && self.is_same_type(component.ty, value.ty)
                    && matches!(value.ty, Type::Derived(_)) =>
                {
                    self.common_shape(&[component.clone(), value.clone()], span)?;
                    self.construct(&component, &value)?;
                }
                _ => self.assign(&component, value, span)?,
            }
        }
        Ok(result.with(|object| (object.is_variable, object.is_expiring) = (false, true)))
    }

    /// A constant record with one component replaced; `None` if the value is not a constant.
    fn with_field(
        &mut self,
        id: DerivedId,
        whole: Constant,
        path: &[u32],
        value: &Value,
        span: Span,
    ) -> Result<Option<Constant>> {
        let mut fields = match whole {
            Constant::List(fields) => fields.to_vec(),
            _ => vec![Constant::Zero; self.derived[id].components.len()],
        };
        let position = path[0] as usize;
        let layout = self.layout(self.derived[id].components[position])?;
        let field = match (self.derived[id].parent, &path[1..]) {
            (Some(parent), deeper @ [_, ..]) => {
                self.with_field(parent, fields[position].clone(), deeper, value, span)?
            }
            _ if layout.attributes.intersects(HOLDER) => {
                (value.ty == Type::Null).then_some(Constant::Zero)
            }
            _ if value.as_constant().is_none() => None,
            _ => {
                let value = self.fitted(value.clone(), layout.ty, layout.length.clone(), span)?;
                value.as_constant().map(|_| self.broadcast(&value, &layout, span)).transpose()?
            }
        };
        Ok(field.map(|field| {
            fields[position] = field;
            Constant::List(fields.into())
        }))
    }
}
