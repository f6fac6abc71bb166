//! A call of a procedure that gfortran compiled, where its convention is not Ferry's.
//!
//! The call passes, in this order: where the result goes, the arguments, a flag for each optional one
//! that has `value`, and the lengths of text.

use hir::{DescriptorWord, Expr, Place};

use super::arguments::{self, absent_without_data};
use super::context::{Lowering, Value};
use super::convention::passes_length;
use super::foreign_descriptors::{self as descriptors, Described};
use super::layout::{self, Layout};
use super::object::word;
use super::{array, c_descriptors, functions, lifecycle};
use crate::tree::{Attributes, Procedure, SymbolId, Type};

pub struct ForeignCall<'p> {
    procedure: &'p Procedure,
    /// What comes before the arguments.
    hidden: Vec<Expr>,
    arguments: Vec<Expr>,
    flags: Vec<Expr>,
    lengths: Vec<Expr>,
    /// Brings back what the procedure has done to allocatables and pointers.
    afterwards: hir::Block,
    /// Receives what the function returns.
    returned: Option<Place>,
}

fn address_if(present: Expr, place: Place) -> Expr {
    present.select(place.address().convert(hir::Type::byte_pointer()), Expr::null())
}

fn may_change(layout: &Layout) -> bool {
    layout.attributes & Attributes::INTENT != Attributes::IN
}

impl<'p> ForeignCall<'p> {
    /// `chosen` receives the number of an alternate return.
    pub fn new(procedure: &'p Procedure, chosen: Option<Place>) -> ForeignCall<'p> {
        let (hidden, arguments, flags, lengths, afterwards) = Default::default();
        ForeignCall { procedure, hidden, arguments, flags, lengths, afterwards, returned: chosen }
    }

    pub fn emit(mut self, cx: &mut Lowering, callee: Expr, actuals: Vec<Option<Value>>) {
        for (&dummy, actual) in std::iter::zip(self.procedure.dummies(), actuals) {
            self.argument(cx, dummy, actual);
        }
        let ForeignCall { hidden, arguments, flags, lengths, afterwards, returned, .. } = self;
        let ty = returned.as_ref().map_or(hir::Type::Void, |place| place.ty.clone());
        let call =
            functions::call_expr(cx, callee, [hidden, arguments, flags, lengths].concat(), ty);
        cx.emit(match returned {
            Some(place) => place.assign(call),
            None => call.eval(),
        });
        cx.out.extend(afterwards);
    }

    fn argument(&mut self, cx: &mut Lowering, dummy: SymbolId, actual: Option<Value>) {
        let layout = layout::fixed_layout(cx, dummy);
        let has = |attributes| layout.attributes.intersects(attributes);
        let value = actual.filter(|it| it.ty != Type::Null || has(Attributes::HOLDER));
        let may_be_absent = has(Attributes::OPTIONAL) && !has(Attributes::HOLDER);
        let value = value.map(|it| if may_be_absent { absent_without_data(it) } else { it });
        let is_deferred = cx.program()[dummy]
            .as_object()
            .is_some_and(|it| it.length == crate::tree::Length::Deferred);
        if passes_length(self.procedure, layout.ty) && !(is_deferred && value.is_some()) {
            self.lengths.push(value.as_ref().map_or(Expr::i64(0), Value::text_length));
        }
        let passed = match value {
            _ if layout.attributes.contains(Attributes::VALUE | Attributes::OPTIONAL) => {
                let present = cx.keep(value.as_ref().map_or(Expr::bool(false), Value::is_present));
                let absent = Expr::zero(layout.ty.scalar());
                self.flags.push(present.clone().convert(hir::Type::I32));
                value.map_or(absent.clone(), |value| present.select(value.scalar(), absent))
            }
            None => Expr::null(),
            Some(value) if matches!(layout.ty, Type::Procedure(_)) => {
                match has(Attributes::POINTER) {
                    true => arguments::argument(cx, self.procedure, &layout, value),
                    false => value.scalar(),
                }
            }
            Some(value) if has(Attributes::VALUE) && layout.ty == Type::Character => {
                array::address(cx, &value).deref_as(hir::Type::U8).load()
            }
            Some(value) if layout.is_polymorphic => with_table(cx, &value),
            Some(value) if has(Attributes::HOLDER) => self.holder(cx, &layout, value, is_deferred),
            Some(value) if layout.is_described() || has(Attributes::ANY_RANK) => {
                self.described(cx, &layout, value)
            }
            Some(value) => arguments::argument(cx, self.procedure, &layout, value),
        };
        self.arguments.push(passed);
    }

    /// For an assumed shape or rank.
    fn described(&self, cx: &mut Lowering, layout: &Layout, value: Value) -> Expr {
        let is_interoperable = self.procedure.is(Attributes::BIND);
        let (present, is_scalar) = (cx.keep(value.is_present()), value.rank() == 0);
        let value = array::in_memory(cx, value).with(|object| {
            if object.dynamic.take().is_some() {
                object.is_contiguous = is_scalar;
            }
        });
        let value = match layout.attributes.contains(Attributes::CONTIGUOUS) {
            true => array::contiguous(cx, value, may_change(layout)),
            false if is_interoperable => value,
            false => with_whole_strides(cx, value, may_change(layout)),
        };
        let bytes = layout::element_bytes(cx, &value);
        let what = Described { ty: value.ty, rank: value.rank() as u8, bytes, is_pointer: false };
        let ours =
            cx.declare(layout::descriptor_type(cx, value.ty, None, value.rank(), false, false));
        let theirs = if is_interoperable { ours.clone() } else { descriptors::empty(cx, &what) };
        cx.when(present.clone(), |cx| {
            array::describe(cx, &ours, &value);
            match is_interoperable {
                true => {
                    let header = c_descriptors::header(cx, &value, layout.attributes);
                    c_descriptors::make_interoperable(cx, &ours, value.rank(), header)
                }
                false => descriptors::export(cx, &ours, &theirs, &what),
            }
        });
        if !is_interoperable && value.true_rank().as_int().is_none() {
            descriptors::set_rank(cx, &theirs, &what, value.true_rank());
        }
        address_if(present, theirs)
    }

    /// For an allocatable or a pointer. gfortran has the caller free one with `intent(out)`.
    fn holder(
        &mut self,
        cx: &mut Lowering,
        layout: &Layout,
        value: Value,
        is_deferred: bool,
    ) -> Expr {
        let present = cx.keep(value.is_present());
        if layout.attributes & (Attributes::INTENT | Attributes::HOLDER)
            == Attributes::OUT | Attributes::ALLOCATABLE
        {
            cx.when(present.clone(), |cx| lifecycle::destroy(cx, &value));
        }
        let length = value.length.clone().filter(|_| !is_deferred);
        let address = arguments::argument(cx, self.procedure, layout, value);
        let absent =
            cx.define(Expr::zero(layout.stored.clone())).address().convert(address.ty.clone());
        let ours = cx.keep(present.clone().select(address, absent)).deref_as(layout.stored.clone());
        self.lengths
            .extend(is_deferred.then(|| word(&ours, DescriptorWord::ElementBytes).address()));
        address_if(present, self.shadow(cx, &ours, layout, length))
    }

    /// gfortran's form of an allocatable or a pointer, which is copied back after the call. A scalar is
    /// only its address, and a deferred length is changed in place.
    fn shadow(
        &mut self,
        cx: &mut Lowering,
        ours: &Place,
        layout: &Layout,
        length: Option<Expr>,
    ) -> Place {
        let size = word(ours, DescriptorWord::ElementBytes);
        let bytes = match layout.ty {
            Type::Character => length.unwrap_or(size.clone().load()),
            ty => cx.module.size(&layout::lowered(cx, ty, None)),
        };
        if layout.rank == 0 {
            self.afterwards.extend(may_change(layout).then(|| size.assign(bytes)));
            return word(ours, DescriptorWord::Data);
        }
        let is_pointer = layout.attributes.contains(Attributes::POINTER);
        let what = Described { ty: layout.ty, rank: layout.rank as u8, bytes, is_pointer };
        let theirs = descriptors::empty(cx, &what);
        descriptors::export(cx, ours, &theirs, &what);
        if may_change(layout) {
            self.afterwards.extend(cx.block(|cx| descriptors::import(cx, &theirs, ours, &what)));
        }
        theirs
    }

    /// Makes room for a function's result. Unless it is allocatable or a pointer, it has this size.
    pub fn result(
        &mut self,
        cx: &mut Lowering,
        result: SymbolId,
        length: Option<Expr>,
        shape: Vec<Expr>,
    ) -> Value {
        let layout = layout::fixed_layout(cx, result);
        let is_text = passes_length(self.procedure, layout.ty);
        let is_returned = layout.rank == 0 && !is_text;
        if layout.attributes.intersects(Attributes::HOLDER) {
            let ours = cx.define(Expr::zero(layout.stored.clone()));
            match self.shadow(cx, &ours, &layout, None) {
                theirs if is_returned => self.returned = Some(theirs),
                theirs => self.hidden.push(theirs.address()),
            }
            self.hidden
                .extend(is_text.then(|| word(&ours, DescriptorWord::ElementBytes).address()));
            return layout::object(cx, ours, &layout);
        }
        if is_returned {
            let place = cx.declare(layout::lowered(cx, layout.ty, None));
            self.returned = Some(place.clone());
            return Value { length: layout.length, ..Value::at(layout.ty, place) };
        }
        let buffer = array::temporary(cx, layout.ty, length.clone(), shape);
        self.hidden.push(match layout.rank {
            0 => array::address(cx, &buffer),
            rank => {
                let bytes = layout::element_bytes(cx, &buffer);
                let what = Described { ty: layout.ty, rank: rank as u8, bytes, is_pointer: false };
                let (ours, theirs) =
                    (array::descriptor(cx, &buffer), descriptors::empty(cx, &what));
                descriptors::export(cx, &ours, &theirs, &what);
                theirs.address()
            }
        });
        self.hidden.extend(length);
        buffer
    }
}

/// A polymorphic scalar is the address of the object, and that of gfortran's table for its type.
fn with_table(cx: &mut Lowering, value: &Value) -> Expr {
    let ty = value.ty.derived().filter(|_| value.dynamic().is_none());
    let Some(table) = ty.and_then(|it| cx.program()[it].foreign_table.clone()) else {
        // `meaning` refuses the calls that the source spells out, and this is the assignment of a component.
        cx.error(cx.span, "this calls a procedure that gfortran compiled with an object whose type it cannot know");
        return Expr::null();
    };
    let table = *cx.made.foreign_tables.entry(table.clone()).or_insert_with(|| {
        let symbol = hir::Symbol::new(&*table, hir::Linkage::External);
        cx.module.global(hir::Type::I64, hir::Global { symbol, ..hir::Global::default() })
    });
    cx.module[table].global.iter_mut().for_each(|global| global.is_artificial = false);
    let pair = cx.declare(hir::Type::byte_pointer().array(2));
    let words =
        [array::address(cx, value), cx.module.address(table).convert(hir::Type::byte_pointer())];
    for (position, word) in (0..).zip(words) {
        cx.emit(pair.clone().index(Expr::i64(position)).assign(word));
    }
    address_if(value.is_present(), pair)
}

/// gfortran counts strides in elements, so a section such as `pairs%name` may need a copy.
fn with_whole_strides(cx: &mut Lowering, value: Value, writes_back: bool) -> Value {
    let is_aligned = matches!(value.ty, Type::Integer(_) | Type::Real(_) | Type::Logical(_));
    let Some(object) = value.as_object().filter(|it| !is_aligned && !it.is_contiguous) else {
        return value;
    };
    let (strides, bytes) =
        (object.strides.clone(), layout::element_bytes(cx, &value).max(Expr::i64(1)));
    let is_odd = strides
        .iter()
        .fold(Expr::bool(false), |any, it| any.or(!(it.clone() % bytes.clone()).is_zero()));
    let is_odd = cx.keep(value.is_present().and(is_odd));
    // What is absent is not copied.
    let packed = array::contiguous(
        cx,
        value.with(|object| object.present = Some(is_odd.clone())),
        writes_back,
    );
    packed.with(|object| {
        for (stride, original) in std::iter::zip(&mut object.strides, strides) {
            *stride = is_odd.clone().select(stride.clone(), original);
        }
    })
}
