//! Gives objects their layout and their storage, and named constants their values.

use std::rc::Rc;

use hir::{Access, AtomicOp, DescriptorWord, Expr, Length, Ordering, Place, Stmt, VarId};

use super::array::{element_place, packed_strides, table_word};
use super::emit::word;
use super::overlap::{Handle, Step};
use super::{Body, Dynamic, Lowering, Object, Read, SymbolId, SymbolKind, Type, Value};
use crate::Result;
use crate::ast::{self, Attributes, BaseType, ExprKind, Facts, Ident, UnitKind};

/// A larger variable is static, unless its procedure is meant to run twice at once.
const MOST_STACK_BYTES: u64 = 32 << 10;
/// A larger variable that cannot be static lies on the heap: a few would fill a thread's stack.
const MOST_REENTRANT_STACK_BYTES: u64 = 256 << 10;
const MOST_BYTES: i128 = 1 << 56;

pub const HOLDER: Attributes = Attributes::ALLOCATABLE.union(Attributes::POINTER);

/// Where a variable lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Static,
    /// Old codes count on a large array keeping its value, and any procedure may be recursive.
    StaticIfFree,
    Automatic,
}

/// What a declaration says about an object's type and shape.
#[derive(Clone, Debug)]
pub struct Layout {
    pub ty: Type,
    pub is_polymorphic: bool,
    /// `None` for text whose length is in its descriptor.
    pub length: Option<Expr>,
    pub rank: usize,
    /// Empty where the bounds are in a descriptor.
    pub lowers: Vec<Expr>,
    pub shape: Vec<Expr>,
    /// Of the variable or the field.
    pub stored: hir::Type,
    pub attributes: Attributes,
}

impl Layout {
    pub fn is_described(&self) -> bool {
        matches!(self.stored, hir::Type::Descriptor(_))
    }

    /// Whether its size is known now.
    pub fn is_fixed(&self) -> bool {
        self.shape.iter().chain(&self.length).all(|size| size.as_int().is_some())
    }
}

fn array_of(element: hir::Type, extent: &Expr) -> hir::Type {
    let length = match (extent.as_int(), extent.as_variable()) {
        (Some(extent @ 0..), _) => Length::Fixed(extent as u64),
        (_, Some(variable)) => Length::Variable(variable),
        _ => Length::Unknown,
    };
    hir::Type::Array(element.into(), length)
}

impl Lowering {
    pub fn layout(&mut self, id: SymbolId) -> Result<Rc<Layout>> {
        if let Some(layout) = &self.symbols[id].layout {
            return Ok(layout.clone());
        }
        let layout = self.resolving(id, 1, |this| this.new_layout(id))?;
        Ok(self.symbols[id].layout.insert(Rc::new(layout)).clone())
    }

    fn new_layout(&mut self, id: SymbolId) -> Result<Layout> {
        let Facts { attributes, dimensions, initializer, .. } = self.symbols[id].facts.clone();
        let (dimensions, span) = (dimensions.unwrap_or_default(), self.symbols[id].name.span);
        let (rank, lowers, shape) = (dimensions.len(), Vec::new(), Vec::new());
        if self.symbols[id].is_procedure() {
            let ty = Type::Procedure(id);
            return Ok(Layout {
                ty,
                is_polymorphic: false,
                length: None,
                rank: 0,
                lowers,
                shape,
                stored: ty.scalar(),
                attributes,
            });
        }
        let (spec, ty) = (self.spec_of(id)?, self.type_of(id)?);
        let (is_holder, is_dummy) =
            (attributes.intersects(HOLDER), attributes.contains(Attributes::DUMMY));
        let is_polymorphic = matches!(spec.base, BaseType::Class(_));
        let is_deferred = dimensions.iter().any(|dimension| dimension.upper.is_none());
        if is_holder && dimensions.iter().any(|dimension| dimension.upper.is_some()) {
            return Err(self.error(
                span,
                "an allocatable or pointer array is declared with `:` for each dimension",
            ));
        }
        if (is_polymorphic || is_deferred) && !is_holder && !is_dummy {
            return Err(self.error(span, "this must be allocatable, a pointer or a dummy argument"));
        }
        // A named constant may take its length and its shape from its value.
        let is_star = |expr: &ast::Expr| matches!(expr.kind, ExprKind::Star);
        let has_star = spec
            .length
            .iter()
            .chain(dimensions.iter().flat_map(|dimension| &dimension.upper))
            .any(is_star);
        let model = initializer
            .filter(|_| has_star && attributes.contains(Attributes::PARAMETER))
            .map(|value| self.expr(&value))
            .transpose()?;
        let length = match spec.length.as_ref().map(|length| (length, &length.kind)) {
            _ if ty != Type::Character => None,
            None => Some(Expr::i64(1)),
            Some((_, ExprKind::Range(_))) if is_holder => None,
            Some((_, ExprKind::Star)) if let Some(model) = &model => Some(model.text_length()),
            Some((_, ExprKind::Star))
                if attributes.intersects(Attributes::DUMMY | Attributes::RESULT) =>
            {
                // The results of all entries have one length.
                let owner =
                    self.result_of(self.scope).filter(|_| attributes.contains(Attributes::RESULT));
                let parameter = self.parameter(owner.unwrap_or(id), 1, hir::Type::I64);
                Some(self.module.load(parameter))
            }
            Some((length, _)) => {
                Some(self.integer(length).map(|length| self.keep(length.max(Expr::i64(0))))?)
            }
        };
        let mut layout = Layout {
            ty,
            is_polymorphic,
            length,
            rank,
            lowers,
            shape,
            stored: hir::Type::Void,
            attributes,
        };
        for (position, dimension) in dimensions.iter().enumerate().filter(|_| !is_holder) {
            let lower =
                dimension.lower.as_ref().map_or(Ok(Expr::i64(1)), |lower| self.integer(lower))?;
            let lower = self.keep(lower);
            let extent = match &dimension.upper {
                None => None,
                Some(upper) if !is_star(upper) => {
                    Some((self.integer(upper)? - (lower.clone() - 1)).max(Expr::i64(0)))
                }
                Some(_)
                    if let Some(extent) =
                        model.as_ref().and_then(|model| model.shape.get(position)) =>
                {
                    Some(extent.clone())
                }
                Some(_) if is_dummy && position + 1 == rank => Some(Expr::i64(-1)),
                Some(upper) => {
                    return Err(self
                        .error(upper.span, "only the last bound of a dummy argument can be `*`"));
                }
            };
            layout.shape.extend(extent.map(|extent| self.keep(extent)));
            layout.lowers.push(lower);
        }
        let known = layout.shape.iter().chain(&layout.length).filter_map(Expr::as_int);
        let element_bytes = self.module.size_of(&self.lowered(ty, None)).unwrap_or(1);
        if known
            .fold(i128::from(element_bytes.max(1)), |bytes, size| bytes.saturating_mul(size.max(1)))
            > MOST_BYTES
        {
            return Err(self.error(span, "this is too large"));
        }
        layout.stored = if is_holder || is_deferred || is_polymorphic {
            self.descriptor_type(
                ty,
                layout.length.as_ref(),
                rank,
                attributes.contains(Attributes::ALLOCATABLE),
                is_polymorphic,
            )
        } else {
            layout.length.iter().chain(&layout.shape).fold(self.lowered(ty, None), array_of)
        };
        Ok(layout)
    }

    /// The object with this layout at a place.
    pub(super) fn object(&self, mut place: Place, layout: &Layout) -> Value {
        let Layout { ty, attributes, rank, .. } = *layout;
        let mut access = self.access(ty);
        access.set(
            Access::VOLATILE,
            attributes.contains(Attributes::VOLATILE) || place.access.contains(Access::VOLATILE),
        );
        let mut value = Value {
            length: layout.length.clone(),
            shape: layout.shape.clone(),
            lowers: layout.lowers.clone(),
            ..Value::at(ty, place.clone())
        };
        let mut object = Object { is_variable: true, attributes, ..Object::at(place.clone()) };
        if !layout.is_described() {
            place.access = access;
            object.first = element_place(&place, &place, &[], &vec![Expr::i64(0); rank]);
            object.strides = packed_strides(self.element_bytes(&value), &value.shape);
            object.whole = (rank > 0).then_some(place);
            return Value { body: Body::Object(object.into()), ..value };
        }
        let each = |which: fn(u8) -> DescriptorWord| {
            Vec::from_iter((0..rank as u8).map(|dimension| word(&place, which(dimension)).load()))
        };
        let bytes = word(&place, DescriptorWord::ElementBytes).load();
        object.first = Place {
            access,
            ..word(&place, DescriptorWord::Data)
                .load()
                .deref_as(self.lowered(ty, layout.length.as_ref()))
        };
        object.is_contiguous =
            rank == 0 || attributes.intersects(Attributes::ALLOCATABLE | Attributes::CONTIGUOUS);
        object.strides = each(DescriptorWord::ByteStride);
        object.dynamic = layout
            .is_polymorphic
            .then(|| Dynamic { table: table_word(&place).load(), bytes: bytes.clone() });
        value.length = value.length.or((ty == Type::Character).then_some(bytes));
        value.shape = each(DescriptorWord::Extent);
        if value.lowers.is_empty() {
            value.lowers = each(DescriptorWord::Lower);
        }
        if rank > 0 && object.is_contiguous && !layout.is_polymorphic {
            object.strides[0] = self.element_bytes(&value);
        }
        object.whole = Some(place);
        Value { body: Body::Object(object.into()), ..value }
    }

    /// The object that the descriptor at an address stands for.
    pub fn described_at(
        &self,
        address: Expr,
        ty: Type,
        rank: usize,
        is_polymorphic: bool,
    ) -> Value {
        let stored = self.descriptor_type(ty, None, rank, false, is_polymorphic);
        let (place, lowers, shape, attributes) =
            (address.deref_as(stored.clone()), Vec::new(), Vec::new(), Attributes::empty());
        self.object(
            place,
            &Layout { ty, is_polymorphic, length: None, rank, lowers, shape, stored, attributes },
        )
    }

    /// What the name of an object, of a named constant or of a procedure pointer stands for.
    pub fn symbol_value(&mut self, id: SymbolId) -> Result<Value> {
        if let Some(value) = &self.symbols[id].value {
            return Ok(value.clone());
        }
        let layout = self.layout(id)?;
        // The value of a named constant may ask about the constant itself, as in `kind(x)`.
        if self.symbols[id].is_resolving[2] {
            return Ok(self.object(Expr::null().deref_as(layout.stored.clone()), &layout));
        }
        let span = std::mem::replace(&mut self.span, self.symbols[id].name.span);
        let value =
            self.resolving(id, 2, |this| match layout.attributes.contains(Attributes::PARAMETER) {
                true => this.named_constant(id, &layout),
                false => this.new_variable(id, &layout),
            });
        self.span = span;
        Ok(self.symbols[id].value.insert(value?).clone())
    }

    pub fn symbol_variable(&mut self, id: SymbolId) -> Result<VarId> {
        let Ident { name, span } = self.symbols[id].name.clone();
        if matches!(self.symbols[id].kind, SymbolKind::Entity) {
            self.symbol_value(id)?;
        }
        self.symbols[id]
            .variable
            .ok_or_else(|| self.error(span, format!("`{name}` is not a variable")))
    }

    fn named_constant(&mut self, id: SymbolId, layout: &Layout) -> Result<Value> {
        let Ident { name, span } = self.symbols[id].name.clone();
        let initializer = self.symbols[id].facts.initializer.clone();
        let initializer = initializer
            .ok_or_else(|| self.error(span, format!("the constant `{name}` has no value")))?;
        let constant = self.initial_constant(&initializer, layout)?;
        Ok(Value {
            length: layout.length.clone(),
            shape: layout.shape.clone(),
            lowers: layout.lowers.clone(),
            ..Value::constant(layout.ty, constant)
        })
    }

    pub fn named_variable(&mut self, name: &Ident, ty: hir::Type) -> VarId {
        self.module.variables.alloc(hir::Variable::local(&*name.name, ty, name.span))
    }

    /// The value of a variable that has storage.
    pub(super) fn variable_value(&self, variable: VarId, layout: &Layout) -> Value {
        let is_target = layout.attributes.contains(Attributes::TARGET);
        // Two arguments that are targets may be one object.
        let is_pointer = layout.attributes.contains(Attributes::POINTER)
            || is_target && layout.attributes.contains(Attributes::DUMMY);
        let (fields, pattern) = (Vec::new(), Some(Vec::new()));
        let read = Read { variable, fields, is_pointer, is_target, is_subscript: false, pattern };
        Value { reads: vec![read], ..self.object(self.module.place(variable), layout) }
    }

    fn new_variable(&mut self, id: SymbolId, layout: &Layout) -> Result<Value> {
        self.overlay_scope(self.scope)?;
        let name = self.symbols[id].name.clone();
        let variable = match self.saved.get(&self.declaration_id(id)) {
            Some(&saved) if self.symbols[id].overlay.is_none() && self.has_entries(self.scope) => {
                saved
            }
            _ => self.named_variable(&name, layout.stored.clone()),
        };
        self.symbols[id].variable = Some(variable);
        self.module[variable].is_exclusive =
            !layout.attributes.intersects(Attributes::TARGET | Attributes::VOLATILE);
        let value = self.variable_value(variable, layout);
        if layout.attributes.contains(Attributes::OTHER_ENTRY) {
            return self.of_other_entry(variable, value, layout);
        }
        if layout.attributes.contains(Attributes::DUMMY) {
            return self.receive(id, variable, value, layout);
        }
        if let Some((storage, offset)) = self.symbols[id].overlay {
            return self.overlaid(id, storage, offset, layout);
        }
        let home = self.home(id, layout);
        if home == Home::Static || home == Home::StaticIfFree && self.has_entries(self.scope) {
            self.saved.insert(self.declaration_id(id), variable);
            return self.make_static(id, variable, layout).map(|()| value);
        }
        let is_result = layout.attributes.contains(Attributes::RESULT);
        let is_large = self.module.size_of(&layout.stored) > Some(MOST_REENTRANT_STACK_BYTES);
        if is_result {
            self.result_storage(id, variable, &value, layout)?;
        } else if home == Home::StaticIfFree {
            let address = self.static_or_heap(&layout.stored);
            self.emit(Stmt::bind(variable, address).at(self.span));
        } else if (is_large || !layout.is_fixed()) && !layout.is_described() {
            let address = self.automatic_storage(value.size() * self.element_bytes(&value));
            self.emit(Stmt::bind(variable, address).at(self.span));
        } else {
            self.emit(Stmt::declare(variable).at(self.span));
            // Old codes read what they never set, and the optimiser would delete what depends on it.
            if !layout.stored.is_aggregate() && self.scopes[self.scope].symbol.is_some() {
                self.emit(self.module.place(variable).assign(Expr::zero(layout.stored.clone())));
            }
        }
        self.initialize(&value)?;
        // A main program's variables are saved, so they are never finalised.
        if !is_result && self.scopes[self.scope].kind() != Some(UnitKind::Program) {
            self.defer(|this| this.destroy(&value))?;
        }
        Ok(value)
    }

    pub(super) fn home(&self, id: SymbolId, layout: &Layout) -> Home {
        let (symbol, options) = (&self.symbols[id], &self.options);
        let scope = &self.scopes[symbol.scope];
        if symbol.has(Attributes::SAVE) || symbol.facts.initializer.is_some() || scope.is_module() {
            return Home::Static;
        }
        let Some(bytes) =
            self.module.size_of(&layout.stored).filter(|_| !symbol.has(Attributes::RESULT))
        else {
            return Home::Automatic;
        };
        let is_reentrant = |procedure: SymbolId| {
            self.symbols[procedure]
                .has(Attributes::RECURSIVE | Attributes::PURE | Attributes::ELEMENTAL)
        };
        let is_plain = !options.has_directives();
        if scope.defaults.contains(Attributes::SAVE) {
            Home::Static
        } else if scope.kind() == Some(UnitKind::Program) {
            let is_large = layout.stored.is_aggregate() && !layout.is_described();
            let is_static = bytes > MOST_STACK_BYTES
                || is_plain && (is_large || symbol.has(Attributes::TARGET));
            if is_static { Home::Static } else { Home::Automatic }
        } else if !is_plain || options.recursive || scope.symbol.is_none_or(is_reentrant) {
            Home::Automatic
        } else if options.saves_all {
            Home::Static
        } else if bytes > MOST_STACK_BYTES && !self.needs_destruction(layout.ty) {
            Home::StaticIfFree
        } else {
            Home::Automatic
        }
    }

    /// Storage until the end of the block: static, unless another call is using that.
    pub(super) fn static_or_heap(&mut self, ty: &hir::Type) -> Expr {
        let global =
            hir::Global { initializer: Some(Vec::new()), is_local: true, ..hir::Global::default() };
        let [room, flag] =
            [ty.clone(), hir::Type::I32].map(|ty| self.module.global(ty, global.clone()));
        self.module[room].align = Some(16);
        let (old, place) = (self.module.temporary(hir::Type::I32), self.module.place(flag));
        let atomic = |operation, ordering, ty| {
            Expr::new(
                hir::ExprKind::Atomic(
                    hir::Atomic { place: place.clone(), operation, ordering }.into(),
                ),
                ty,
            )
        };
        let taking =
            atomic(AtomicOp::Update { old, new: Expr::i32(1) }, Ordering::Acquire, hir::Type::I32);
        let leaving = atomic(AtomicOp::Store(Expr::i32(0)), Ordering::Release, hir::Type::Void);
        let is_taken = self.keep(!taking.is_zero());
        let address = self.define(self.module.address(room).convert(hir::Type::byte_pointer()));
        let (_, take) = self.gather(|this| {
            let memory = this.allocate_bytes(this.module.size(ty));
            this.emit(address.clone().assign(memory));
        });
        let (_, give_back) = self.gather(|this| this.free(address.clone().load()));
        self.emit(Stmt::when(is_taken.clone(), take));
        self.emit(hir::StmtKind::Defer(vec![Stmt::branch(
            is_taken,
            give_back,
            vec![leaving.eval()],
        )]));
        address.load()
    }

    /// The name that `bind(c)` gives the linker, if it is there.
    pub(super) fn binding_name(&mut self, id: SymbolId) -> Result<Option<String>> {
        let symbol = &self.symbols[id];
        let Some(label) = symbol.facts.binding.clone() else {
            return Ok(symbol
                .has(Attributes::BIND)
                .then(|| symbol.name.name.trim_matches('/').to_owned()));
        };
        let scope = if let SymbolKind::Procedure(own) = symbol.kind { own } else { symbol.scope };
        let text = self
            .in_scope(scope, |this| this.gather(|this| this.expr(&label)).0)?
            .as_text()
            .cloned();
        let text =
            text.ok_or_else(|| self.error(label.span, "a binding's name must be constant text"))?;
        Ok(Some(String::from_utf8_lossy(text.trim_ascii()).into_owned())
            .filter(|name| !name.is_empty()))
    }

    fn make_static(&mut self, id: SymbolId, variable: VarId, layout: &Layout) -> Result<()> {
        let Ident { name, span } = self.symbols[id].name.clone();
        if !layout.is_fixed() {
            return Err(
                self.error(span, format!("`{name}` is static, so its size must be a constant"))
            );
        }
        let (is_global, is_imported) =
            (self.scopes[self.scope].is_module(), self.scopes[self.scope].is_imported);
        // C may define an interoperable variable too, if only one of the two initialises it.
        let may_merge = self.symbols[id].has(Attributes::BIND) && !is_imported;
        let linkage = if may_merge { hir::Linkage::Common } else { hir::Linkage::External };
        let symbol = match is_global {
            true => hir::Symbol::new(
                self.binding_name(id)?.unwrap_or_else(|| self.module_symbol(self.scope, &name)),
                linkage,
            ),
            false => hir::Symbol::new(&*name, hir::Linkage::Internal),
        };
        let initializer = (!is_imported).then(Vec::new);
        self.module[variable].global = Some(hir::Global {
            symbol,
            initializer,
            is_local: !is_global,
            ..hir::Global::default()
        });
        if is_imported { Ok(()) } else { self.initialize_static(id, variable, 0, layout) }
    }

    /// Gives storage to the objects of the current scope that nothing has used.
    pub(super) fn finish_variables(&mut self) -> Result<()> {
        let is_own_object = |&id: &SymbolId| {
            let symbol = &self.symbols[id];
            let is_data = matches!(symbol.kind, SymbolKind::Entity)
                && (!symbol.is_procedure() || symbol.has(Attributes::POINTER));
            symbol.scope == self.scope && is_data && !symbol.name.name.contains(['/', '*'])
        };
        let objects: Vec<_> =
            self.scopes[self.scope].names.values().copied().filter(is_own_object).collect();
        let mut outcome = Ok(());
        for id in objects {
            outcome = outcome.and(self.symbol_value(id).map(drop));
        }
        outcome
    }

    /// A variable that stands for an object until the end of the block, as an associate name does.
    pub(super) fn alias(
        &mut self,
        name: &Ident,
        target: Value,
        ty: Type,
        is_polymorphic: bool,
    ) -> Result<Value> {
        let target = self.in_memory(target)?;
        let object = target.as_object().ok_or_else(|| self.aftermath())?;
        let mut attributes = object.part(object.first.clone()).attributes;
        attributes.set(
            Attributes::CONTIGUOUS,
            object.is_contiguous && (object.dynamic.is_none() || is_polymorphic),
        );
        let (rank, length) =
            (target.rank(), target.length.clone().filter(|length| length.as_int().is_some()));
        let is_described = rank > 0 || is_polymorphic || ty == Type::Character && length.is_none();
        let stored = if is_described {
            self.descriptor_type(ty, length.as_ref(), rank, false, is_polymorphic)
        } else {
            self.lowered(ty, length.as_ref())
        };
        let variable = self.named_variable(name, stored.clone());
        if is_described {
            self.emit(Stmt::declare(variable));
            self.module[variable].is_restrict = true;
            let descriptor = self.module.place(variable);
            if is_polymorphic {
                self.describe_with_type(&descriptor, &target)
            } else {
                self.describe(&descriptor, &target)
            }?;
        } else {
            self.emit(Stmt::bind(variable, object.first.clone().address()));
        }
        let layout = Layout {
            ty,
            is_polymorphic,
            length,
            rank,
            lowers: Vec::new(),
            shape: Vec::new(),
            stored,
            attributes,
        };
        let mut value = self.object(self.module.place(variable), &layout);
        for (extent, known) in std::iter::zip(&mut value.shape, &target.shape)
            .filter(|(_, known)| known.as_int().is_some())
        {
            *extent = known.clone();
        }
        // Which part of its variable it is, is no longer known.
        value.reads = target
            .reads
            .iter()
            .map(|read| Read {
                pattern: Some(vec![Step::Named(Handle::Associate(variable))]),
                ..read.clone()
            })
            .collect();
        Ok(value)
    }
}
