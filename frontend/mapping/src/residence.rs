//! Which globals a device has of its own, and how it reaches those that are only linked.

use abi::registration::{LINK_SUFFIX, Requirements};
use hir::{
    Extent, Global, Image, Linkage, Module, Piece, PieceValue, Referent, Residence, Symbol, Type,
    VarId,
};

/// Where the variable lives. Under unified shared memory, devices use the host's own instance.
pub fn residence(module: &Module, variable: VarId) -> Residence {
    let is_shared = module.requirements.contains(Requirements::UNIFIED_SHARED_MEMORY);
    match module[variable].global.as_ref().map(|global| global.residence).unwrap_or_default() {
        Residence::Both if is_shared && !module[variable].is_constant => Residence::Link,
        stated => stated,
    }
}

/// Whether a kernel can use the device's own copy of a global that nothing declared for it: one
/// that the compiler made, or a constant that holds no address but those of literals.
pub fn is_reproducible(module: &Module, variable: VarId) -> bool {
    let Some(global) = &module[variable].global else { return false };
    let is_portable = |piece: &Piece| match piece.value {
        PieceValue::Bytes(_) => true,
        PieceValue::Address(Referent::Variable(referent), _) => {
            module[referent].is_constant && module[referent].name.is_empty()
        }
        PieceValue::Address(..) => false,
    };
    let is_fixed = module[variable].is_constant
        && global.symbol.linkage != Linkage::Weak
        && global.initializer.as_ref().is_some_and(|pieces| pieces.iter().all(is_portable));
    let is_table = || module.type_tables.iter().any(|table| table.variable == variable);
    is_fixed || is_table() || global.extent == Extent::Team || module[variable].name.is_empty()
}

/// The global through which device functions reach a `link` variable. On the host it holds the
/// variable's address, and on a device it is attached whenever the variable is mapped.
pub fn link_pointer(module: &mut Module, variable: VarId) -> VarId {
    let linked = module[variable].global.as_ref().map(|global| global.symbol.clone());
    let Symbol { name, linkage, .. } = linked.unwrap_or_default();
    let name = name + LINK_SUFFIX;
    let is_it = |global: &Global| {
        global.symbol.name == name
            && matches!(
                global.initializer.as_deref(),
                Some([Piece { value: PieceValue::Address(Referent::Variable(held), _), .. }])
                    if *held == variable
            )
    };
    let known = module.variables.iter().find(|(_, other)| other.global.as_ref().is_some_and(is_it));
    known.map(|(pointer, _)| pointer).unwrap_or_else(|| {
        // Every file that knows of a public variable defines the pointer.
        let linkage = if linkage == Linkage::Internal { linkage } else { Linkage::Weak };
        let initializer =
            Some(Image::of_pointers([Some(Referent::Variable(variable))]).into_pieces());
        let symbol = Symbol::new(name, linkage);
        module.global(Type::byte_pointer(), Global { symbol, initializer, ..Global::default() })
    })
}
