//! What every part of the checker shares: the module so far, its records, and the ways to report.

use hir::RecordId;
use la_arena::ArenaMap;
use preprocess::{Name, Names};
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Diagnostics, Sources, Span};

use crate::types::record::{Definition, Member};
use crate::types::{Integer, Kind, Length, Type, describe, tagged};
use crate::{Options, Reported, Result, ast};

/// The most bytes in an object, so that its size in bits fits in 64.
pub const MOST_BYTES: u64 = 1 << 60;

pub struct Unit<'a> {
    pub options: &'a Options,
    pub names: &'a Names,
    pub sources: &'a Sources,
    pub diagnostics: &'a mut Diagnostics,
    pub module: hir::Module,
    /// The records that are complete.
    pub records: ArenaMap<RecordId, Definition>,
    /// Records with no tag, which go by the name of a typedef.
    pub typedef_records: FxHashSet<RecordId>,
    pub va_list: Type,
    /// Equal string literals share one array.
    pub strings: FxHashMap<(Vec<u8>, hir::Type), hir::VarId>,
    /// The functions of the C library that builtins have called.
    pub library: FxHashMap<String, hir::FunctionId>,
    pub known: Known,
}

/// What decides whether an expression is a constant.
#[derive(Default)]
pub struct Known {
    /// The values of constant objects, which GNU C lets other constants use.
    pub values: FxHashMap<hir::VarId, hir::constant::Constant>,
    /// The storage of compound literals, whose values GNU C lets other initialisers use.
    pub static_literals: FxHashSet<hir::VarId>,
    /// The function that the expression stands in.
    pub function: Option<hir::FunctionId>,
    /// It is in the initialiser of an object with static storage.
    pub is_in_static_initializer: bool,
}

impl<'a> Unit<'a> {
    pub fn new(
        options: &'a Options,
        names: &'a Names,
        sources: &'a Sources,
        diagnostics: &'a mut Diagnostics,
    ) -> Unit<'a> {
        let mut unit = Unit {
            options,
            names,
            sources,
            diagnostics,
            module: hir::Module::new(&options.name, hir::SourceLanguage::C),
            records: ArenaMap::new(),
            typedef_records: FxHashSet::default(),
            va_list: Type::void(),
            strings: FxHashMap::default(),
            library: FxHashMap::default(),
            known: Known::default(),
        };
        unit.va_list = unit.va_list_record().array(1);
        unit
    }

    /// The record that System V keeps the state of `va_arg` in.
    fn va_list_record(&mut self) -> Type {
        let (offset, pointer) = (Type::from(Integer::UnsignedInt), Type::void().pointer());
        let fields = [
            ("gp_offset", &offset),
            ("fp_offset", &offset),
            ("overflow_arg_area", &pointer),
            ("reg_save_area", &pointer),
        ];
        let lowered = self
            .module
            .record("__va_list_tag", fields.map(|(name, ty)| (name.to_owned(), ty.lowered())));
        let hir::Type::Record(record) = lowered else {
            unreachable!("`Module::record` makes a record")
        };
        let members = fields.map(|(_, ty)| Member {
            ty: ty.clone(),
            align: self.align_of(ty),
            is_padding: false,
        });
        self.records
            .insert(record, Definition { members: members.into(), ..Definition::default() });
        Kind::Record(record).into()
    }

    pub fn text(&self, name: Name) -> &'a str {
        self.names.text(name)
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) -> Reported {
        self.diagnostics.error(span, message).reported()
    }

    pub fn unsupported(&mut self, span: Span, what: impl std::fmt::Display) -> Reported {
        self.diagnostics.unsupported(span, what).reported()
    }

    pub fn warning(&mut self, span: Span, message: impl Into<String>) {
        self.diagnostics.warning(span, message);
    }

    /// A warning that options can name.
    pub fn warn_of(&mut self, name: &'static str, span: Span, message: impl Into<String>) {
        self.diagnostics.warning(span, message).name(name);
    }

    /// Reports what old C allowed: with a warning from C99 on, and as an error from C23 on.
    pub fn obsolete(&mut self, name: &'static str, span: Span, message: &str) -> Result<()> {
        match self.options.year() {
            2023.. => return Err(self.error(span, message)),
            1999.. => self.warn_of(name, span, message),
            _ => {}
        }
        Ok(())
    }

    /// Reports `message`, with each `{}` in it replaced by the next type.
    pub fn type_error(&mut self, span: Span, message: &str, types: &[&Type]) -> Reported {
        let message = self.with_types(message, types);
        self.error(span, message)
    }

    pub fn with_types(&self, message: &str, types: &[&Type]) -> String {
        let spell = |ty| format!("`{}`", describe(ty, &|record| self.record_name(record)));
        types.iter().fold(message.to_owned(), |message, ty| message.replacen("{}", &spell(ty), 1))
    }

    /// Reports a second declaration that cannot stand beside the one at `earlier`.
    pub fn conflict(&mut self, name: ast::Identifier, earlier: Span, fault: &str) -> Reported {
        let message = format!("`{}` {fault}", self.text(name.name));
        let mut diagnostic = self.diagnostics.error(name.span, message);
        if earlier != Span::NONE {
            diagnostic.note(earlier, "the earlier one is here");
        }
        diagnostic.reported()
    }

    /// How messages spell a record.
    fn record_name(&self, id: RecordId) -> String {
        let record = &self.module[id];
        if self.typedef_records.contains(&id) {
            return record.name.clone();
        }
        tagged(if record.is_union { "union" } else { "struct" }, &record.name)
    }

    pub fn is_union(&self, ty: &Type) -> bool {
        ty.as_record().is_some_and(|record| self.module[record].is_union)
    }

    pub fn has_constant_part(&self, ty: &Type) -> bool {
        let holds_one =
            |record| self.records.get(record).is_some_and(|definition| definition.has_constant);
        ty.is_const()
            || matches!(*ty.lowered().innermost(), hir::Type::Record(record) if holds_one(record))
    }

    pub fn is_complete(&self, ty: &Type) -> bool {
        match ty.kind() {
            Kind::Void | Kind::Function(_) | Kind::Array(_, Length::Unknown) => false,
            Kind::Record(record) => self.records.contains_idx(*record),
            _ => true,
        }
    }

    pub fn require_complete(&mut self, ty: &Type, span: Span) -> Result<()> {
        if self.is_complete(ty) {
            return Ok(());
        }
        Err(self.type_error(span, "the type {} is incomplete here", &[ty]))
    }

    /// The size in bytes; 0 where it is known only at run time.
    pub fn size_of(&self, ty: &Type) -> u64 {
        self.module.size_of(&ty.lowered()).unwrap_or(0)
    }

    pub fn align_of(&self, ty: &Type) -> u32 {
        let natural = || match (ty.is_array(), ty.element()) {
            (true, Some(element)) => self.align_of(element),
            _ => self.module.align_of(&ty.lowered()),
        };
        let align = ty.align.unwrap_or_else(natural);
        // An atomic object that one instruction could reach is aligned for that instruction.
        match self.size_of(ty) {
            size @ (2 | 4 | 8 | 16) if ty.is_atomic() && !ty.is_array() => align.max(size as u32),
            _ => align,
        }
    }

    /// The type and offset of an element or a member, and its bits if it is a bit-field.
    pub fn part_layout(&self, ty: &Type, position: u64) -> (Type, u64, Option<hir::BitField>) {
        if let Some(record) = ty.as_record() {
            let field = &self.module[record].fields[position as usize];
            return (
                self.records[record].members[position as usize].ty.clone(),
                field.offset,
                field.bits,
            );
        }
        let element = ty.element().unwrap_or(ty);
        (element.clone(), position * self.size_of(element), None)
    }

    pub fn fixed_array(&mut self, element: Type, length: i128, span: Span) -> Result<Type> {
        if length < 0 {
            return Err(self.error(span, "an array's length cannot be negative"));
        }
        if length.saturating_mul(self.size_of(&element).max(1).into()) > MOST_BYTES.into() {
            return Err(self.error(span, "this array is too large"));
        }
        Ok(element.array(length as u64))
    }
}
