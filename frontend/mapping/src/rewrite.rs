//! Replaces each request that the runtime has no entry for with ones that it has.

use abi::map::MapFlags;
use hir::{Expr, Type};

use crate::designator::{Field, Step, Subscript};
use crate::planner::{Planner, Purpose};
use crate::request::{MOTION, POINTER_BYTES, Request};
use crate::strided::is_contiguous;
use crate::{Range, Rule};

impl Planner<'_> {
    pub fn rewrite(&mut self, requests: Vec<Request>) -> Vec<Request> {
        let mut rewritten = Vec::new();
        for mut request in self.open_overlapped_mappers(requests) {
            let root = request.designator.root_variable().map(|root| &self.module[root]);
            // The descriptor of an argument is made for one call, and so is never on the device.
            if root.is_some_and(|it| it.is_restrict) {
                request.designator.ignore_root_descriptor();
            }
            while let Some(table) = self.split_pointer_table(&mut request) {
                if self.purpose != Purpose::Update {
                    rewritten.push(table);
                }
            }
            if self.purpose != Purpose::Update {
                rewritten.extend(descriptors(&request));
                self.spare_constant(&mut request);
                rewritten.extend(split_storage(&mut request));
            }
            self.split_runs(&mut request);
            rewritten.push(request);
        }
        rewritten
    }

    /// Turns `p[0:n][0:m]`, where `p[i]` is a pointer, into `p[i][0:m]` for each `i`, and returns
    /// the table of pointers `p[0:n]`.
    fn split_pointer_table(&mut self, request: &mut Request) -> Option<Request> {
        let steps = &request.designator.steps;
        let first = steps.iter().position(|step| step.section().is_some())?;
        let through = first + steps[first..].iter().position(Step::is_through)?;
        let pointers = request.designator.prefix(through, Expr::i64(POINTER_BYTES));
        let table = request.companion(pointers, MapFlags::TO, Rule::PointerTable);
        for step in first..through {
            self.iterate_over(request, step);
        }
        let followed = request.designator.steps[..=through].iter().filter(|step| step.is_through());
        request.pointers_mapped = request.pointers_mapped.map(|_| followed.count());
        Some(table)
    }

    /// Only the runtime can apply a mapper to a section with gaps. Where generated code calls the
    /// mapper, each contiguous run gets an entry.
    fn split_runs(&mut self, request: &mut Request) {
        let is_generated =
            matches!(self.purpose, Purpose::Mapper(_)) || !request.iterators.is_empty();
        for step in 0..request.designator.steps.len() {
            if is_generated && request.expansion.is_some() && !is_contiguous(&request.designator) {
                self.iterate_over(request, step);
            }
        }
    }

    /// Replaces the step, if it is a section, with one element that a new iterator picks.
    fn iterate_over(&mut self, request: &mut Request, step: usize) {
        let step = &mut request.designator.steps[step];
        let Some(Subscript { lower, length: Some(end), stride, scale }) = step.section().cloned()
        else {
            return;
        };
        let variable = self.module.temporary(Type::I64);
        request.iterators.push(Range { variable, begin: Expr::i64(0), end, step: Expr::i64(1) });
        let index = lower + self.module.load(variable) * stride.unwrap_or(Expr::i64(1));
        *step = Step::Index(Subscript::element(index, scale));
    }

    /// A constant cannot have changed, and may lie in read-only memory.
    fn spare_constant(&self, request: &mut Request) {
        let root = request.designator.root_variable();
        if request.designator.is_direct()
            && request.expansion.is_none()
            && root.is_some_and(|root| self.module[root].is_constant)
        {
            request.flags.remove(MapFlags::FROM);
        }
    }
}

/// A mapper that sees an item in parts cannot allocate it. Returns a request that does.
fn split_storage(request: &mut Request) -> Option<Request> {
    let designator = &request.designator;
    request.expansion.filter(|_| designator.is_polymorphic || !is_contiguous(designator))?;
    let storage = Request { flags: request.flags - MOTION, expansion: None, ..request.clone() };
    request.is_contents = true;
    Some(storage)
}

/// The descriptors through which the device must reach an item. Each is allocated whole, and all
/// but its address always goes to the device: so its bounds are current there, and nothing ever
/// comes back.
fn descriptors(request: &Request) -> Vec<Request> {
    let steps = request.designator.steps.iter().enumerate().filter(|(_, step)| step.is_through());
    let mut found = Vec::new();
    for (index, step) in steps.skip(request.pointers_mapped.unwrap_or(usize::MAX)) {
        let Step::Through { descriptor_bytes: Some(bytes) } = *step else { continue };
        let bounds = (POINTER_BYTES, bytes as i64 - POINTER_BYTES, MapFlags::ALWAYS);
        for (offset, bytes, modifier) in [(0, POINTER_BYTES, MapFlags::empty()), bounds] {
            let field = Step::Field(Field { offset: offset as u64, position: 0 });
            let part = request.designator.prefix(index, Expr::i64(bytes)).then(field);
            let mut part = request.companion(part, MapFlags::TO, Rule::Descriptor);
            part.flags = part.clone().into_support().flags | modifier;
            found.push(part);
        }
    }
    found
}
