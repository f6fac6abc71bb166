//! Reads a list item as a root and a list of steps. `s.rows[i].data[0:n]` is the variable `s`, a
//! field, a step through a pointer, an index, a field, a step through a pointer, and a section.

use hir::{DescriptorWord, Expr, ExprKind, Item, Module, Place, PlaceKind, Section, Type, VarId};

use hir::same;

#[derive(Clone, Debug)]
pub struct Designator {
    pub root: Root,
    pub steps: Vec<Step>,
    /// What the steps arrive at: the item, or one element of a section.
    pub element: Type,
    pub element_bytes: Expr,
    /// The element's type is only the declared one, and the last descriptor has the dynamic one.
    pub is_polymorphic: bool,
    /// It has no gaps, though its strides do not show that.
    pub is_packed: bool,
}

#[derive(Clone, Debug)]
pub enum Root {
    Variable(VarId),
    /// An address that no object holds, such as a function's result.
    Address(Expr),
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "an item has few steps, and most are subscripts")]
pub enum Step {
    Field(Field),
    Index(Subscript),
    /// Follows the pointer that the steps have arrived at. It may begin a descriptor of this size.
    Through {
        descriptor_bytes: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Field {
    pub offset: u64,
    pub position: u32,
}

#[derive(Clone, Debug)]
pub struct Subscript {
    pub lower: Expr,
    /// `None` for one element.
    pub length: Option<Expr>,
    /// `None` for 1.
    pub stride: Option<Expr>,
    /// The bytes from one element to the next.
    pub scale: Expr,
}

/// The item names a bit-field, which has no address.
pub struct BitField;

impl Subscript {
    pub fn element(lower: Expr, scale: Expr) -> Subscript {
        Subscript { lower: lower.convert(Type::I64), length: None, stride: None, scale }
    }

    pub fn range(lower: Expr, length: Expr, scale: Expr) -> Subscript {
        Subscript { length: Some(length), ..Subscript::element(lower, scale) }
    }

    fn section(section: &Section, scale: Expr) -> Subscript {
        let wide = |value: &Expr| value.clone().convert(Type::I64);
        let length = Some(wide(&section.length)).filter(|length| length.as_int() != Some(1));
        let stride = section.stride.as_ref().map(wide);
        let stride = stride.filter(|stride| length.is_some() && stride.as_int() != Some(1));
        Subscript { lower: wide(&section.lower), length, stride, scale }
    }

    pub fn count(&self) -> Expr {
        self.length.clone().unwrap_or(Expr::i64(1))
    }

    /// From one of the section's elements to the next.
    pub fn byte_stride(&self) -> Expr {
        self.scale.clone() * self.stride.clone().unwrap_or(Expr::i64(1))
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let Subscript { lower, length, stride, scale } = self;
        [lower, scale].into_iter().chain(length).chain(stride)
    }
}

impl Step {
    pub fn is_through(&self) -> bool {
        matches!(self, Step::Through { .. })
    }

    /// The subscript, if it may name several elements.
    pub fn section(&self) -> Option<&Subscript> {
        match self {
            Step::Index(subscript) if subscript.length.is_some() => Some(subscript),
            _ => None,
        }
    }
}

impl Designator {
    fn new(root: Root, steps: Vec<Step>, element: Type, element_bytes: Expr) -> Designator {
        Designator { root, steps, element, element_bytes, is_polymorphic: false, is_packed: false }
    }

    pub fn variable(module: &Module, variable: VarId) -> Designator {
        let element = module[variable].ty.clone();
        let element_bytes = module.size(&element);
        Designator::new(Root::Variable(variable), Vec::new(), element, element_bytes)
    }

    pub fn item(module: &Module, item: &Item) -> Result<Designator, BitField> {
        let mut found = Designator::place(module, &item.place)?;
        let mut sections = &item.sections[..];
        if let Type::Descriptor(descriptor) = &item.place.ty {
            let (own, rest) = sections.split_at(sections.len().min(descriptor.rank.into()));
            found.enter_descriptor(module, &item.place, own);
            sections = rest;
        } else if let PlaceKind::Element(array, _) = &item.place.kind {
            found.take_dynamic_size(array);
        }
        for section in sections {
            let element = found.element.element().cloned().unwrap_or(Type::U8);
            if found.element.is_pointer() {
                found.steps.push(Step::Through { descriptor_bytes: None });
            }
            found.steps.push(Step::Index(Subscript::section(section, module.size(&element))));
            found.arrive(module, element);
        }
        Ok(found)
    }

    pub fn place(module: &Module, place: &Place) -> Result<Designator, BitField> {
        let inner = |base: &Place| hir::visit::with_stack(|| Designator::place(module, base));
        let mut found = match &place.kind {
            PlaceKind::Var(variable) => Designator::variable(module, *variable),
            PlaceKind::Deref(pointer) => Designator::pointee(module, pointer)?,
            PlaceKind::Field(base, position) => {
                let Type::Record(record) = base.ty else {
                    unreachable!("only records have fields")
                };
                let field = &module[record].fields[*position as usize];
                if field.bits.is_some() {
                    return Err(BitField);
                }
                inner(base)?.then(Step::Field(Field { offset: field.offset, position: *position }))
            }
            PlaceKind::Index(base, index) => {
                let subscript = Subscript::element((**index).clone(), module.size(&place.ty));
                inner(base)?.then(Step::Index(subscript))
            }
            PlaceKind::Described(base, word) => {
                inner(base)?.then(Step::Field(Field { offset: word.offset(), position: 0 }))
            }
            PlaceKind::Element(base, indices) => {
                let mut found = inner(base)?.then(through_descriptor(module, base));
                for (dimension, index) in indices.iter().enumerate().rev() {
                    let word = |word: fn(u8) -> _| described(base, word(dimension as u8));
                    let lower = index.clone() - word(DescriptorWord::Lower);
                    let scale = word(DescriptorWord::ByteStride);
                    found.steps.push(Step::Index(Subscript::element(lower, scale)));
                }
                found
            }
        };
        found.arrive(module, place.ty.clone());
        Ok(found)
    }

    /// The first element that `pointer` points at.
    fn pointee(module: &Module, pointer: &Expr) -> Result<Designator, BitField> {
        let inner = |base: &Expr| hir::visit::with_stack(|| Designator::pointee(module, base));
        let scale = module.size(pointer.ty.element().unwrap_or(&Type::U8));
        let start = match &pointer.kind {
            ExprKind::Address(place) => return Designator::place(module, place),
            ExprKind::Convert(operand) if operand.ty.is_pointer() => return inner(operand),
            ExprKind::Offset(operands) => {
                let [base, count] = &**operands;
                return Ok(inner(base)?.advance(count.clone(), scale));
            }
            ExprKind::Load(place) => match &place.kind {
                PlaceKind::Described(base, DescriptorWord::Data) => {
                    Designator::place(module, base)?.then(through_descriptor(module, base))
                }
                _ => {
                    Designator::place(module, place)?.then(Step::Through { descriptor_bytes: None })
                }
            },
            _ => {
                Designator::new(Root::Address(pointer.clone()), Vec::new(), Type::U8, Expr::i64(1))
            }
        };
        Ok(start.then(Step::Index(Subscript::element(Expr::i64(0), scale))))
    }

    /// Moves on by `count` elements, in the last subscript if that counts the same elements.
    fn advance(mut self, count: Expr, scale: Expr) -> Designator {
        match self.steps.last_mut() {
            Some(Step::Index(last)) if same(&last.scale, &scale) => {
                last.lower = last.lower.clone() + count;
                self
            }
            _ => self.then(Step::Index(Subscript::element(count, scale))),
        }
    }

    /// Steps to the data of the descriptor at `place`. Dimensions without a section are whole.
    fn enter_descriptor(&mut self, module: &Module, place: &Place, sections: &[Section]) {
        let Type::Descriptor(descriptor) = &place.ty else { return };
        self.steps.push(through_descriptor(module, place));
        self.arrive(module, descriptor.element.clone());
        self.take_dynamic_size(place);
        let is_whole = |(section, dimension): (&Section, u8)| {
            same(&section.length, &described(place, DescriptorWord::Extent(dimension)))
        };
        let given = sections.iter().zip((0..descriptor.rank).rev());
        let mut inner = given.skip_while(|(section, _)| section.length.as_int() == Some(1)).skip(1);
        self.is_packed = descriptor.owns_data
            && sections.iter().all(|section| section.stride.is_none())
            && inner.all(is_whole);
        let is_absent = described(place, DescriptorWord::Data).is_zero();
        let whole = |length, scale| {
            Subscript::range(Expr::i64(0), is_absent.clone().select(Expr::i64(0), length), scale)
        };
        if descriptor.rank == 0 {
            self.steps.push(Step::Index(whole(Expr::i64(1), self.element_bytes.clone())));
        }
        for (given, dimension) in (0..descriptor.rank).rev().enumerate() {
            let scale = described(place, DescriptorWord::ByteStride(dimension));
            self.steps.push(Step::Index(match sections.get(given) {
                Some(section) => Subscript::section(section, scale),
                None => whole(described(place, DescriptorWord::Extent(dimension)), scale),
            }));
        }
    }

    /// Text and polymorphic records have sizes that only their descriptor knows.
    fn take_dynamic_size(&mut self, place: &Place) {
        let Type::Descriptor(descriptor) = &place.ty else { return };
        self.is_polymorphic = descriptor.is_polymorphic;
        if descriptor.is_polymorphic || descriptor.element == Type::U8 {
            self.element_bytes = described(place, DescriptorWord::ElementBytes);
        }
    }

    pub fn then(mut self, step: Step) -> Designator {
        self.steps.push(step);
        self
    }

    /// None of what the pointer or descriptor at `place` points at: `p[:0]`.
    pub fn zero_length_section(module: &Module, place: &Place) -> Result<Designator, BitField> {
        let through = match place.ty {
            Type::Descriptor(_) => through_descriptor(module, place),
            _ => Step::Through { descriptor_bytes: None },
        };
        let nothing = Subscript::range(Expr::i64(0), Expr::i64(0), Expr::i64(1));
        let mut found = Designator::place(module, place)?.then(through).then(Step::Index(nothing));
        found.arrive(module, Type::U8);
        Ok(found)
    }

    /// Leaves the root's descriptor out of the mapping: only its address of the data counts.
    pub fn ignore_root_descriptor(&mut self) {
        if let Some(Step::Through { descriptor_bytes }) = self.steps.first_mut() {
            *descriptor_bytes = None;
        }
    }

    fn arrive(&mut self, module: &Module, element: Type) {
        self.element_bytes = module.size(&element);
        self.element = element;
        (self.is_polymorphic, self.is_packed) = (false, false);
    }

    /// The first `steps` steps, which arrive at this many bytes of no particular type.
    pub fn prefix(&self, steps: usize, bytes: Expr) -> Designator {
        Designator::new(self.root.clone(), self.steps[..steps].to_vec(), Type::U8, bytes)
    }

    pub fn root_variable(&self) -> Option<VarId> {
        match self.root {
            Root::Variable(variable) => Some(variable),
            Root::Address(_) => None,
        }
    }

    /// Whether the item is part of its root's own storage.
    pub fn is_direct(&self) -> bool {
        !self.steps.iter().any(Step::is_through)
    }

    /// Whether the item is part of its root, counting what descriptors describe as part of them.
    pub fn is_component(&self) -> bool {
        !matches!(
            self.steps.iter().find(|step| step.is_through()),
            Some(Step::Through { descriptor_bytes: None })
        )
    }

    /// The fields on the way to the item.
    pub fn fields(&self) -> impl Iterator<Item = Field> + Clone {
        self.steps
            .iter()
            .filter_map(|step| if let Step::Field(field) = step { Some(*field) } else { None })
    }

    /// Whether `other` is sure to be this one object, or to be reached from it.
    pub fn leads_to(&self, other: &Designator) -> bool {
        let same_step = |(a, b): (&Step, &Step)| match (a, b) {
            (Step::Field(a), Step::Field(b)) => a == b,
            (Step::Through { .. }, Step::Through { .. }) => true,
            (Step::Index(a), Step::Index(b)) => {
                a.length.is_none() && b.length.is_none() && same(&a.lower, &b.lower)
            }
            _ => false,
        };
        self.root_variable().is_some_and(|root| other.root_variable() == Some(root))
            && self.steps.len() <= other.steps.len()
            && self.steps.iter().zip(&other.steps).all(same_step)
    }

    /// Every expression that evaluating the item evaluates.
    pub fn operands_mut(&mut self) -> Vec<&mut Expr> {
        let mut found = vec![&mut self.element_bytes];
        if let Root::Address(address) = &mut self.root {
            found.push(address);
        }
        for step in &mut self.steps {
            if let Step::Index(subscript) = step {
                found.extend(subscript.operands_mut());
            }
        }
        found
    }
}

fn through_descriptor(module: &Module, descriptor: &Place) -> Step {
    Step::Through { descriptor_bytes: module.size_of(&descriptor.ty) }
}

pub fn described(descriptor: &Place, word: DescriptorWord) -> Expr {
    let ty = word.ty();
    let kind = PlaceKind::Described(Box::new(descriptor.clone()), word);
    Place { kind, ty, access: descriptor.access }.load()
}
