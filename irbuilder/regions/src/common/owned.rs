//! The recipes of values that are more than their bytes: descriptors whose data belongs to them,
//! and records with a lifecycle. A copy begins as the original's bytes, and is then *separated*.
//! Only `is_deep`, `assign` and `shadow` also take the records that are `pinned`.
//!
//! Data comes from `malloc`, as an allocatable's does, since the program may free or replace it.

use hir::*;

use super::bytes::copy_bytes;
use super::pinned::{self, Objects, is_pinned};

pub fn word(descriptor: &Place, word: DescriptorWord) -> Place {
    let ty = word.ty();
    let kind = PlaceKind::Described(Box::new(descriptor.clone()), word);
    Place { kind, ty, access: Access::empty() }
}

pub fn data(descriptor: &Place) -> Place {
    word(descriptor, DescriptorWord::Data)
}

fn has_data(descriptor: &Place) -> Expr {
    !data(descriptor).load().is_zero()
}

fn dimensions(place: &Place) -> std::ops::Range<u8> {
    0..if let Type::Descriptor(descriptor) = &place.ty { descriptor.rank } else { 0 }
}

fn element_type(place: &Place) -> &Type {
    match &place.ty {
        Type::Descriptor(descriptor) => &descriptor.element,
        other => other.innermost(),
    }
}

/// The dynamic type of a polymorphic descriptor's elements, if the frontend has said how to use that.
fn table(module: &Module, place: &Place) -> Option<Expr> {
    let is_polymorphic = matches!(&place.ty, Type::Descriptor(it) if it.is_polymorphic);
    (is_polymorphic && module.dynamic_lifecycle.copy.is_some())
        .then(|| word(place, DescriptorWord::Table).load())
}

pub fn lifecycle(module: &Module, place: &Place) -> Lifecycle {
    match element_type(place) {
        _ if table(module, place).is_some() => module.dynamic_lifecycle,
        Type::Record(record) => module[*record].lifecycle,
        _ => Lifecycle::default(),
    }
}

/// Text and polymorphic records have sizes that only the descriptor knows.
fn element_bytes(module: &Module, descriptor: &Place) -> Expr {
    match *element_type(descriptor) {
        Type::U8 | Type::Record(_) => word(descriptor, DescriptorWord::ElementBytes).load(),
        ref other => module.size(other),
    }
}

/// The first element of a descriptor's data or of a section of it, and the number of elements.
pub fn described_extent(descriptor: &Place, sections: &[Section]) -> (Place, Expr) {
    let (mut address, mut count) = (data(descriptor).load(), Expr::i64(1));
    for (given, dimension) in dimensions(descriptor).rev().enumerate() {
        let stride = word(descriptor, DescriptorWord::ByteStride(dimension)).load();
        count = count
            * match sections.get(given) {
                Some(section) => {
                    address = address.offset_bytes(section.lower.clone() * stride);
                    section.length.clone()
                }
                None => word(descriptor, DescriptorWord::Extent(dimension)).load(),
            };
    }
    (address.deref_as(element_type(descriptor).clone()), count)
}

/// Stops the program, on the host or on a device.
pub fn fail(module: &mut Module, reason: &str) -> Block {
    let message = module.string(format!("error: {reason}").as_bytes());
    let complaint = module.call_runtime(rt::puts, [message]);
    vec![complaint.eval(), module.call_runtime(rt::exit, [Expr::i32(1)]).eval()]
}

/// Whether moving the bytes of this place would not copy its value.
pub fn is_deep(module: &Module, place: &Place) -> bool {
    let Lifecycle { initialize, copy, destroy, .. } = lifecycle(module, place);
    match &place.ty {
        Type::Descriptor(descriptor) => {
            descriptor.owns_data || place.as_variable().is_some_and(|it| module[it].is_restrict)
        }
        other => initialize.or(copy).or(destroy).is_some() || is_pinned(module, other),
    }
}

/// Runs `visit` on the addresses of each element of some arrays that have the shape of the first.
fn each_element<const N: usize>(
    module: &mut Module,
    arrays: [&Place; N],
    visit: impl FnOnce(&mut Module, [Expr; N]) -> Block,
) -> Block {
    let (mut block, mut loops) = (Block::new(), Vec::new());
    let is_described = matches!(arrays[0].ty, Type::Descriptor(_));
    let mut addresses =
        arrays.map(|it| if is_described { data(it).load() } else { it.clone().address() });
    if matches!(arrays[0].ty, Type::Array(..)) {
        let (index, bytes) =
            (module.declare(&mut block, Type::I64), module.size(element_type(arrays[0])));
        addresses = addresses.map(|it| it.offset_bytes(module.load(index) * bytes.clone()));
        loops.push((index, module.size(&arrays[0].ty) / bytes.max(Expr::i64(1))));
    }
    for dimension in dimensions(arrays[0]) {
        let index = module.declare(&mut block, Type::I64);
        for (address, array) in addresses.iter_mut().zip(arrays) {
            let stride = word(array, DescriptorWord::ByteStride(dimension)).load();
            *address = address.clone().offset_bytes(module.load(index) * stride);
        }
        loops.push((index, word(arrays[0], DescriptorWord::Extent(dimension)).load()));
    }
    let nest = |body, (index, count)| vec![Stmt::count(index, Expr::i64(0), count, body)];
    match visit(module, addresses) {
        body if body.is_empty() => return body,
        body => block.extend(loops.into_iter().fold(body, nest)),
    }
    vec![Stmt::block(block)]
}

fn call(module: &Module, function: Option<FunctionId>, addresses: &[&Expr]) -> Block {
    let call = |function: FunctionId| {
        let types = module[function].signature.parameters.iter();
        let arguments = addresses.iter().zip(types).map(|(&it, ty)| it.clone().convert(ty.clone()));
        module.call(function, Vec::from_iter(arguments)).eval()
    };
    function.map(call).into_iter().collect()
}

/// Copies each element into raw storage.
fn copy_elements(module: &mut Module, to: &Place, from: &Place) -> Block {
    let (copy, bytes) = (lifecycle(module, to).copy, element_bytes(module, to));
    let table = table(module, to);
    each_element(module, [to, from], |module, [to, from]| {
        let mut block = vec![copy_bytes(to.clone(), from, bytes)];
        block.extend(call(module, copy, &[&to, table.as_ref().unwrap_or(&to)]));
        block
    })
}

fn apply(module: &mut Module, function: Option<FunctionId>, place: &Place) -> Block {
    let table = table(module, place);
    each_element(module, [place], |module, [it]| {
        call(module, function, &[&it, table.as_ref().unwrap_or(&it)])
    })
}

/// Gives a place that holds the bytes of another value all that it needs of its own. Unless it
/// `keeps_value`, it is as a new variable of that shape would be.
pub fn separate(module: &mut Module, place: &Place, keeps_value: bool) -> Block {
    let Lifecycle { initialize, copy, .. } = lifecycle(module, place);
    if !matches!(place.ty, Type::Descriptor(_)) {
        return apply(module, if keeps_value { copy } else { initialize }, place);
    }
    let mut block = Block::new();
    let original = module.define(&mut block, place.clone().load());
    let (original, mut bytes) = (module.place(original), element_bytes(module, place));
    for dimension in dimensions(place) {
        block.push(word(place, DescriptorWord::ByteStride(dimension)).assign(bytes.clone()));
        bytes = bytes * word(place, DescriptorWord::Extent(dimension)).load();
    }
    let memory = module.call_runtime(rt::malloc, [bytes.max(Expr::i64(1))]);
    let failure = fail(module, "there is no memory for a private copy of an array");
    block.extend([data(place).assign(memory), Stmt::when(!has_data(place), failure)]);
    block.extend(match keeps_value {
        true => copy_elements(module, place, &original),
        false => apply(module, initialize, place),
    });
    vec![Stmt::when(has_data(place), block)]
}

/// Makes a new variable with members allocated as the original's are, until the end of the block.
pub fn mimic_for_now(module: &mut Module, place: &Place, original: &Place) -> Block {
    // A type's table has no such function, so a polymorphic object keeps its value.
    if table(module, place).is_some() {
        return separate_for_now(module, place, true);
    }
    let mimic = lifecycle(module, place).mimic;
    let mut block = each_element(module, [place, original], |module, [to, from]| {
        call(module, mimic, &[&to, &from])
    });
    if matches!(place.ty, Type::Descriptor(_)) {
        block = [separate(module, place, false), vec![Stmt::when(has_data(place), block)]].concat();
    }
    block.push(StmtKind::Defer(destroy(module, place)).into());
    block
}

/// Finalises the elements, and frees what [`separate`] allocated.
pub fn destroy(module: &mut Module, place: &Place) -> Block {
    let mut block = apply(module, lifecycle(module, place).destroy, place);
    if !matches!(place.ty, Type::Descriptor(_)) {
        return block;
    }
    block.push(module.call_runtime(rt::free, [data(place).load()]).eval());
    vec![Stmt::when(has_data(place), block)]
}

/// As [`separate`], until the end of the block.
pub fn separate_for_now(module: &mut Module, place: &Place, keeps_value: bool) -> Block {
    let mut block = separate(module, place, keeps_value);
    block.extend(pinned::deferred(destroy(module, place)));
    block
}

/// Intrinsic assignment. An array that has the right shape keeps its storage.
pub fn assign(module: &mut Module, to: &Place, from: &Place) -> Block {
    if is_pinned(module, &to.ty) {
        return vec![Objects::at(module, to).assign(module, from.clone().address())];
    }
    let overwrite = lifecycle(module, to).assign.map(|function| {
        each_element(module, [to, from], |module, [to, from]| {
            call(module, Some(function), &[&to, &from])
        })
    });
    let mut replaced = destroy(module, to);
    replaced.push(copy_bytes(to.clone().address(), from.clone().address(), module.size(&to.ty)));
    replaced.extend(separate(module, to, true));
    if !matches!(to.ty, Type::Descriptor(_)) {
        return overwrite.unwrap_or(replaced);
    }
    let sizes = dimensions(to).map(DescriptorWord::Extent).chain([DescriptorWord::ElementBytes]);
    let sizes = sizes.chain(table(module, to).map(|_| DescriptorWord::Table));
    let is_equal = |size| word(to, size).load().equals(word(from, size).load());
    let is_alike = sizes.map(is_equal).fold(has_data(to).and(has_data(from)), Expr::and);
    let overwritten = overwrite.unwrap_or_else(|| {
        [apply(module, lifecycle(module, to).destroy, to), copy_elements(module, to, from)].concat()
    });
    vec![Stmt::branch(is_alike, overwritten, replaced)]
}

/// Makes a descriptor stand for only a section of its data, whose indices stay what they were.
pub fn narrow(module: &mut Module, descriptor: &Place, sections: &[Section]) -> Block {
    let (mut block, mut stores) = (Block::new(), Block::new());
    let mut set = |place: Place, value| stores.push(place.assign(module.keep(&mut block, value)));
    for (section, dimension) in sections.iter().zip(dimensions(descriptor).rev()) {
        let lower = word(descriptor, DescriptorWord::Lower(dimension));
        set(lower.clone(), lower.load() + section.lower.clone());
        set(word(descriptor, DescriptorWord::Extent(dimension)), section.length.clone());
    }
    set(
        data(descriptor),
        described_extent(descriptor, sections).0.address().convert(Type::byte_pointer()),
    );
    block.extend(stores);
    block
}

/// Declares a copy of a variable, with data of its own, until the end of the block.
pub fn shadow(module: &mut Module, variable: VarId, keeps_value: bool) -> Block {
    let (place, mut block) = (module.place(variable), Block::new());
    let is_read = keeps_value || matches!(place.ty, Type::Descriptor(_));
    let original = is_read.then(|| module.keep(&mut block, place.clone().address()));
    block.push(Stmt::declare(variable));
    if is_pinned(module, &place.ty) {
        block.extend(pinned::make_for_now(module, &place, original));
        return block;
    }
    block
        .extend(original.map(|it| copy_bytes(place.clone().address(), it, module.size(&place.ty))));
    block.extend(separate_for_now(module, &place, keeps_value));
    block
}
