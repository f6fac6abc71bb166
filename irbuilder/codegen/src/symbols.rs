//! Symbols: which hir declaration stands for a name, its linkage, and which ones become code.

use hir::{FunctionId, LabelId, Linkage, PieceValue, Referent, Symbol, Visibility};
use inkwell::GlobalVisibility;
use inkwell::module::Linkage as Llvm;
use inkwell::types::{AsTypeRef, FunctionType};
use inkwell::values::{ArrayValue, AsValueRef, GlobalValue, PointerValue};
use rustc_hash::FxHashMap;

use crate::Target;
use crate::generator::Generator;
use crate::ir::Value;

pub struct Symbols<'a, 'ctx> {
    /// For each name that other files can see, the declaration that says the most.
    by_name: FxHashMap<&'a str, Referent>,
    aliases: FxHashMap<&'a str, &'a hir::Alias>,
    alias_addresses: FxHashMap<&'a str, PointerValue<'ctx>>,
    pub declared: FxHashMap<Referent, GlobalValue<'ctx>>,
    /// The labels whose addresses stand in initialisers.
    pub listed_labels: FxHashMap<FunctionId, Vec<LabelId>>,
}

/// A function's or global's symbol, and whether this module defines it.
fn symbol_of(hir: &hir::Module, referent: Referent) -> Option<(&Symbol, bool)> {
    match referent {
        Referent::Function(function) | Referent::Label(function, _) => {
            Some((&hir[function].symbol, hir[function].body.is_some()))
        }
        Referent::Variable(variable) => {
            let global = hir[variable].global.as_ref()?;
            Some((&global.symbol, global.initializer.is_some()))
        }
    }
}

fn all_referents(hir: &hir::Module) -> impl Iterator<Item = (Referent, &Symbol, bool)> {
    let variables = hir.variables.iter().map(|(variable, _)| Referent::Variable(variable));
    let functions = hir.functions.iter().map(|(function, _)| Referent::Function(function));
    variables.chain(functions).filter_map(|referent| {
        symbol_of(hir, referent).map(|(symbol, is_defined)| (referent, symbol, is_defined))
    })
}

impl<'a> Symbols<'a, '_> {
    pub fn new(hir: &'a hir::Module) -> Self {
        let rank = |referent| {
            symbol_of(hir, referent).map(|(symbol, is_defined)| {
                (is_defined, symbol.linkage != Linkage::Inline, symbol.linkage == Linkage::Weak)
            })
        };
        let mut by_name = FxHashMap::default();
        for (referent, symbol, is_defined) in all_referents(hir) {
            if symbol.linkage != Linkage::Internal || !is_defined {
                let best = by_name.entry(symbol.name.as_str()).or_insert(referent);
                if rank(referent) > rank(*best) {
                    *best = referent;
                }
            }
        }
        let mut listed_labels: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let globals = hir.variables.values().filter_map(|variable| variable.global.as_ref());
        for piece in globals.flat_map(|global| global.initializer.iter().flatten()) {
            if let PieceValue::Address(Referent::Label(function, label), _) = piece.value {
                listed_labels.entry(function).or_default().push(label);
            }
        }
        Symbols {
            by_name,
            aliases: hir.aliases.iter().map(|alias| (alias.symbol.name.as_str(), alias)).collect(),
            alias_addresses: FxHashMap::default(),
            declared: FxHashMap::default(),
            listed_labels,
        }
    }
}

impl<'a, 'ctx> Generator<'a, 'ctx> {
    /// Declares what other files can see. All else is declared when something refers to it.
    pub fn declare_roots(&mut self) {
        for (referent, symbol, is_defined) in all_referents(self.hir) {
            let is_kernel =
                matches!(referent, Referent::Function(id) if self.hir[id].kernel.is_some());
            let is_visible = !matches!(symbol.linkage, Linkage::Internal | Linkage::Inline);
            if is_defined && (is_visible || is_kernel || symbol.is_kept) {
                let address = self.referent(referent);
                self.kept.extend(symbol.is_kept.then_some(address));
            }
        }
        for alias in &self.hir.aliases {
            self.alias(alias);
        }
    }

    /// The declaration that stands for all those with this one's name.
    pub fn principal(&self, referent: Referent) -> Referent {
        match symbol_of(self.hir, referent) {
            Some((symbol, is_defined)) if symbol.linkage != Linkage::Internal || !is_defined => {
                self.symbols.by_name[symbol.name.as_str()]
            }
            _ => referent,
        }
    }

    pub fn is_defined(&self, referent: Referent) -> bool {
        symbol_of(self.hir, self.principal(referent))
            .is_some_and(|(symbol, is_defined)| is_defined && symbol.linkage != Linkage::Inline)
    }

    /// The address of a symbol, whose definition is then due.
    pub fn referent(&mut self, referent: Referent) -> PointerValue<'ctx> {
        if let Some((symbol, false)) = symbol_of(self.hir, referent)
            && let Some(alias) = self.symbols.aliases.get(symbol.name.as_str())
            && let Some(address) = self.alias(alias)
        {
            return address;
        }
        let principal = self.principal(referent);
        let global = match (referent, self.symbols.declared.get(&principal), principal) {
            (Referent::Label(function, label), ..) => return self.label_address(function, label),
            (_, Some(global), _) => *global,
            (_, None, Referent::Variable(variable)) => self.declare_global(variable),
            (_, None, Referent::Function(function) | Referent::Label(function, _)) => {
                self.declare_function(function)
            }
        };
        self.symbols.declared.insert(principal, global);
        global.as_pointer_value()
    }

    /// A function of the C library or of the compiler's support library.
    pub fn library_function(&mut self, name: &str, ty: FunctionType<'ctx>) -> PointerValue<'ctx> {
        if let Some(&declared) = self.symbols.by_name.get(name) {
            return self.referent(declared);
        }
        let function = self
            .module
            .get_function(name)
            .unwrap_or_else(|| self.module.add_function(name, ty, None));
        function.as_global_value().as_pointer_value()
    }

    /// Calls a library function whose arguments and result each fit a register.
    pub fn call_library(
        &mut self,
        prototype: hir::rt::Prototype,
        arguments: &[Value<'ctx>],
    ) -> Option<Value<'ctx>> {
        let ty = offload::function_type(self.module.get_context(), prototype);
        let function = self.library_function(prototype.name, ty);
        self.ir.call(ty, function, arguments).try_as_basic_value().basic()
    }

    /// `None` where the target is left out of this module, as a host function is of a device's.
    fn alias(&mut self, alias: &'a hir::Alias) -> Option<PointerValue<'ctx>> {
        let name = alias.symbol.name.as_str();
        if let Some(address) = self.symbols.alias_addresses.get(name) {
            return Some(*address);
        }
        if !self.is_defined(alias.referent) {
            return None;
        }
        let target = self.referent(self.principal(alias.referent));
        let ty = self.symbols.declared[&self.principal(alias.referent)].get_value_type();
        // SAFETY: the target is a live global of this module, with that type, and an alias is a
        // global value.
        let global = unsafe {
            let (module, target) = (self.module.as_mut_ptr(), target.as_value_ref());
            let no_name = c"".as_ptr();
            GlobalValue::new(llvm_sys::core::LLVMAddAlias2(
                module,
                ty.as_type_ref(),
                0,
                target,
                no_name,
            ))
        };
        global.set_name(name);
        self.link(global, &alias.symbol, true);
        self.symbols.alias_addresses.insert(name, global.as_pointer_value());
        Some(global.as_pointer_value())
    }

    /// The name for a symbol. LLVM numbers those that repeat, so an internal one must not take a
    /// name that an external one will need.
    pub fn llvm_name(&self, symbol: &Symbol, is_defined: bool) -> String {
        let is_internal = symbol.linkage == Linkage::Internal && is_defined;
        match symbol.name.as_str() {
            "" => "anonymous".to_owned(),
            name if is_internal && self.symbols.by_name.contains_key(name) => {
                format!("{name}.local")
            }
            name => name.to_owned(),
        }
    }

    pub fn link(&self, global: GlobalValue<'ctx>, symbol: &Symbol, is_defined: bool) {
        let linkage = match (symbol.linkage, is_defined) {
            (Linkage::Weak, false) => Llvm::ExternalWeak,
            (_, false) | (Linkage::External, _) => Llvm::External,
            (Linkage::Internal, _) => Llvm::Internal,
            (Linkage::Weak, _) => Llvm::WeakAny,
            (Linkage::Common, _) => Llvm::Common,
            (Linkage::Inline, _) => Llvm::AvailableExternally,
        };
        // Nothing can replace a program's own definitions. LLVM's C interface cannot say so, but a
        // symbol that was once internal stays `dso_local`.
        let is_in_program = self.options.target == Target::Host && !self.options.is_shared;
        if is_in_program && is_defined && symbol.linkage != Linkage::Inline {
            global.set_linkage(Llvm::Internal);
        }
        global.set_linkage(linkage);
        match symbol.visibility {
            _ if linkage == Llvm::Internal => {}
            Visibility::Default => {}
            Visibility::Hidden => global.set_visibility(GlobalVisibility::Hidden),
            Visibility::Protected => global.set_visibility(GlobalVisibility::Protected),
        }
    }

    pub fn list_kept(&mut self) {
        let kept: Vec<Value> = self.kept.iter().map(|&address| address.into()).collect();
        if let Some(list) = self.special_list("llvm.used", &kept) {
            list.set_section(Some("llvm.metadata"));
        }
    }

    /// Lists the functions that run before or after `main`.
    pub fn list_hooks(&mut self, name: &str, priority: fn(&hir::Function) -> Option<u16>) {
        let mut rows = Vec::new();
        for (id, function) in self.hir.functions.iter() {
            if let Some(priority) = priority(function).filter(|_| function.body.is_some()) {
                let row = [
                    self.ir.i32(priority.into()),
                    self.referent(Referent::Function(id)).into(),
                    self.ir.pointer_type().const_zero(),
                ];
                rows.push(self.ir.context.const_struct(&row, false).into());
            }
        }
        self.special_list(name, &rows);
    }

    /// Adds to one of the lists that LLVM knows by name.
    fn special_list(&self, name: &str, rows: &[Value<'ctx>]) -> Option<GlobalValue<'ctx>> {
        let ty = rows.first()?.get_type();
        let mut rows: Vec<_> = rows.iter().map(AsValueRef::as_value_ref).collect();
        // SAFETY: the rows are constants of one type. Nothing refers to a special list, whose
        // initialiser is an array with one operand for each row.
        let array = unsafe {
            if let Some(earlier) = self.module.get_global(name) {
                let array = llvm_sys::core::LLVMGetInitializer(earlier.as_value_ref());
                let count = llvm_sys::core::LLVMGetNumOperands(array) as u32;
                rows.extend((0..count).map(|row| llvm_sys::core::LLVMGetOperand(array, row)));
                earlier.delete();
            }
            ArrayValue::new_raw_const_array(ty.as_type_ref(), &rows)
        };
        let list = self.module.add_global(array.get_type(), None, name);
        list.set_initializer(&array);
        list.set_linkage(Llvm::Appending);
        Some(list)
    }
}
