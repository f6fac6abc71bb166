//! A variable that the initialiser of a device's variable names is on the device too.

use hir::{Module, Residence};
use rustc_hash::FxHashMap;

use crate::code::{Code, c};
use crate::tree::{DeclId, DeclKind, Kind};
use crate::unit::{Result, Unit};

/// For the symbol of a variable, those of the variables that its initialiser names.
pub type Mentions = FxHashMap<String, Vec<String>>;

/// Declares what the initialisers of the variables so far declared name, and so on from those.
pub fn declare_mentioned(unit: &mut Unit) -> Result<Mentions> {
    let (mut mentions, mut uses, mut next) = (Mentions::default(), Code::default(), 0);
    let places = ["omp declare target", "omp begin declare target", "acc declare"];
    if !unit.marks.iter().any(|mark| places.iter().any(|words| mark.begins_with(words))) {
        return Ok(mentions);
    }
    while let Some(&id) = unit.wanted.get_index(next) {
        next += 1;
        let decl = unit.clang.decl(id);
        // A table of numbers may be long, and names nothing that matters.
        let is_numbers = unit.clang.ty(unit.clang.innermost(decl.ty)).is_number();
        if decl.kind != DeclKind::Variable || is_numbers && !decl.is_set_by_code {
            continue;
        }
        let initializer = unit.clang.body(id)?;
        let names = initializer.root.all().filter(|node| node.kind == Kind::Name);
        for named in Vec::from_iter(names.filter_map(|node| node.decl)) {
            if let (Some(holder), Some(symbol)) = (&decl.symbol, symbol_to_place(unit, named)) {
                uses.push(c!("( void ) & $ ;", unit.global(named)?));
                mentions.entry(holder.clone()).or_default().push(symbol);
            }
        }
    }
    // C makes a variable only for a declaration that is used. No code calls this, so it is dropped.
    if !uses.is_empty() {
        let symbol = unit.fresh_symbol("initializers", "region");
        let name = unit.fresh(&symbol);
        unit.definitions.push(c!("void $ ( void ) { $ }", name, uses));
    }
    Ok(mentions)
}

/// Every device has the constants anyway.
fn symbol_to_place(unit: &Unit, id: DeclId) -> Option<String> {
    let decl = unit.clang.decl(id);
    let is_constant = unit.clang.ty(decl.ty).is_const && !decl.is_set_by_code;
    let needs_place = decl.kind == DeclKind::Variable && !decl.is_local && !decl.is_thread_local;
    decl.symbol.clone().filter(|_| needs_place && !is_constant)
}

pub fn place_mentioned(mentions: &Mentions, module: &mut Module) {
    let globals = module.variables.values_mut().filter_map(|variable| variable.global.as_mut());
    let mut globals = FxHashMap::from_iter(globals.map(|it| (it.symbol.name.clone(), it)));
    let is_resident = |name: &&String| {
        let residence = globals.get(*name).map(|global| global.residence);
        matches!(residence, Some(Residence::Both | Residence::DeviceOnly))
    };
    let mut pending = Vec::from_iter(mentions.keys().filter(is_resident));
    while let Some(holder) = pending.pop() {
        for name in mentions.get(holder).into_iter().flatten() {
            if let Some(global) = globals.get_mut(name)
                && global.residence == Residence::Unstated
            {
                global.residence = Residence::Both;
                pending.push(name);
            }
        }
    }
}
