//! `read`, `write` and `print`: the unit, the format, and the items.

use hir::visit::with_stack;
use hir::{Expr, Intrinsic, rt};

use super::cookie::{Direction, EDITING_MODES, INPUT_UNIT, OUTPUT_UNIT, Statement};
use super::{cookie, defined, namelist, sections};
use crate::lower::context::{Lowering, Value};
use crate::lower::{array, expr, layout, loops, records, runtime};
use crate::tree;
use crate::tree::{Io, Specifier, Type};

enum Format {
    Unformatted,
    List,
    /// The address of the group's description.
    Namelist(Expr),
    /// An address and a length.
    Text([Expr; 2]),
}

pub fn transfer_statement(cx: &mut Lowering, io: &Io) -> Statement {
    let is_input = io.verb == "read";
    let direction = Direction { is_input, is_formatted: io.has("fmt"), defined: &io.defined };
    let format = format_used(cx, io, direction);
    let (statement, unit) = begin_transfer(cx, io, &format, is_input);
    if matches!(format, Format::Namelist(_)) && !is_input && !io.has("delim") {
        namelist::quote_text(cx, &statement, unit);
    }
    cookie::set_modes(cx, &statement, io, &[("advance", rt::_FortranAioSetAdvance)]);
    cookie::set_modes(cx, &statement, io, &EDITING_MODES);
    cookie::set_number(cx, &statement, io.value("pos"), rt::_FortranAioSetPos);
    cookie::set_number(cx, &statement, io.value("rec"), rt::_FortranAioSetRec);
    if let Format::Namelist(group) = &format {
        let function =
            if is_input { *rt::_FortranAioInputNamelist } else { *rt::_FortranAioOutputNamelist };
        cookie::io_step(cx, &statement, function, [group.clone()]);
    }
    transfer_items(cx, &statement, &io.items, direction);
    let counts = [("size", rt::_FortranAioGetSize), ("id", rt::_FortranAioGetAsynchronousId)];
    for (name, function) in counts {
        if let Some(variable) = io.value(name) {
            let count = cookie::io_call(cx, &statement, *function, []);
            cookie::store_integer(cx, variable, count);
        }
    }
    statement
}

/// Also returns the number of an external unit.
fn begin_transfer(
    cx: &mut Lowering,
    io: &Io,
    format: &Format,
    is_input: bool,
) -> (Statement, Option<Expr>) {
    let either = |input: rt::Prototype, output| if is_input { input } else { output };
    let usual =
        Value::of(Type::Integer(4), Expr::i32(if is_input { INPUT_UNIT } else { OUTPUT_UNIT }));
    let value = io.value("unit").map_or(usual, |unit| expr::evaluate(cx, unit));
    let text = match format {
        Format::Text(text) => [&text[..], &[Expr::null()]].concat(),
        _ => Vec::new(),
    };
    let no_scratch = vec![Expr::null(), Expr::i64(0)];
    let mut external = None;
    let (function, arguments) = if !value.ty.is_text() {
        let number = cookie::unit_number(cx, value);
        external = Some(number.clone());
        let function = match format {
            Format::Unformatted => either(
                *rt::_FortranAioBeginUnformattedInput,
                *rt::_FortranAioBeginUnformattedOutput,
            ),
            Format::Text(_) => either(
                *rt::_FortranAioBeginExternalFormattedInput,
                *rt::_FortranAioBeginExternalFormattedOutput,
            ),
            _ => either(
                *rt::_FortranAioBeginExternalListInput,
                *rt::_FortranAioBeginExternalListOutput,
            ),
        };
        (function, [text, vec![number]].concat())
    } else if value.rank() == 0 && value.ty == Type::Character {
        let function = if text.is_empty() {
            either(*rt::_FortranAioBeginInternalListInput, *rt::_FortranAioBeginInternalListOutput)
        } else {
            either(
                *rt::_FortranAioBeginInternalFormattedInput,
                *rt::_FortranAioBeginInternalFormattedOutput,
            )
        };
        (function, [cookie::text_operands(cx, value).into(), text, no_scratch].concat())
    } else {
        let function = if text.is_empty() {
            either(
                *rt::_FortranAioBeginInternalArrayListInput,
                *rt::_FortranAioBeginInternalArrayListOutput,
            )
        } else {
            either(
                *rt::_FortranAioBeginInternalArrayFormattedInput,
                *rt::_FortranAioBeginInternalArrayFormattedOutput,
            )
        };
        (function, [vec![runtime::runtime_descriptor(cx, &value)], text, no_scratch].concat())
    };
    (cookie::begin_io(cx, function, arguments, io), external)
}

fn transfer_value(cx: &mut Lowering, statement: &Statement, value: Value, direction: Direction) {
    let is_record = matches!(value.ty, Type::Derived(_));

    if is_record && value.rank() == 0 {
        return transfer_record(cx, statement, &value, direction);
    }
    let is_printed = direction.is_formatted && !direction.is_input;
    // A vector subscript picks elements that no descriptor can describe.
    let is_scattered = value.as_object().is_none() && value.as_constant().is_none();
    if value.rank() > 0 && (is_record || is_scattered) {
        return cx.each(&value.shape, |cx, indices| {
            let element = array::element(cx, &value, indices);
            transfer_value(cx, statement, element, direction)
        });
    }
    let number = value.scalar();
    let parts = |part| {
        [Intrinsic::RealPart, Intrinsic::ImaginaryPart]
            .map(|it| Expr::intrinsic(it, [number.clone()], hir::Type::Float(part)))
    };
    let (function, arguments) = match value.ty {
        _ if direction.is_input => {
            (*rt::_FortranAioInputDescriptor, vec![runtime::runtime_descriptor(cx, &value)])
        }
        _ if !is_printed || value.rank() > 0 => {
            (*rt::_FortranAioOutputDescriptor, vec![runtime::runtime_descriptor(cx, &value)])
        }
        Type::Integer(4) => (*rt::_FortranAioOutputInteger32, vec![number]),
        Type::Integer(8) => (*rt::_FortranAioOutputInteger64, vec![number]),
        Type::Real(4) => (*rt::_FortranAioOutputReal32, vec![number]),
        Type::Real(8) => (*rt::_FortranAioOutputReal64, vec![number]),
        Type::Complex(4) => (*rt::_FortranAioOutputComplex32, parts(hir::Float::Single).into()),
        Type::Complex(8) => (*rt::_FortranAioOutputComplex64, parts(hir::Float::Double).into()),
        Type::Logical(_) => (*rt::_FortranAioOutputLogical, vec![value.truth()]),
        Type::Character => (*rt::_FortranAioOutputAscii, cookie::text_operands(cx, value).into()),
        _ => (*rt::_FortranAioOutputDescriptor, vec![runtime::runtime_descriptor(cx, &value)]),
    };
    cookie::io_step(cx, statement, function, arguments);
}

fn transfer_record(cx: &mut Lowering, statement: &Statement, record: &Value, direction: Direction) {
    if let Some(function) = defined::defined_transfer(cx, record, direction) {
        let operands = defined::defined_operands(cx, record, function, direction);
        let function = if direction.is_input {
            *rt::_FortranAioInputDerivedType
        } else {
            *rt::_FortranAioOutputDerivedType
        };
        cookie::io_step(cx, statement, function, operands);
        return;
    }
    records::components(cx, record).into_iter().for_each(|(_, component)| {
        with_stack(|| transfer_value(cx, statement, component, direction))
    })
}

fn format_used(cx: &mut Lowering, io: &Io, direction: Direction) -> Format {
    match io.get("fmt") {
        None => Format::Unformatted,
        Some(Specifier::Namelist(name, members)) => {
            Format::Namelist(namelist::namelist_group(cx, name, members, direction))
        }
        // Hollerith text that begins in an element goes on in those after it.
        Some(Specifier::Value(first))
            if let tree::ExprKind::Subscripted(whole, _) = &*first.kind
                && first.rank() == 0
                && !first.ty.is_text()
                && let Some(count) = whole.size() =>
        {
            let [first, whole] = [first, whole].map(|it| expr::evaluate(cx, it));
            let [start, origin] = [&first, &whole].map(|it| array::address(cx, it));
            let skipped = start.clone().convert(hir::Type::I64) - origin.convert(hir::Type::I64);
            Format::Text([start, layout::element_bytes(cx, &whole) * count - skipped])
        }
        Some(Specifier::Value(text)) => {
            let text = expr::evaluate(cx, text);
            let text = array::contiguous(cx, text, false);
            Format::Text([
                array::address(cx, &text),
                text.size() * layout::element_bytes(cx, &text),
            ])
        }
        Some(_) => Format::List,
    }
}

pub fn transfer_items(
    cx: &mut Lowering,
    statement: &Statement,
    items: &[tree::Item],
    direction: Direction,
) {
    for item in items {
        cookie::while_well(cx, statement, |cx| match item {
            tree::Item::Loop(control, inner)
                if let Some(walk) =
                    sections::as_section(cx.program(), control, inner, direction.is_input) =>
            {
                let runs = cx.define(Expr::bool(false));
                run_empty(cx, &walk.controls, runs.clone().assign(Expr::bool(true)));
                cx.when(runs.load(), |cx| {
                    let section = expr::evaluate(cx, &walk.section);
                    transfer_value(cx, statement, section, direction)
                })
            }
            tree::Item::Loop(control, inner) => {
                loops::do_loop(cx, control, |cx| transfer_items(cx, statement, inner, direction))
            }
            tree::Item::Value(value) => {
                let value = expr::evaluate(cx, value);
                transfer_value(cx, statement, value, direction)
            }
        })
    }
}

/// Leaves the loops' variables as the transfer would have. The optimiser removes the loops.
fn run_empty(cx: &mut Lowering, controls: &[&tree::Control], body: hir::Stmt) {
    match controls.split_last() {
        Some((outer, inner)) => loops::do_loop(cx, outer, |cx| run_empty(cx, inner, body)),
        None => cx.emit(body),
    }
}
