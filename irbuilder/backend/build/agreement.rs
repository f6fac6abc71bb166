//! Compares device code, as the text of LLVM IR, with the tables from which the compiler calls it.

use std::collections::HashMap;

use abi::rt::{self, Precision, Prototype, Scalar};

/// The first line of a function.
struct Heading<'a> {
    line: &'a str,

    /// As its callers spell it.
    name: &'a str,
    is_definition: bool,
    result: &'a str,
    parameters: Vec<&'a str>,
}

impl Heading<'_> {
    /// Reads a line such as `define noundef i32 @name(ptr align 8 dereferenceable(8) %lock) #0 {`.
    fn of(line: &str) -> Option<Heading<'_>> {
        let (keyword, rest) = line.split_once(' ')?;
        let (before, rest) =
            rest.split_once(" @").filter(|_| matches!(keyword, "define" | "declare"))?;
        let (name, rest) = rest.split_once('(')?;
        let name = name.trim_start_matches(rt::DEVICE_LIBC_PREFIX);
        let (mut parameters, mut depth, mut start) = (Vec::new(), 0, 0);
        for (position, character) in rest.char_indices() {
            if depth == 0 && matches!(character, ',' | ')') {
                parameters.extend(rest[start..position].split_whitespace().next());
                start = position + 1;
            }
            match character {
                '(' => depth += 1,
                ')' if depth == 0 => break,
                ')' => depth -= 1,
                _ => {}
            }
        }
        let result = before.rsplit(' ').next()?;
        Some(Heading { line, name, is_definition: keyword == "define", result, parameters })
    }

    /// A variadic function of a device receives the address of its other arguments.
    fn meets(&self, row: &Prototype) -> bool {
        let named = match self.parameters.split_last() {
            Some((&"ptr", named)) if row.is_variadic => named,
            _ if row.is_variadic => return false,
            _ => &self.parameters,
        };
        let parameters: Option<Vec<Scalar>> = named.iter().map(|ty| scalar(ty)).collect();
        let types = parameters.zip(scalar(self.result));
        types.is_some_and(|(parameters, result)| row.is_met_by(&parameters, result))
    }
}

fn scalar(ty: &str) -> Option<Scalar> {
    Some(match ty {
        "void" => Scalar::Void,
        "i1" => Scalar::Bool,
        "i32" => Scalar::I32,
        "i64" => Scalar::I64,
        "i128" => Scalar::U128,
        "float" => Scalar::Real(Precision::Single),
        "double" => Scalar::Real(Precision::Double),
        "ptr" => Scalar::Pointer,
        _ => return None,
    })
}

/// What the C ABI splits or puts in memory, and so has no one type in LLVM.
fn is_wide(scalar: &Scalar) -> bool {
    matches!(scalar, Scalar::Complex(_) | Scalar::Real(Precision::Extended | Precision::Quad))
}

/// One sentence for each disagreement.
pub fn faults(code: &str) -> Vec<String> {
    let rows = rt::all().filter(|row| !row.parameters.iter().any(is_wide));
    let rows: HashMap<_, _> = rows.map(|row| (row.name, row)).collect();
    let headings = Vec::from_iter(code.lines().filter_map(Heading::of));
    let differing = headings.iter().filter_map(|heading| {
        let row = rows.get(heading.name)?;
        let Prototype { name, parameters, result, .. } = row;
        (!heading.meets(row)).then(|| {
            format!(
                "`abi::rt` has `{name}` as {parameters:?} -> {result:?}, not `{}`",
                heading.line
            )
        })
    });
    let is_defined = |name| headings.iter().any(|it| it.is_definition && it.name == name);
    let missing = rt::DEVICE.iter().chain(rt::BOTH).filter(|row| !is_defined(row.name));
    let missing =
        missing.map(|row| format!("`abi::rt` has `{}`, which no device defines", row.name));
    differing.chain(missing).collect()
}
