//! `print *` inside a compute construct. Devices have no Fortran runtime, so it becomes `printf`:
//! one call for all the scalars in a row, which keeps the lines of different threads apart.

use hir::{Expr, Intrinsic, rt};

use super::cookie::OUTPUT_UNIT;
use crate::lower::context::{Lowering, Value};
use crate::lower::{array, expr, loops, records, runtime};
use crate::tree;
use crate::tree::{Io, Specifier, Type};

pub fn print_on_device(cx: &mut Lowering, io: &Io) {
    let is_standard = |(name, specifier): &(&str, Specifier)| match specifier {
        Specifier::Value(unit) => *name == "unit" && unit.as_int() == Some(OUTPUT_UNIT.into()),
        other => matches!(other, Specifier::Star),
    };
    if io.verb != "write"
        || io.specifiers.len() != 2
        || !io.specifiers.iter().all(is_standard)
        || !io.defined.is_empty()
    {
        cx.unsupported(cx.span, "input or output in a compute construct, other than `print *`,");
        return;
    }
    let mut line = Line::default();
    add_items(cx, &mut line, &io.items);
    line.format.push('\n');
    print(cx, &mut line);
}

fn add_items(cx: &mut Lowering, line: &mut Line, items: &[tree::Item]) {
    for item in items {
        match item {
            tree::Item::Value(value) => {
                let value = expr::evaluate(cx, value);
                add_value(cx, line, value)
            }
            tree::Item::Loop(control, inner) => {
                print(cx, line);
                loops::do_loop(cx, control, |cx| {
                    print_apart(cx, |cx, line| add_items(cx, line, inner))
                })
            }
        }
    }
}

/// What has yet to be printed.
#[derive(Default)]
struct Line {
    format: String,
    arguments: Vec<Expr>,
}

/// Keeps what a construct prints in its place: the host's lines wait in the Fortran runtime's
/// buffer, and a device's in the C library's.
pub fn order_output(cx: &mut Lowering, construct: &mut hir::Block) {
    let [file, line] = runtime::source_position(cx);
    let arguments = [Expr::i32(OUTPUT_UNIT), file, line];
    let module = &mut cx.module;
    let cookie = module.call_runtime(rt::_FortranAioBeginFlush, arguments);
    let end = module.call_runtime(rt::_FortranAioEndIoStatement, [cookie]);
    construct.insert(0, end.eval());
    construct.push(module.call_runtime(rt::fflush, [Expr::null()]).eval());
}

fn print(cx: &mut Lowering, line: &mut Line) {
    let Line { format, arguments } = std::mem::take(line);
    if format.is_empty() {
        return;
    }
    let format = cx.module.string(format.as_bytes());
    let call = cx.module.call_prototype(*rt::printf, [format].into_iter().chain(arguments));
    cx.emit(call.eval());
}

/// Prints by itself what `add` adds, as the body of a loop must.
fn print_apart(cx: &mut Lowering, add: impl FnOnce(&mut Lowering, &mut Line)) {
    let mut line = Line::default();
    add(cx, &mut line);
    print(cx, &mut line)
}

fn add_value(cx: &mut Lowering, line: &mut Line, value: Value) {
    if value.rank() > 0 {
        print(cx, line);
        return cx.each(&value.shape, |cx, indices| {
            let element = array::element(cx, &value, indices);
            print_apart(cx, |cx, line| add_value(cx, line, element))
        });
    }
    let (number, digits) =
        (value.scalar(), if value.ty.kind() == Some(4) { "%.9g" } else { "%.17g" });
    let (conversion, arguments) = match value.ty {
        Type::Integer(_) | Type::Boz => ("%ld".to_owned(), vec![number.convert(hir::Type::I64)]),
        Type::Real(_) => (digits.to_owned(), vec![number.convert(hir::Type::F64)]),
        Type::Complex(_) => {
            let number = number.convert(hir::Type::Complex(hir::Float::Double));
            let parts = [Intrinsic::RealPart, Intrinsic::ImaginaryPart]
                .map(|it| Expr::intrinsic(it, [number.clone()], hir::Type::F64));
            (format!("({digits},{digits})"), parts.into())
        }
        Type::Logical(_) => (
            "%c".to_owned(),
            vec![value.truth().select(Expr::i32(b'T'.into()), Expr::i32(b'F'.into()))],
        ),
        Type::Character => (
            "%.*s".to_owned(),
            vec![value.text_length().convert(hir::Type::I32), array::address(cx, &value)],
        ),
        _ => {
            return records::components(cx, &value)
                .into_iter()
                .for_each(|(_, part)| add_value(cx, line, part));
        }
    };
    line.format.extend([" ", &conversion]);
    line.arguments.extend(arguments.into_iter().map(|argument| cx.keep(argument)));
}
