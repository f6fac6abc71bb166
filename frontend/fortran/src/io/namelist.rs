//! The description of a namelist, built on the stack in the layouts that the runtime reads.
//!
//! Input may name any component of a record, so a record comes with a table of its type.

use hir::{Descriptor, Expr, rt};
use source::Span;

use super::Statement;
use super::descriptor::{HAS_TYPE_TABLE, header};
use super::transfer::Direction;
use crate::Result;
use crate::ast::Name;
use crate::lower::{Lowering, Type, Value};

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
        Type::Character => 4,
        Type::Logical(_) => 5,
        _ => 6,
    }
}

/// The types in a namelist that the program's own procedures transfer.
pub(super) struct Defined {
    direction: Direction,
    entries: Vec<(Expr, hir::FunctionId)>,
}

fn count(number: usize) -> Expr {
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

impl Lowering {
    /// The address of an array of these integers and addresses.
    pub(super) fn words(&mut self, words: Vec<Expr>) -> Expr {
        let array = self.define(Expr::zero(hir::Type::I64.array(words.len() as u64)));
        for (position, word) in (0..).zip(words).filter(|(_, word)| word.as_int() != Some(0)) {
            self.emit(
                array.clone().index(Expr::i64(position)).assign(word.convert(hir::Type::I64)),
            );
        }
        array.address()
    }

    /// A `Bool`: whether the unit was opened with `delim`. The runtime cannot tell `none` from its
    /// own default. All files share these, one for each value of a number's low sixteen bits.
    pub(super) fn states_delimiter(&mut self, unit: Expr) -> hir::Place {
        let flags = *self.delimited_units.get_or_insert_with(|| {
            let symbol = hir::Symbol::new("__ferry_delimited_units", hir::Linkage::Weak);
            let global =
                hir::Global { symbol, initializer: Some(Vec::new()), ..hir::Global::default() };
            self.module.global(hir::Type::Bool.array(1 << 16), global)
        });
        self.module.place(flags).index(unit.convert(hir::Type::Int { bits: 16, signed: false }))
    }

    /// Unless the program has chosen otherwise, text is written so that it can be read back.
    pub(super) fn quote_text(&mut self, statement: &Statement, unit: Option<Expr>) -> Result<()> {
        let is_open = unit.map_or(Expr::bool(true), |unit| !self.states_delimiter(unit).load());
        self.when(is_open, |this| {
            let mode = this.text_operands(Value::text(*b"quote"), this.span)?;
            this.io_step(statement, *rt::_FortranAioSetDelim, mode);
            Ok(())
        })
    }

    pub(super) fn namelist_group(
        &mut self,
        name: &str,
        members: Vec<(Name, Value)>,
        is_input: bool,
        span: Span,
    ) -> Result<Expr> {
        let direction = Direction { is_input, is_formatted: true };
        let (mut items, mut defined) = (Vec::new(), Defined { direction, entries: Vec::new() });
        for (name, value) in &members {
            if value.dynamic().is_some() {
                return Err(self.unsupported(span, "a polymorphic member of a namelist"));
            }
            let descriptor = match self.type_table(value, Some(&mut defined), span)? {
                Some(table) => self.typed_descriptor(value, table)?,
                None => self.runtime_descriptor(value)?,
            };
            items.extend([self.module.string(name.as_bytes()), descriptor]);
        }
        let procedures = self.transfer_table(defined.entries, direction);
        let group = vec![
            self.module.string(name.as_bytes()),
            count(members.len()),
            self.words(items),
            procedures,
        ];
        Ok(self.words(group))
    }

    /// The runtime's descriptor of records, with the table of their type.
    pub(super) fn typed_descriptor(&mut self, value: &Value, table: Expr) -> Result<Expr> {
        let descriptor = self.runtime_descriptor(value)?;
        let length = (Descriptor::HEADER_BYTES + Descriptor::DIMENSION_BYTES * value.rank() as u64)
            as i64
            / 8;
        let first = descriptor.convert(hir::Type::I64.pointer());
        let mut words: Vec<_> =
            (0..length).map(|at| first.clone().offset(Expr::i64(at)).deref().load()).collect();
        words[2] = Expr::int(header(value.ty, value.rank()) | HAS_TYPE_TABLE, hir::Type::U64);
        words.extend([table, Expr::i64(0)]);
        Ok(self.words(words))
    }

    fn name_words(&mut self, name: &str) -> Vec<Expr> {
        packed(self.module.string(name.as_bytes()), Type::Character, name.len(), &[])
    }

    /// `None` for a value that is no record.
    fn type_table(
        &mut self,
        value: &Value,
        mut defined: Option<&mut Defined>,
        span: Span,
    ) -> Result<Option<Expr>> {
        if !matches!(value.ty, Type::Derived(_)) {
            return Ok(None);
        }
        let record = self.element(value, &vec![Expr::i64(0); value.rank()])?;
        if let Some(defined) = &mut defined
            && let Some(function) = self.defined_transfer(&record, defined.direction, span)?
        {
            let table = self.record_table(&record, &[], None, span)?;
            defined.entries.push((table.clone(), function));
            return Ok(Some(table));
        }
        let components = self.plain_components(&record, span)?;
        self.record_table(&record, &components, defined, span).map(Some)
    }

    pub(super) fn record_table(
        &mut self,
        value: &Value,
        components: &[(Name, Value)],
        mut defined: Option<&mut Defined>,
        span: Span,
    ) -> Result<Expr> {
        let Type::Derived(derived) = value.ty else { return Ok(Expr::null()) };
        let (start, mut entries) = (self.address(value)?, Vec::new());
        for (name, component) in components {
            let table =
                crate::with_stack(|| self.type_table(component, defined.as_deref_mut(), span))?;
            entries.extend(self.component_entry(name, component, &start, table)?);
        }
        let mut words = vec![Expr::i64(0); table::WORDS];
        for list in table::LISTS {
            place(&mut words, list, packed(Expr::null(), value.ty, 0, &[0]));
        }
        let name = self.derived[derived].name.name.clone();
        place(&mut words, table::NAME, self.name_words(&name));
        words[table::BYTES] = self.module.size(&self.lowered(value.ty, None));
        place(
            &mut words,
            table::COMPONENTS,
            packed(self.words(entries), value.ty, 8 * entry::WORDS, &[components.len()]),
        );
        Ok(self.words(words))
    }

    fn component_entry(
        &mut self,
        name: &str,
        component: &Value,
        record: &Expr,
        table: Option<Expr>,
    ) -> Result<Vec<Expr>> {
        let (ty, rank) = (component.ty, component.rank());
        let mut words = vec![Expr::i64(0); entry::WORDS];
        place(&mut words, entry::NAME, self.name_words(name));
        words[entry::CLASS] = Expr::i64(
            IS_DATA
                | category(ty) << 8
                | i64::from(ty.kind().unwrap_or(0)) << 16
                | (rank as i64) << 24,
        );
        words[entry::OFFSET] = self.address(component)?.convert(hir::Type::I64)
            - record.clone().convert(hir::Type::I64);
        place(&mut words, entry::LENGTH, vec![Expr::i64(IS_EXPLICIT), component.text_length()]);
        if let Some(table) = table {
            place(&mut words, entry::TYPE, packed(table, ty, 8 * table::WORDS, &[]));
        }
        if rank > 0 {
            let bounds = (0..rank)
                .flat_map(|dimension| [component.lower(dimension), component.upper(dimension)]);
            let bounds =
                self.words(bounds.flat_map(|bound| [Expr::i64(IS_EXPLICIT), bound]).collect());
            place(&mut words, entry::BOUNDS, packed(bounds, ty, 16, &[2, rank]));
        }
        Ok(words)
    }

    /// The runtime's list of variables that it reads from the environment, each with its default.
    pub(super) fn environment_defaults(
        &mut self,
        defaults: impl Iterator<Item = (&'static str, &'static str)>,
    ) -> Expr {
        let texts = defaults.flat_map(|(name, value)| [name, value]);
        let items = Vec::from_iter(texts.map(|text| self.module.string(text.as_bytes())));
        let list = vec![count(items.len() / 2), self.words(items)];
        self.words(list)
    }
}
