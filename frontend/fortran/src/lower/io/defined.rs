//! Input and output by a derived type's own procedure.
//!
//! The runtime takes a table that pairs types with procedures. Each item gets an entry of its own,
//! with a small function that passes the runtime's arguments on to the program's procedure.

use hir::visit::with_stack;
use hir::{Descriptor, Expr, FunctionId};
use source::Span;

use super::cookie::Direction;
use crate::lower::context::{Lowering, Value};
use crate::lower::runtime::{HAS_TYPE_TABLE, header};
use crate::lower::{array, call, layout, records, runtime};
use crate::tree::{Name, Type};

/// The function that the runtime calls for items like this, if the program defines their transfer.
/// It takes the address of a record, or of the descriptor of a polymorphic one.
pub fn defined_transfer(
    cx: &mut Lowering,
    item: &Value,
    direction: Direction,
) -> Option<FunctionId> {
    let (_, callee) = direction.defined.iter().find(|it| Type::Derived(it.0) == item.ty)?;
    let [record, unit, mode, widths, status, message] =
        [(); 6].map(|()| cx.module.temporary(hir::Type::byte_pointer()));
    let [mode_length, message_length] = [(); 2].map(|()| cx.module.temporary(hir::Type::I64));
    let integer = Type::Integer(cx.front.kinds().integer);
    let scalar = |address, ty, length: Option<_>| {
        let length = length.map(|length| cx.module.load(length));
        layout::packed_at(cx, cx.module.load(address), ty, length, Vec::new())
    };
    let mut values = vec![
        match item.dynamic() {
            Some(_) => layout::described_at(cx, cx.module.load(record), item.ty, 0, true),
            None => scalar(record, item.ty, None),
        },
        scalar(unit, integer, None),
        scalar(mode, Type::Character, Some(mode_length)),
        layout::described_at(cx, cx.module.load(widths), integer, 1, false),
        scalar(status, integer, None),
        scalar(message, Type::Character, Some(message_length)),
    ];
    let mut parameters =
        vec![record, unit, mode, widths, status, message, mode_length, message_length];
    if !direction.is_formatted {
        values.drain(2..4);
        parameters.retain(|parameter| ![mode, widths, mode_length].contains(parameter));
    }
    let values = values.into_iter().map(|it| it.with(|object| object.is_variable = true)).collect();
    let body = cx.block(|cx| call::call_chosen(cx, callee, values));
    let symbol = hir::Symbol::new("fortran.transfer", hir::Linkage::Internal);
    Some(cx.module.define_function(symbol, parameters, hir::Type::Void, body, Span::NONE))
}

/// The runtime's table of these types' tables, each with its function.
pub fn transfer_table(
    cx: &mut Lowering,
    entries: Vec<(Expr, FunctionId)>,
    direction: Direction,
) -> Expr {
    // The second half of an entry's last word says whether default integers have eight bytes.
    let last = Expr::i64(
        i64::from(!direction.is_formatted)
            | i64::from(!direction.is_input) << 1
            | i64::from(cx.front.options.default_integer_8) << 33,
    );
    let count = Expr::i64(entries.len() as i64);
    let words = entries
        .into_iter()
        .flat_map(|(table, function)| [table, cx.module.function_pointer(function), last.clone()]);
    let list = runtime::words(cx, words.collect());
    runtime::words(cx, vec![count, list, Expr::i64(0)])
}

/// What the runtime is to take for an item. For a polymorphic scalar, that is its descriptor.
pub fn as_passed(cx: &mut Lowering, item: &Value) -> Value {
    if item.dynamic().is_none() {
        return item.clone();
    }
    let descriptor = cx.declare(layout::descriptor_type(cx, item.ty, None, 0, false, true));
    array::describe_with_type(cx, &descriptor, item);
    layout::packed_at(cx, descriptor.address(), item.ty, None, Vec::new())
}

/// The descriptor and the table with which the runtime transfers a scalar by `function`.
pub fn defined_operands(
    cx: &mut Lowering,
    item: &Value,
    function: FunctionId,
    direction: Direction,
) -> [Expr; 2] {
    // A format with no `dt` takes the components one by one, if they allow that.
    let is_plain = item.dynamic().is_none() && is_transferable(cx, item.ty);
    let record = as_passed(cx, item);
    let components = if is_plain { records::components(cx, &record) } else { Vec::new() };
    let table = record_table(cx, &record, &components, None);
    [
        typed_descriptor(cx, &record, table.clone()),
        transfer_table(cx, vec![(table, function)], direction),
    ]
}

/// Whether all of a type's components, at any depth, lie inside it.
fn is_transferable(cx: &Lowering, ty: Type) -> bool {
    fn is_plain(module: &hir::Module, ty: &hir::Type) -> bool {
        match ty.innermost() {
            hir::Type::Record(record) => {
                module[*record].fields.iter().all(|field| is_plain(module, &field.ty))
            }
            other => !matches!(other, hir::Type::Descriptor(_) | hir::Type::Pointer(_)),
        }
    }
    is_plain(&cx.module, &layout::lowered(cx, ty, None))
}

/// Positions, in words, in the table of a type.
mod table {
    pub const WORDS: usize = 55;
    pub const NAME: usize = 8;
    pub const BYTES: usize = 11;
    pub const COMPONENTS: usize = 29;
    /// The other lists, which stay empty.
    pub const LISTS: [usize; 5] = [0, 17, 23, 37, 45];
}

/// Positions, in words, in the entry of a component.
mod entry {
    pub const WORDS: usize = 32;
    pub const NAME: usize = 0;
    pub const CLASS: usize = 3;
    pub const OFFSET: usize = 4;
    pub const LENGTH: usize = 5;
    pub const TYPE: usize = 7;
    pub const BOUNDS: usize = 20;
}

/// Marks a component that lies inside its record.
const IS_DATA: i64 = 1;

/// Comes before a length or a bound that is a plain number.
const IS_EXPLICIT: i64 = 2;

/// The runtime's number for a class of types.
fn category(ty: Type) -> i64 {
    match ty {
        Type::Integer(_) => 0,
        Type::Real(_) => 2,
        Type::Complex(_) => 3,
        Type::Character | Type::WideCharacter => 4,
        Type::Logical(_) => 5,
        _ => 6,
    }
}

/// The types in a namelist that the program's own procedures transfer.
pub struct Defined<'t> {
    pub direction: Direction<'t>,
    pub entries: Vec<(Expr, hir::FunctionId)>,
}

pub fn count(number: usize) -> Expr {
    Expr::i64(number as i64)
}

/// The words of a descriptor of elements that lie side by side.
fn packed(address: Expr, ty: Type, bytes: usize, shape: &[usize]) -> Vec<Expr> {
    let mut words = vec![address, count(bytes), Expr::int(header(ty, shape.len()), hir::Type::U64)];
    let mut stride = bytes;
    for &extent in shape {
        words.extend([1, extent, stride].map(count));
        stride *= extent;
    }
    words
}

fn place(words: &mut [Expr], position: usize, part: Vec<Expr>) {
    words[position..position + part.len()].clone_from_slice(&part);
}

/// The runtime's descriptor of records, with the table of their type.
pub fn typed_descriptor(cx: &mut Lowering, value: &Value, table: Expr) -> Expr {
    let descriptor = runtime::runtime_descriptor(cx, value);
    let length =
        (Descriptor::HEADER_BYTES + Descriptor::DIMENSION_BYTES * value.rank() as u64) as i64 / 8;
    let first = descriptor.convert(hir::Type::I64.pointer());
    let mut words: Vec<_> =
        (0..length).map(|at| first.clone().offset(Expr::i64(at)).deref().load()).collect();
    words[2] = Expr::int(header(value.ty, value.rank()) | HAS_TYPE_TABLE, hir::Type::U64);
    words.extend([table, Expr::i64(0)]);
    runtime::words(cx, words)
}

fn name_words(cx: &mut Lowering, name: &str) -> Vec<Expr> {
    packed(cx.module.string(name.as_bytes()), Type::Character, name.len(), &[])
}

/// `None` for a value that is no record.
pub fn type_table(
    cx: &mut Lowering,
    value: &Value,
    mut defined: Option<&mut Defined>,
) -> Option<Expr> {
    value.ty.derived()?;
    let record = array::element(cx, value, &vec![Expr::i64(0); value.rank()]);
    if let Some(defined) = &mut defined
        && let Some(function) = defined_transfer(cx, &record, defined.direction)
    {
        let table = record_table(cx, &record, &[], None);
        defined.entries.push((table.clone(), function));
        return Some(table);
    }
    let components = records::components(cx, &record);
    Some(record_table(cx, &record, &components, defined))
}

pub fn record_table(
    cx: &mut Lowering,
    value: &Value,
    components: &[(Name, Value)],
    mut defined: Option<&mut Defined>,
) -> Expr {
    let Type::Derived(derived) = value.ty else { return Expr::null() };
    let (start, mut entries) = (array::address(cx, value), Vec::new());
    for (name, component) in components {
        let table = with_stack(|| type_table(cx, component, defined.as_deref_mut()));
        entries.extend(component_entry(cx, name, component, &start, table));
    }
    let mut words = vec![Expr::i64(0); table::WORDS];
    for list in table::LISTS {
        place(&mut words, list, packed(Expr::null(), value.ty, 0, &[0]));
    }
    let name = cx.program()[derived].name.name.clone();
    place(&mut words, table::NAME, name_words(cx, &name));
    words[table::BYTES] = cx.module.size(&layout::lowered(cx, value.ty, None));
    place(
        &mut words,
        table::COMPONENTS,
        packed(runtime::words(cx, entries), value.ty, 8 * entry::WORDS, &[components.len()]),
    );
    runtime::words(cx, words)
}

fn component_entry(
    cx: &mut Lowering,
    name: &str,
    component: &Value,
    record: &Expr,
    table: Option<Expr>,
) -> Vec<Expr> {
    let (ty, rank) = (component.ty, component.rank());
    let mut words = vec![Expr::i64(0); entry::WORDS];
    place(&mut words, entry::NAME, name_words(cx, name));
    words[entry::CLASS] = Expr::i64(
        IS_DATA | category(ty) << 8 | i64::from(ty.kind().unwrap_or(0)) << 16 | (rank as i64) << 24,
    );
    words[entry::OFFSET] = array::address(cx, component).convert(hir::Type::I64)
        - record.clone().convert(hir::Type::I64);
    place(&mut words, entry::LENGTH, vec![Expr::i64(IS_EXPLICIT), component.characters()]);
    if let Some(table) = table {
        place(&mut words, entry::TYPE, packed(table, ty, 8 * table::WORDS, &[]));
    }
    if rank > 0 {
        let bounds = (0..rank)
            .flat_map(|dimension| [component.lower(dimension), component.upper(dimension)]);
        let bounds =
            runtime::words(cx, bounds.flat_map(|bound| [Expr::i64(IS_EXPLICIT), bound]).collect());
        place(&mut words, entry::BOUNDS, packed(bounds, ty, 16, &[2, rank]));
    }
    words
}
