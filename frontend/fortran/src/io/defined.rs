//! Input and output by a derived type's own procedure.
//!
//! The runtime takes a table that pairs types with procedures. Each item gets an entry of its own,
//! with a small function that passes the runtime's arguments on to the program's procedure.

use hir::{Expr, FunctionId};
use source::Span;

use super::transfer::Direction;
use crate::Result;
use crate::lower::{Actual, Lowering, Type, Value};

impl Direction {
    /// The generic name, and the runtime's number for it.
    fn generic(self) -> (&'static str, i64) {
        match (self.is_input, self.is_formatted) {
            (true, true) => ("read(formatted)", 0),
            (true, false) => ("read(unformatted)", 1),
            (false, true) => ("write(formatted)", 2),
            (false, false) => ("write(unformatted)", 3),
        }
    }
}

impl Lowering {
    /// The function that the runtime calls for items like this, if the program defines their transfer.
    /// It takes the address of a record, or of the descriptor of a polymorphic one.
    pub(super) fn defined_transfer(
        &mut self,
        item: &Value,
        direction: Direction,
        span: Span,
    ) -> Result<Option<FunctionId>> {
        if !matches!(item.ty, Type::Derived(_)) {
            return Ok(None);
        }
        let [record, unit, mode, widths, status, message] =
            [(); 6].map(|()| self.module.temporary(hir::Type::byte_pointer()));
        let [mode_length, message_length] = [(); 2].map(|()| self.module.temporary(hir::Type::I64));
        let integer = self.default_integer();
        let scalar = |address, ty, length: Option<_>| {
            let length = length.map(|length| self.module.load(length));
            self.packed_at(self.module.load(address), ty, length, Vec::new())
        };
        let mut values = vec![
            match item.dynamic() {
                Some(_) => self.described_at(self.module.load(record), item.ty, 0, true),
                None => scalar(record, item.ty, None),
            },
            scalar(unit, integer, None),
            scalar(mode, Type::Character, Some(mode_length)),
            self.described_at(self.module.load(widths), integer, 1, false),
            scalar(status, integer, None),
            scalar(message, Type::Character, Some(message_length)),
        ];
        let mut parameters =
            vec![record, unit, mode, widths, status, message, mode_length, message_length];
        if !direction.is_formatted {
            values.drain(2..4);
            parameters.retain(|parameter| ![mode, widths, mode_length].contains(parameter));
        }
        let actual = |value: Value| Actual {
            keyword: None,
            value: value.with(|object| object.is_variable = true),
            span,
        };
        let actuals = Vec::from_iter(values.into_iter().map(actual));
        let Some(callee) = self.defined(direction.generic().0, &actuals)? else { return Ok(None) };
        let body = self.block(|this| this.call(callee, actuals, span).map(drop))?;
        let symbol = hir::Symbol::new("fortran.transfer", hir::Linkage::Internal);
        Ok(Some(self.module.define_function(symbol, parameters, hir::Type::Void, body, Span::NONE)))
    }

    /// The runtime's table of these types' tables, each with its function.
    pub(super) fn transfer_table(
        &mut self,
        entries: Vec<(Expr, FunctionId)>,
        direction: Direction,
    ) -> Expr {
        // The second half of an entry's last word says whether default integers have eight bytes.
        let last =
            Expr::i64(direction.generic().1 | i64::from(self.options.default_integer_8) << 33);
        let count = Expr::i64(entries.len() as i64);
        let words = entries.into_iter().flat_map(|(table, function)| {
            [table, self.module.function_pointer(function), last.clone()]
        });
        let list = self.words(words.collect());
        self.words(vec![count, list, Expr::i64(0)])
    }

    /// The descriptor and the table with which the runtime transfers a scalar by `function`.
    pub(super) fn defined_operands(
        &mut self,
        item: &Value,
        function: FunctionId,
        direction: Direction,
        span: Span,
    ) -> Result<[Expr; 2]> {
        let mut address = self.address(item)?;
        if item.dynamic().is_some() {
            let descriptor = self.declare(self.descriptor_type(item.ty, None, 0, false, true));
            self.describe_with_type(&descriptor, item)?;
            address = descriptor.address();
        }
        // A format with no `dt` takes the components one by one, if they allow that.
        let is_plain = item.dynamic().is_none() && self.is_transferable(item.ty);
        let record = self.packed_at(address, item.ty, None, Vec::new());
        let components = if is_plain { self.components(&record)? } else { Vec::new() };
        let table = self.record_table(&record, &components, None, span)?;
        Ok([
            self.typed_descriptor(&record, table.clone())?,
            self.transfer_table(vec![(table, function)], direction),
        ])
    }

    /// Whether all of a type's components, at any depth, lie inside it.
    fn is_transferable(&self, ty: Type) -> bool {
        fn is_plain(module: &hir::Module, ty: &hir::Type) -> bool {
            match ty.innermost() {
                hir::Type::Record(record) => {
                    module[*record].fields.iter().all(|field| is_plain(module, &field.ty))
                }
                other => !matches!(other, hir::Type::Descriptor(_) | hir::Type::Pointer(_)),
            }
        }
        is_plain(&self.module, &self.lowered(ty, None))
    }
}
