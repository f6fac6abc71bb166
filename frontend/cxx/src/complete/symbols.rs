//! Tells the `hir` what Clang's finished module holds: which regions are ever called, what each
//! function does, and which globals are defined.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use hir::*;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use source::{Sources, Span};

use crate::tree;
use crate::unit::Unit;

pub type Symbols = FxHashMap<String, tree::Symbol>;

/// A region whose function Clang has not emitted would still bring its kernels along.
pub fn drop_unused_regions(symbols: &Symbols, module: &mut Module) {
    for function in module.functions.values_mut() {
        if function.symbol.linkage == Linkage::External
            && !symbols.contains_key(&function.symbol.name)
        {
            (function.body, function.parameters) = (None, Vec::new());
        }
    }
}

/// Gives each function that Clang defines a summary. Its callees are those that the module knows,
/// and those that no one here defines.
pub fn summarize(symbols: &Symbols, module: &mut Module) {
    let mut known =
        FxHashMap::from_iter(module.functions.iter().map(|(id, it)| (it.symbol.name.clone(), id)));
    let is_clangs = |name: &String| symbols.get(name).is_some_and(|it| it.is_defined);
    let own =
        module.functions.iter().filter(|(_, it)| it.body.is_none() && is_clangs(&it.symbol.name));
    for id in Vec::from_iter(own.map(|(id, _)| id)) {
        let name = module[id].symbol.name.clone();
        let (mut summary, mut seen, mut pending) =
            (Summary::default(), FxHashSet::default(), vec![&name]);
        while let Some(symbol) = pending.pop().and_then(|name| symbols.get(name)) {
            summary.calls_pointers |= symbol.calls_pointers;
            summary.is_atomic |= symbol.is_atomic;
            for callee in symbol.callees.iter().filter(|&callee| seen.insert(callee)) {
                match known.get(callee) {
                    Some(&function) => summary.callees.push(function),
                    None if is_clangs(callee) => pending.push(callee),
                    None => {
                        let function = declare(
                            module,
                            callee,
                            symbols.get(callee).is_some_and(|it| it.is_library),
                        );
                        known.insert(callee.clone(), function);
                        summary.callees.push(function);
                    }
                }
            }
        }
        // A cut that calls one of OpenACC's routines stands for that call.
        let levels = summary.callees.iter().map(|&callee| module[callee].attributes);
        let levels = levels.fold(Attributes::empty(), Attributes::union);
        let function = &mut module[id];
        function.attributes |= levels & (Attributes::GANG_ROUTINE | Attributes::THREAD_ROUTINE);
        function.attributes -= Attributes::LIBRARY;
        function.summary = Some(summary);
    }
}

/// Only its name and its origin are known. No code calls it by this declaration.
fn declare(module: &mut Module, name: &str, is_library: bool) -> FunctionId {
    let signature =
        Arc::new(Signature { parameters: Vec::new(), result: Type::Void, is_variadic: false });
    let mut function =
        Function::declaration(Symbol::new(name, Linkage::External), signature, Span::NONE);
    function.attributes.set(Attributes::LIBRARY, is_library);
    module.functions.alloc(function)
}

/// Makes a stand-in of each global that Clang defines, so that the passes treat it as C's own. One
/// that is private to the file gets a name by which a device can export it. Returns those renamings.
pub fn stand_in(unit: &Unit, symbols: &Symbols, module: &mut Module) -> Vec<(String, String)> {
    let (suffix, mut renamings) = (file_suffix(&module.name, unit.clang.sources), Vec::new());
    let decls = unit.wanted.iter().map(|&id| unit.clang.decl(id));
    let decls = FxHashMap::from_iter(decls.filter_map(|decl| Some((decl.symbol.clone()?, decl))));
    let has_unified_memory = unit.has_unified_memory();
    let holds_pointer =
        |module: &Module, variable: VarId| holds_pointer(module, &module[variable].ty);
    for id in Vec::from_iter(module.variables.iter().map(|(id, _)| id)) {
        let Some(global) = module[id].global.clone().filter(|it| it.initializer.is_none()) else {
            continue;
        };
        let name = &global.symbol.name;
        let (Some(symbol), Some(decl)) =
            (symbols.get(name).filter(|it| it.is_defined), decls.get(name))
        else {
            continue;
        };
        // A constant that code sets is none to the optimiser, and a device cannot make it again.
        module[id].is_constant &= !decl.is_set_by_code;
        let is_stated = global.residence != Residence::Unstated;
        if module[id].is_constant && !is_stated && holds_pointer(module, id) {
            continue;
        }
        let mut own = Symbol {
            linkage: if symbol.is_shared { Linkage::Weak } else { Linkage::External },
            ..global.symbol.clone()
        };
        let is_unified = has_unified_memory && !module[id].is_constant && !decl.is_local;
        if symbol.is_local && (is_stated || is_unified) {
            own.name =
                format!("{}_{suffix}", name.replace(|it: char| !it.is_ascii_alphanumeric(), "_"));
            renamings.push((name.clone(), own.name.clone()));
        }
        let initializer = Some(Vec::new());
        module[id].global = Some(Global {
            symbol: own,
            initializer,
            is_stand_in: true,
            is_local: decl.is_local,
            ..global
        });
    }
    renamings
}

fn holds_pointer(module: &Module, ty: &Type) -> bool {
    match ty.innermost() {
        Type::Record(record) => {
            module[*record].fields.iter().any(|it| holds_pointer(module, &it.ty))
        }
        other => other.is_pointer(),
    }
}

fn file_suffix(name: &str, sources: &Sources) -> String {
    let mut hasher = FxHasher::default();
    name.hash(&mut hasher);
    sources
        .files()
        .iter()
        .filter(|file| !file.is_system)
        .for_each(|file| file.text.hash(&mut hasher));
    format!("{:016x}", hasher.finish())
}
