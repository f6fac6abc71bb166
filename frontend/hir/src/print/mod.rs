//! The text form, for people and tests. Nothing parses it.
//!
//! A variable is printed with its number after a dot, since names repeat, and one of the
//! compiler's own as the number after `%`.

mod construct;
mod expr;
mod stmt;

use std::fmt::Debug;

use la_arena::Idx;

use crate::*;

macro_rules! put {
    ($printer:expr, $($format:tt)*) => {{
        let text = format!($($format)*);
        $printer.put(&text)
    }};
}
use put;

/// Prints the definitions in a module, and the records that they mention.
pub fn print(module: &Module) -> String {
    let mut printer = Printer::new(module);
    for (id, variable) in module.variables.iter() {
        printer.global(id, variable);
    }
    for (id, function) in module.functions.iter() {
        printer.definition(id, function);
    }
    let definitions = std::mem::take(&mut printer.text);
    let mut next = 0;
    while let Some(&record) = printer.records.get_index(next) {
        printer.record(record);
        next += 1;
    }
    printer.text + &definitions
}

pub(crate) struct Printer<'a> {
    module: &'a Module,
    text: String,
    depth: usize,
    /// Whether each expression is followed by its type.
    shows_types: bool,
    records: indexmap::IndexSet<RecordId>,
}

fn number<T>(id: Idx<T>) -> u32 {
    id.into_raw().into_u32()
}

/// A value's `Debug` form in lower case, with `_` between words.
fn word(value: impl Debug) -> String {
    let mut text = String::new();
    for letter in format!("{value:?}").chars() {
        if letter.is_uppercase() && text.ends_with(char::is_alphanumeric) {
            text.push('_');
        }
        text.push(letter.to_ascii_lowercase());
    }
    text
}

impl<'a> Printer<'a> {
    pub fn new(module: &'a Module) -> Self {
        let records = indexmap::IndexSet::new();
        Printer { module, text: String::new(), depth: 0, shows_types: false, records }
    }

    pub fn with_types(self) -> Self {
        Printer { shows_types: true, ..self }
    }

    pub fn finish(self) -> String {
        self.text
    }

    fn put(&mut self, text: &str) {
        self.text.push_str(text);
    }

    fn new_line(&mut self) {
        self.text.push('\n');
        self.text.extend(std::iter::repeat_n("  ", self.depth));
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut each: impl FnMut(&mut Self, T)) {
        for (position, item) in items.into_iter().enumerate() {
            self.put(if position == 0 { "" } else { ", " });
            each(self, item);
        }
    }

    pub fn variable(&mut self, id: VarId) {
        match self.module[id].name.as_str() {
            "" => put!(self, "%{}", number(id)),
            name => put!(self, "{name}.{}", number(id)),
        }
    }

    fn typed_variable(&mut self, id: VarId) {
        self.variable(id);
        self.put(if self.module[id].is_restrict { ": restrict " } else { ": " });
        self.ty(&self.module[id].ty);
    }

    fn function(&mut self, id: FunctionId) {
        match self.module[id].symbol.name.as_str() {
            "" => put!(self, "@{}", number(id)),
            name => put!(self, "@{name}"),
        }
    }

    fn referent(&mut self, referent: Referent) {
        match referent {
            Referent::Variable(variable) => self.variable(variable),
            Referent::Function(function) => self.function(function),
            Referent::Label(_, label) => put!(self, "L{}", label.0),
        }
    }

    fn ty(&mut self, ty: &Type) {
        visit::with_stack(|| match ty {
            Type::Void | Type::Bool => self.put(&word(ty)),
            Type::Int { bits, signed } => put!(self, "{}{bits}", if *signed { 'i' } else { 'u' }),
            Type::Float(Float::Extended) => self.put("f80"),
            Type::Float(float) => put!(self, "f{}", 8 * float.bytes()),
            Type::Complex(part) => {
                self.put("complex ");
                self.ty(&Type::Float(*part));
            }
            Type::Pointer(element) => {
                self.put("*");
                self.ty(element);
            }
            Type::Array(element, length) => {
                self.put("[");
                match length {
                    Length::Fixed(length) => put!(self, "{length}"),
                    Length::Variable(length) => self.variable(*length),
                    Length::Unknown => {}
                }
                self.put("]");
                self.ty(element);
            }
            Type::Vector(lane, lanes) => {
                put!(self, "<{lanes}>");
                self.ty(lane);
            }
            Type::Record(id) => {
                self.records.insert(*id);
                put!(self, "{}#{}", self.module[*id].name, number(*id));
            }
            Type::Function(signature) => {
                self.put("fn(");
                self.list(&signature.parameters, Self::ty);
                self.signature_end(signature);
            }
            Type::Descriptor(descriptor) => {
                put!(
                    self,
                    "{}[rank {}]",
                    if descriptor.owns_data { "owned" } else { "view" },
                    descriptor.rank
                );
                self.ty(&descriptor.element);
            }
        });
    }

    fn signature_end(&mut self, signature: &Signature) {
        self.put(if signature.is_variadic { ", ...)" } else { ")" });
        if signature.result != Type::Void {
            self.put(" -> ");
            self.ty(&signature.result);
        }
    }

    fn record(&mut self, id: RecordId) {
        let record = &self.module[id];
        self.put(if record.is_union { "union " } else { "record " });
        self.ty(&Type::Record(id));
        put!(self, " size {} align {} {{ ", record.size, record.align);
        self.list(&record.fields, |this, field| {
            put!(this, "{}: ", field.name);
            this.ty(&field.ty);
            put!(this, " at {}", field.offset);
            if let Some(bits) = field.bits {
                put!(this, " bits {}+{}", bits.start, bits.width);
            }
        });
        self.put(" }\n");
    }

    /// Prints a property unless it has its usual value.
    fn unusual<T: Debug + Default + PartialEq>(&mut self, property: T) {
        if property != T::default() {
            put!(self, "{} ", word(property));
        }
    }

    fn global(&mut self, id: VarId, variable: &Variable) {
        let Some(Global { symbol, initializer: Some(pieces), extent, residence, .. }) =
            &variable.global
        else {
            return;
        };
        self.unusual(symbol.linkage);
        self.unusual(*extent);
        self.unusual(*residence);
        self.put(if variable.is_constant { "constant " } else { "global " });
        self.typed_variable(id);
        self.put(if pieces.is_empty() { "" } else { " = " });
        self.list(pieces, |this, piece| match &piece.value {
            PieceValue::Bytes(bytes) => {
                put!(this, "{}: \"{}\"", piece.offset, bytes.escape_ascii())
            }
            PieceValue::Address(referent, addend) => {
                put!(this, "{}: &", piece.offset);
                this.referent(*referent);
                put!(this, "{addend:+}");
            }
        });
        self.new_line();
    }

    fn definition(&mut self, id: FunctionId, function: &Function) {
        let Some(body) = &function.body else { return };
        self.new_line();
        self.unusual(function.symbol.linkage);
        self.unusual(function.residence);
        for (name, _) in function.attributes.iter_names() {
            put!(self, "{} ", name.to_lowercase());
        }
        match function.kernel {
            Some(Kernel { shape, most_threads: Some(most), .. }) => {
                put!(self, "kernel({}, {most} threads) ", word(shape))
            }
            Some(Kernel { shape, .. }) => put!(self, "kernel({}) ", word(shape)),
            None => self.put("fn "),
        }
        self.function(id);
        self.put("(");
        self.list(function.parameters.iter().copied(), Self::typed_variable);
        self.signature_end(&function.signature);
        self.block(body);
        self.new_line();
    }
}
