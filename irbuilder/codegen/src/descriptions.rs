//! Tells the sanitizer what only the source knows of each access: its name and its position. That
//! is metadata, in the form of [`abi::check::DESCRIPTION`], and changes no instruction.

use abi::check::Event;
use hir::{Access, Expr, LoopHints, Place, VarId};
use inkwell::values::{CallSiteValue, MetadataValue};
use source::Span;

use crate::generator::Generator;
use crate::spelling::{Speller, Spelling};

/// `None` unless the options ask for descriptions.
pub type Description<'ctx> = Option<MetadataValue<'ctx>>;

#[derive(Default)]
pub struct Describer {
    speller: Speller,
    /// The variable on the left of the assignment whose value is being translated.
    assigned: Option<String>,
    is_exempting: bool,
}

/// Where a word stands in a line.
fn occurrences<'a>(text: &'a [u8], word: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_name = |at: Option<&u8>| at.is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_');
    (0..text.len()).filter(move |&at| {
        let end = at + word.len();
        text.get(at..end).is_some_and(|found| found.eq_ignore_ascii_case(word.as_bytes()))
            && !is_name(at.checked_sub(1).map(|before| &text[before]))
            && !is_name(text.get(end))
    })
}

impl<'ctx> Generator<'_, 'ctx> {
    pub fn description_of(&self, place: &Place) -> Description<'ctx> {
        self.options.describes_accesses.then(|| {
            let mut event = Event::empty();
            event.set(Event::AGGREGATE, place.ty.is_aggregate());
            event.set(Event::AMONG_THREADS, place.access.contains(Access::AMONG_THREADS));
            event.set(Event::AMONG_TEAMS, place.access.contains(Access::AMONG_TEAMS));
            let spelling = self.frame.describer.speller.place(self.hir, place);
            self.description(spelling, self.frame.span, event, place.as_variable())
        })
    }

    /// Of the memory that a pointer points at.
    pub fn description_behind(&self, pointer: &Expr) -> Description<'ctx> {
        (self.options.describes_accesses && pointer.ty.is_pointer()).then(|| {
            let spelling = self.frame.describer.speller.target(self.hir, pointer);
            self.description(spelling, self.frame.span, Event::empty(), None)
        })
    }

    /// For an access that is the compiler's own business.
    pub fn exemption(&self) -> Description<'ctx> {
        self.options.describes_accesses.then(|| self.ir.node(&[]))
    }

    /// Exempts all the accesses that `translate` makes.
    pub fn exempting<R>(&mut self, translate: impl FnOnce(&mut Self) -> R) -> R {
        let before = std::mem::replace(&mut self.frame.describer.is_exempting, true);
        let result = translate(self);
        self.frame.describer.is_exempting = before;
        result
    }

    /// Translates the value of an assignment.
    pub fn assigning<R>(
        &mut self,
        place: &Place,
        value: &Expr,
        translate: impl FnOnce(&mut Self) -> R,
    ) -> R {
        if !self.options.describes_accesses {
            return translate(self);
        }
        let describer = &mut self.frame.describer;
        describer.assigned = describer.speller.place(self.hir, place).map(|it| it.variable);
        let result = translate(self);
        self.frame.describer.assigned = None;
        self.frame.describer.speller.note_assignment(self.hir, place, value);
        result
    }

    /// Marks a point in a loop that threads share on the program's word.
    pub fn describe_loop_event(&mut self, hints: &LoopHints, event: Event) {
        if let Some(directive) = hints.promise.filter(|_| hints.is_shared)
            && self.options.describes_accesses
            && !self.ir.is_dead()
            && let Some(marker) = self.call_intrinsic("donothing", &[], None)
        {
            let description = self.description(None, directive, event, None);
            self.describe_call(marker, [(0, Some(description))]);
        }
    }

    /// Each description comes with the index of its operand.
    pub fn describe_call(
        &self,
        call: CallSiteValue<'ctx>,
        operands: impl IntoIterator<Item = (usize, Description<'ctx>)>,
    ) {
        let instruction = call.try_as_basic_value();
        let instruction =
            instruction.basic().map(crate::ir::instruction).or(instruction.instruction());
        for (instruction, (index, description)) in instruction.into_iter().cycle().zip(operands) {
            self.ir.describe(instruction, index, description);
        }
    }

    /// Its label points at the variable, if the line spells it.
    fn description(
        &self,
        spelling: Option<Spelling>,
        span: Span,
        event: Event,
        variable: Option<VarId>,
    ) -> MetadataValue<'ctx> {
        if self.frame.describer.is_exempting {
            return self.ir.node(&[]);
        }
        let (mut span, mut name) = (self.sources.site(span), String::new());
        if let Some(Spelling { variable, rest, .. }) = spelling {
            let line = self.sources.locate(span);
            let text = line.and_then(|it| it.text.get(it.column as usize - 1..));
            let is_on_right = self.frame.describer.assigned.as_ref() == Some(&variable);
            let starts = occurrences(text.unwrap_or_default(), &variable);
            span.start += starts.take(1 + usize::from(is_on_right)).last().unwrap_or(0) as u32;
            name = variable + &rest;
        }
        let number = variable.map_or(0, |it| it.into_raw().into_u32());
        self.ir.named_node(
            &hir::label(self.sources, &name, span).encode_item(),
            &[self.ir.i32(event.bits()).into(), self.ir.i64(number.into()).into()],
        )
    }
}
