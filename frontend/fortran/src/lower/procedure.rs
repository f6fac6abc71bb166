//! Defines procedures, and fixes how they are called. Where a procedure could have no interface,
//! that is gfortran's convention: arguments by address, and the lengths of text after them all.

use std::rc::Rc;
use std::sync::Arc;

use hir::{DescriptorWord, Expr, FunctionId, Linkage, Stmt, StmtKind, VarId};

use super::array::table_word;
use super::emit::word;
use super::storage::{HOLDER, Layout};
use super::{Lowering, ScopeId, SymbolId, SymbolKind, Type, Value};
use crate::Result;
use crate::ast::{self, Attributes, Declaration, Unit, UnitKind};

/// How a result reaches the caller.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Returning {
    Value,
    /// In the caller's storage, whose address comes first. The length of text comes second.
    Buffer,
    /// In the caller's descriptor, whose address comes first.
    Descriptor,
}

impl Lowering {
    /// The scope that declares a procedure's arguments, if it has an explicit interface.
    pub fn interface_of(&mut self, mut id: SymbolId) -> Result<Option<ScopeId>> {
        for _ in 0..self.symbols.len() {
            let symbol = &self.symbols[id];
            match (&symbol.kind, symbol.facts.interface.clone()) {
                (&SymbolKind::Procedure(scope), _) => {
                    self.collect(scope);
                    return Ok(Some(scope));
                }
                (_, Some(name)) => {
                    id = self.in_scope(symbol.scope, |this| this.procedure_named(&name))?
                }
                (_, None) => return Ok(None),
            }
        }
        Err(self.error(self.symbols[id].name.span, "this interface depends on itself"))
    }

    /// The dummy arguments, without alternate returns.
    pub fn dummies(&self, scope: ScopeId) -> Vec<SymbolId> {
        let scope = &self.scopes[scope];
        let names =
            scope.head.iter().flat_map(|head| &head.arguments).filter(|name| &*name.name != "*");
        names.filter_map(|name| scope.names.get(&name.name).copied()).collect()
    }

    pub fn result_of(&self, scope: ScopeId) -> Option<SymbolId> {
        let head =
            self.scopes[scope].head.as_ref().filter(|head| head.kind == UnitKind::Function)?;
        self.scopes[scope].names.get(&head.result.as_ref().unwrap_or(&head.name).name).copied()
    }

    pub fn has_prefix(&self, scope: ScopeId, attribute: Attributes) -> bool {
        self.scopes[scope]
            .head
            .as_ref()
            .is_some_and(|head| head.facts.attributes.contains(attribute))
    }

    pub(super) fn has_assumed_length(&self, id: SymbolId) -> bool {
        let length = self.symbols[id].facts.ty.as_ref().and_then(|ty| ty.length.as_ref());
        length.is_some_and(|length| matches!(length.kind, ast::ExprKind::Star))
    }

    pub(super) fn returning(&self, result: SymbolId, layout: &Layout) -> Returning {
        match layout.ty {
            _ if layout.is_described() => Returning::Descriptor,
            _ if layout.rank == 0
                && (layout.ty != Type::Character
                    || self.has_prefix(self.symbols[result].scope, Attributes::BIND)) =>
            {
                Returning::Value
            }
            _ if layout.is_fixed() || layout.rank == 0 && self.has_assumed_length(result) => {
                Returning::Buffer
            }
            _ => Returning::Descriptor,
        }
    }

    /// The type in which a dummy argument or a result travels in place of its address, if it does.
    pub(super) fn by_value(&self, id: SymbolId, layout: &Layout) -> Option<hir::Type> {
        let symbol = &self.symbols[id];
        let is_wanted = symbol.has(Attributes::VALUE) && !symbol.has(Attributes::OPTIONAL)
            || symbol.has(Attributes::RESULT);
        match layout.ty {
            _ if !is_wanted || layout.rank > 0 || layout.is_described() => None,
            Type::Character => {
                self.has_prefix(symbol.scope, Attributes::BIND).then_some(hir::Type::I8)
            }
            _ => Some(layout.stored.clone()),
        }
    }

    /// Whether the length of a dummy argument follows the other arguments.
    pub(super) fn passes_length(&self, id: SymbolId, layout: &Layout) -> bool {
        layout.ty == Type::Character && !self.has_prefix(self.symbols[id].scope, Attributes::BIND)
    }

    /// The parameter that brings a dummy argument, or with `which` 1 its length.
    pub(super) fn parameter(&mut self, id: SymbolId, which: usize, ty: hir::Type) -> VarId {
        *self.symbols[id].parameters[which].get_or_insert_with(|| self.module.temporary(ty))
    }

    /// The function that a procedure's name stands for.
    pub fn function_of(&mut self, id: SymbolId) -> Result<FunctionId> {
        let interface = self.interface_of(id)?;
        let (symbol, host) = (&self.symbols[id], &self.scopes[self.symbols[id].scope]);
        let has_body =
            matches!(symbol.kind, SymbolKind::Procedure(scope) if !self.scopes[scope].is_interface);
        let (name, span) = (symbol.name.name.clone(), symbol.name.span);
        let is_internal = has_body && host.unit.is_some() && !host.is_module();
        let plain = match host.is_module() && (has_body || symbol.has(Attributes::MODULE)) {
            _ if is_internal => format!("{name}.{}", id.into_raw()),
            true => self.module_symbol(symbol.scope, &name),
            false if interface.is_some_and(|scope| self.has_prefix(scope, Attributes::BIND)) => {
                name.to_string()
            }
            false => self.external_name(&name),
        };
        let linked = self.binding_name(id)?.filter(|_| !is_internal).unwrap_or(plain);
        let function = *self.functions.entry(linked.clone()).or_insert_with(|| {
            let symbol = if is_internal {
                hir::Symbol::new(&*name, Linkage::Internal)
            } else {
                hir::Symbol::new(linked, Linkage::External)
            };
            let signature = hir::Signature {
                parameters: Vec::new(),
                result: hir::Type::Void,
                is_variadic: false,
            };
            self.module.functions.alloc(hir::Function::declaration(
                symbol,
                Arc::new(signature),
                span,
            ))
        });
        if self.options.stdpar && interface.is_some_and(|scope| self.is_pure(scope)) {
            self.module[function].attributes |= hir::Attributes::CONCURRENT;
        }
        if interface.is_some_and(|scope| self.is_pure(scope) && self.result_of(scope).is_some()) {
            self.pure_functions.insert(function);
        }
        Ok(function)
    }

    pub(super) fn external_name(&self, name: &str) -> String {
        format!("{name}{}", if self.options.omits_underscore { "" } else { "_" })
    }

    /// Makes a dummy argument's variable stand for what the caller passed.
    pub(super) fn receive(
        &mut self,
        id: SymbolId,
        variable: VarId,
        mut value: Value,
        layout: &Layout,
    ) -> Result<Value> {
        if let Some(ty) = self.by_value(id, layout) {
            let parameter = self.parameter(id, 0, ty.clone());
            self.emit(Stmt::declare(variable));
            let mut place = self.module.place(variable);
            if layout.ty == Type::Character {
                place = place.address().deref_as(ty);
            }
            self.emit(place.assign(self.module.load(parameter)));
            return self.own_value(&value, Expr::bool(true)).map(|()| value);
        }
        let parameter = self.parameter(id, 0, hir::Type::byte_pointer());
        let (address, attributes) = (self.module.load(parameter), layout.attributes);
        self.module[parameter].is_restrict =
            !attributes.intersects(Attributes::TARGET | Attributes::VOLATILE | Attributes::POINTER);
        let mut present = Expr::bool(true);
        if attributes.contains(Attributes::OPTIONAL) {
            present = self.keep(!address.clone().is_zero());
            value = value.with(|object| object.present = Some(present.clone()));
        }
        let passed = address.clone().deref_as(layout.stored.clone());
        if layout.is_described() && !attributes.intersects(HOLDER) {
            self.receive_descriptor(variable, &passed, present.clone(), layout)?;
        } else if attributes.contains(Attributes::VALUE) {
            self.emit(Stmt::declare(variable));
            self.when(present.clone(), |this| {
                this.copy_bytes(&value, &this.object(passed, layout))
            })?;
        } else if layout.is_described() && attributes.contains(Attributes::OPTIONAL) {
            // Directives read a descriptor without asking whether it is there.
            let absent = self.define(Expr::zero(layout.stored.clone())).address();
            let absent = absent.convert(address.ty.clone());
            self.emit(Stmt::bind(variable, present.clone().select(address, absent)));
        } else {
            self.module[variable].is_optional = attributes.contains(Attributes::OPTIONAL);
            self.emit(Stmt::bind(variable, address));
        }
        if attributes.contains(Attributes::VALUE) {
            self.own_value(&value, present.clone())?;
        }
        let is_sized = value.shape.last().and_then(Expr::as_int) != Some(-1);
        if attributes & (Attributes::IN | Attributes::OUT | Attributes::POINTER) == Attributes::OUT
            && is_sized
        {
            if value.holder().is_some() || self.has_holders(value.ty)? {
                self.note_storage(crate::directive::Deed::Allocate, &value);
            }
            let (_, reset) = self.gather(|this| {
                this.destroy(&value).and_then(|()| {
                    if value.holder().is_some() { Ok(()) } else { this.initialize(&value) }
                })
            });
            self.out.extend((!reset.is_empty()).then(|| Stmt::when(present, reset)));
        }
        Ok(value)
    }

    /// Makes an argument with `value` independent of the data that the caller's object owns.
    fn own_value(&mut self, value: &Value, present: Expr) -> Result<()> {
        let descriptor = value.as_object().and_then(|object| object.whole.clone());
        if let Some(descriptor) = descriptor.filter(|_| value.dynamic().is_some()) {
            let (bytes, data) =
                (value.size() * self.element_bytes(value), word(&descriptor, DescriptorWord::Data));
            let memory = self.scratch(bytes.clone());
            self.move_bytes(memory.clone(), data.clone().load(), bytes);
            self.emit(data.assign(memory));
        } else if !self.owns_memory(value.ty) {
            return Ok(());
        }
        self.when(present.clone(), |this| this.apply(super::lifecycle::Helper::Duplicate, value))?;
        self.defer(|this| this.when(present, |this| this.release_components(value)))
    }

    /// Copies the caller's descriptor, with the dummy's own lower bounds.
    fn receive_descriptor(
        &mut self,
        variable: VarId,
        passed: &hir::Place,
        present: Expr,
        layout: &Layout,
    ) -> Result<()> {
        let own = self.module.place(variable);
        self.module[variable].is_restrict = true;
        self.emit(Stmt::declare(variable));
        self.emit(own.clone().assign(Expr::zero(own.ty.clone())));
        let mut actual = self.object(passed.clone(), layout);
        if !layout.shape.is_empty() {
            let strides = super::array::packed_strides(self.element_bytes(&actual), &layout.shape);
            actual = Value {
                shape: layout.shape.clone(),
                ..actual.with(|object| object.strides = strides)
            };
        }
        self.when(present, |this| {
            this.describe(&own, &actual)?;
            if layout.is_polymorphic {
                this.emit(table_word(&own).assign(table_word(passed).load()));
            }
            Ok(())
        })
    }

    pub(super) fn result_storage(
        &mut self,
        id: SymbolId,
        variable: VarId,
        value: &Value,
        layout: &Layout,
    ) -> Result<()> {
        let returning = self.returning(id, layout);
        if returning == Returning::Value {
            match self.has_entries(self.scope) {
                true => self.shared_result(variable),
                false => self.emit(Stmt::declare(variable)),
            }
            return Ok(());
        }
        let parameter = self.parameter(id, 0, hir::Type::byte_pointer());
        let address = self.module.load(parameter);
        if returning == Returning::Buffer || layout.is_described() {
            self.emit(Stmt::bind(variable, address));
            return Ok(());
        }
        let memory = self.allocate_bytes(self.module.size(&layout.stored));
        self.emit(Stmt::bind(variable, memory.clone()));
        let descriptor = address.deref_as(self.descriptor_type(
            layout.ty,
            layout.length.as_ref(),
            layout.rank,
            true,
            false,
        ));
        self.describe(&descriptor, value)?;
        self.emit(word(&descriptor, DescriptorWord::Data).assign(memory));
        Ok(())
    }

    pub(super) fn program_unit(&mut self, unit: &Rc<Unit>) -> Result<()> {
        let scope = match unit.kind {
            UnitKind::Module | UnitKind::Submodule => self.module_scope(unit, false)?,
            UnitKind::BlockData => self.unit_in(None, unit, false),
            UnitKind::Program => {
                let scope = self.unit_in(None, unit, false);
                return self.define_procedure(scope).map(drop);
            }
            _ => {
                let mut heads = [unit].into_iter().chain(unit.entries().map(|(head, _)| head));
                return heads.try_for_each(|head| self.external_procedure(unit, head));
            }
        };
        self.collect(scope);
        if let Some(stmt) =
            unit.body.statements.iter().find(|stmt| !matches!(stmt.kind, ast::StmtKind::Continue))
        {
            self.error(
                stmt.span,
                "an executable statement belongs in a procedure or in the main program",
            );
        }
        self.in_scope(scope, |this| {
            this.data_statements(&unit.body);
            let result = this.finish_variables();
            this.scopes[scope]
                .contained
                .clone()
                .into_iter()
                .for_each(|procedure| _ = this.define_procedure(procedure));
            if unit.kind != UnitKind::BlockData {
                this.write_module_file(unit);
            }
            result
        })
    }

    fn external_procedure(&mut self, unit: &Rc<Unit>, head: &Rc<Unit>) -> Result<()> {
        let (scope, outside) =
            (self.unit_in(None, unit, false), self.scopes.alloc(super::Scope::default()));
        let symbol = self.new_symbol(outside, &head.name, SymbolKind::Procedure(scope));
        self.symbols[symbol].facts = head.facts.clone();
        (self.scopes[scope].symbol, self.scopes[scope].head) = (Some(symbol), Some(head.clone()));
        self.define_procedure(scope).map(drop)
    }

    pub(super) fn data_statements(&mut self, body: &ast::Body) {
        for declaration in &body.declarations {
            match declaration {
                Declaration::Data(objects, values) => _ = self.data_statement(objects, values),
                Declaration::Format(label, text) => {
                    _ = self.frame.formats.insert(*label, text.clone())
                }
                _ => {}
            }
        }
    }

    fn define_procedure(&mut self, scope: ScopeId) -> Result<FunctionId> {
        self.collect(scope);
        let unit = self.scopes[scope].unit.clone().ok_or_else(|| self.aftermath())?;
        let function = match self.scopes[scope].symbol {
            Some(symbol) => self.function_of(symbol)?,
            None => self.main_program(&unit)?,
        };
        if self.module[function].body.replace(Vec::new()).is_some() {
            return Err(
                self.error(unit.name.span, format!("`{}` is defined twice", unit.name.name))
            );
        }
        self.in_scope(scope, |this| {
            this.span = unit.name.span;
            let statements = this.procedure_statements(&unit);
            let internals: Vec<_> = this.scopes[scope]
                .contained
                .clone()
                .into_iter()
                .map(|internal| this.define_procedure(internal))
                .collect();
            this.finish_variables()?;
            let (parameters, result) = this.parameters(scope)?;
            let statements = statements?;
            let count = statements.len();
            let body = [
                this.absent_parameters(scope),
                std::mem::take(&mut this.scopes[scope].prologue),
                statements,
            ]
            .concat();
            this.set_definition(function, parameters, result, body);
            this.module[function].span = unit.name.span;
            if this.scopes[scope].owns_environment {
                this.module[function].attributes |= hir::Attributes::OWNS_ENVIRONMENT;
            }
            let host = this.scopes[scope].parent.filter(|&parent| !this.scopes[parent].is_module());
            if host.is_none() {
                this.close_functions(
                    function,
                    count,
                    &internals.into_iter().collect::<Result<Vec<_>>>()?,
                );
            }
            Ok(function)
        })
    }

    fn procedure_statements(&mut self, unit: &Unit) -> Result<hir::Block> {
        self.frame = Default::default();
        let stmts = self.collect_formulas(&unit.body.statements);
        self.data_statements(&unit.body);
        let block = self.block(|this| {
            this.enter(unit)?;
            this.statements(stmts);
            this.return_statement(None)
        });
        self.finish_labels();
        block
    }

    pub(super) fn set_definition(
        &mut self,
        function: FunctionId,
        parameters: Vec<VarId>,
        result: hir::Type,
        body: hir::Block,
    ) {
        // Another thread may change an argument while this one waits, here or in a callee.
        let is_call = |expr: &Expr| super::emit::calls_program(&self.module, expr);
        if hir::visit::any_stmt(&body, |stmt| matches!(stmt.kind, StmtKind::Construct(..)))
            || self.options.openmp && hir::visit::any_expr(&body, is_call)
        {
            parameters.iter().for_each(|&parameter| self.module[parameter].is_restrict = false);
        }
        let types = parameters.iter().map(|&parameter| self.module[parameter].ty.clone()).collect();
        let function = &mut self.module[function];
        function.signature =
            Arc::new(hir::Signature { parameters: types, result, is_variadic: false });
        (function.parameters, function.body) = (parameters, Some(body));
    }

    pub(super) fn has_alternate_returns(&self, scope: ScopeId) -> bool {
        self.scopes[scope].names.contains_key("*")
    }

    /// The function's parameters, and the type that it returns.
    fn parameters(&mut self, scope: ScopeId) -> Result<(Vec<VarId>, hir::Type)> {
        let (mut parameters, mut lengths) = (Vec::new(), Vec::new());
        let mut returned =
            if self.has_alternate_returns(scope) { hir::Type::I32 } else { hir::Type::Void };
        if let Some(result) = self.result_of(scope) {
            let layout = self.layout(result)?;
            match self.returning(result, &layout) {
                Returning::Value => {
                    returned = self.by_value(result, &layout).ok_or_else(|| self.aftermath())?
                }
                returning => {
                    parameters.push(self.parameter(result, 0, hir::Type::byte_pointer()));
                    let has_length = returning == Returning::Buffer && layout.ty == Type::Character;
                    parameters
                        .extend(has_length.then(|| self.parameter(result, 1, hir::Type::I64)));
                }
            }
        }
        for dummy in self.dummies(scope) {
            let layout = self.layout(dummy)?;
            parameters.push(self.parameter(dummy, 0, hir::Type::byte_pointer()));
            lengths.extend(
                self.passes_length(dummy, &layout)
                    .then(|| self.parameter(dummy, 1, hir::Type::I64)),
            );
        }
        Ok(([parameters, lengths].concat(), returned))
    }

    pub(super) fn return_statement(&mut self, alternate: Option<&ast::Expr>) -> Result<()> {
        let scope = self.unit_scope(self.scope);
        let mut returned = None;
        if self.has_alternate_returns(scope) {
            returned = Some(
                alternate
                    .map_or(Ok(Expr::i64(0)), |choice| self.integer(choice))?
                    .convert(hir::Type::I32),
            );
        } else if let Some(result) = self.result_of(scope) {
            let (layout, variable) = (self.layout(result)?, self.symbol_variable(result)?);
            let place = self.module.place(variable);
            returned = self
                .by_value(result, &layout)
                .map(|ty| if ty == place.ty { place } else { place.address().deref_as(ty) }.load());
        }
        self.emit(StmtKind::Return(returned));
        Ok(())
    }

    /// Defines `main`, and returns the function that it calls.
    fn main_program(&mut self, unit: &Unit) -> Result<FunctionId> {
        let span = unit.name.span;
        if self.functions.contains_key("main") {
            return Err(self.error(span, "there is already a main program"));
        }
        let program = self.module.define_function(
            hir::Symbol::new(&*unit.name.name, Linkage::Internal),
            Vec::new(),
            hir::Type::Void,
            Vec::new(),
            span,
        );
        self.module[program].body = None;
        if &*unit.name.name == "main" {
            self.module[program].symbol.name = "MAIN__".into();
        }
        let parameters = [hir::Type::I32, hir::Type::byte_pointer(), hir::Type::byte_pointer()]
            .map(|ty| self.module.temporary(ty));
        let [count, arguments, environment] =
            parameters.map(|parameter| self.module.load(parameter));
        let (_, body) = self.gather(|this| {
            this.program_start(count, arguments, environment);
            this.emit(this.module.call(program, []).eval());
            this.program_end();
            this.emit(StmtKind::Return(Some(Expr::i32(0))));
        });
        let main = self.module.define_function(
            hir::Symbol::new("main", Linkage::External),
            parameters.into(),
            hir::Type::I32,
            body,
            source::Span::NONE,
        );
        self.functions.insert("main".into(), main);
        Ok(program)
    }
}
