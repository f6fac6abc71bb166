//! Checks the members of a struct or union as they are declared, and lays them out.

use hir::RecordId;
use preprocess::Name;
use source::Span;

use crate::Result;
use crate::ast::{Identifier, RecordSpecifier};
use crate::attributes::{Attributes, Declared};
use crate::types::layout::{Layout, MemberShape};
use crate::types::record::{Definition, Member, MemberPath};
use crate::types::{Kind, Length};
use crate::unit::{MOST_BYTES, Unit};

/// A record whose members are being read.
pub struct RecordBuilder {
    layout: Layout,
    is_packed: bool,
    requested_align: Option<u32>,
    fields: Vec<hir::Field>,
    definition: Definition,
    /// A flexible member, after which no other may come.
    flexible: Option<Span>,
}

impl RecordBuilder {
    pub fn new(specifier: &RecordSpecifier, attributes: &Attributes) -> RecordBuilder {
        RecordBuilder {
            layout: Layout::new(specifier.is_union, specifier.pack),
            is_packed: attributes.is_packed,
            requested_align: attributes.align,
            fields: Vec::new(),
            definition: Definition {
                is_transparent: attributes.is_transparent,
                ..Definition::default()
            },
            flexible: None,
        }
    }

    pub fn add(
        &mut self,
        unit: &mut Unit,
        name: Option<Identifier>,
        declared: Declared,
        width: Option<u8>,
        span: Span,
    ) -> Result<()> {
        let Declared { ty, attributes } = declared;
        if let Some(flexible) = self.flexible.take() {
            return Err(unit.error(flexible, "only the last member may be an array with no length"));
        }
        if ty.is_variably_modified() || ty.has_variable_size() {
            return Err(unit.unsupported(span, "a member whose type has a variable length"));
        }
        match ty.kind() {
            Kind::Array(_, Length::Unknown) => self.flexible = Some(span),
            Kind::Function(_) => return Err(unit.error(span, "a member cannot be a function")),
            _ => unit.require_complete(&ty, span)?,
        }
        let placement = self.layout.place(MemberShape {
            size: unit.size_of(&ty),
            natural_align: unit.align_of(&ty),
            requested_align: attributes.align,
            is_packed: self.is_packed || attributes.is_packed,
            is_named: name.is_some(),
            width,
        });
        if width == Some(0) {
            return Ok(());
        }
        let position = self.fields.len() as u32;
        let definition = &mut self.definition;
        let names: Vec<(Name, MemberPath)> = match (name, ty.as_record()) {
            (Some(name), _) => vec![(name.name, MemberPath::new())],
            (None, Some(inner)) => unit.records[inner].paths.clone().into_iter().collect(),
            (None, None) => Vec::new(),
        };
        if let Some((repeated, _)) =
            names.iter().find(|(name, _)| definition.paths.contains_key(name))
        {
            return Err(unit.error(
                span,
                format!("there is already a member named `{}`", unit.text(*repeated)),
            ));
        }
        for (name, mut path) in names {
            path.insert(0, position);
            definition.paths.insert(name, path);
        }
        definition.has_constant |= unit.has_constant_part(&ty);
        let text = name.map_or("", |name| unit.text(name.name)).to_owned();
        self.fields.push(hir::Field {
            name: text,
            ty: ty.lowered(),
            offset: placement.offset,
            bits: placement.bits,
        });
        definition.members.push(Member {
            ty,
            align: placement.align,
            is_padding: name.is_none() && width.is_some(),
        });
        Ok(())
    }

    /// Completes the record, whose definition is at `span`.
    pub fn finish(self, unit: &mut Unit, record: RecordId, span: Span) -> Result<()> {
        let (size, align) = self.layout.finish(self.requested_align);
        if size > MOST_BYTES.into() {
            return Err(unit.type_error(span, "{} is too large", &[&Kind::Record(record).into()]));
        }
        let lowered = &mut unit.module[record];
        (lowered.fields, lowered.size, lowered.align, lowered.span) =
            (self.fields, size as u64, align, span);
        unit.records.insert(record, self.definition);
        Ok(())
    }
}
