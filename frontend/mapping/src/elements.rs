//! Sees to the members that a region reaches in ways that only the kernel knows: through the
//! elements of an array, as in `cells(i)%v`, or by handing a whole record to a procedure.

use abi::map::MapFlags;
use directives::Standard;
use hir::visit::Visitor;
use hir::{DescriptorWord, Expr, Length, Module, Place, PlaceKind, Stmt, Type, VarId, rt};
use indexmap::IndexMap;
use source::Span;

use crate::designator::{Designator, Step, described};
use crate::members::describer;
use crate::request::{MOTION, Request, whole_variable};
use crate::{Origin, Range, Rule};

/// One use of each member, by its positions at each depth. A use of a whole record has none.
pub type Used = IndexMap<Vec<u32>, Place>;

pub fn used_members(body: &[Stmt]) -> IndexMap<VarId, Used> {
    struct Finder(IndexMap<VarId, Used>);
    impl Visitor for Finder {
        fn place(&mut self, place: &Place) {
            let Some((root, path, is_indexed)) = path(place) else { return self.walk_place(place) };
            if is_indexed || path.is_empty() {
                self.0.entry(root).or_default().entry(path).or_insert_with(|| place.clone());
            }
            let mut part = place;
            loop {
                part = match &part.kind {
                    PlaceKind::Field(record, _) => record,
                    PlaceKind::Index(array, index) => {
                        self.expr(index);
                        array
                    }
                    PlaceKind::Element(_, indices) => return self.exprs(indices),
                    _ => return,
                };
            }
        }
    }
    let mut finder = Finder(IndexMap::new());
    finder.block(body);
    finder.0
}

/// The variable that holds a place, the fields on the way, and whether an element is on it too.
fn path(place: &Place) -> Option<(VarId, Vec<u32>, bool)> {
    hir::visit::with_stack(|| match &place.kind {
        PlaceKind::Var(variable) => Some((*variable, Vec::new(), false)),
        PlaceKind::Element(array, _) => Some((array.as_variable()?, Vec::new(), true)),
        PlaceKind::Index(array, _) => path(array).map(|(root, fields, _)| (root, fields, true)),
        PlaceKind::Field(record, position) => path(record).map(|(root, fields, is_indexed)| {
            (root, [fields, vec![*position]].concat(), is_indexed)
        }),
        PlaceKind::Deref(pointer) => Some((describer(pointer)?, Vec::new(), false)),
        PlaceKind::Described(..) => None,
    })
}

/// What a region needs of a mapped variable besides the `requests` so far.
pub fn complete(
    module: &mut Module,
    variable: VarId,
    used: &Used,
    requests: &[Request],
    span: Span,
    standard: Standard,
) -> Vec<Request> {
    let whole = whole_variable(module, variable, span);
    let origin = Origin::new(&whole.text, span, Rule::UsedMember);
    let listed = requests.iter().map(|request| &request.designator);
    let listed = Vec::from_iter(listed.filter(|item| item.root_variable() == Some(variable)));
    let is_listed = |(path, place): (&Vec<u32>, &Place)| {
        let member = Designator::place(module, place);
        !path.is_empty()
            && member.is_ok_and(|member| {
                listed.iter().any(|item| member.fields().zip(item.fields()).all(|(a, b)| a == b))
            })
    };
    let mut found = Vec::new();
    if !listed.is_empty()
        && listed.iter().all(|item| is_behind_member(item))
        && !used.iter().all(is_listed)
    {
        let flags = MOTION | MapFlags::IMPLICIT;
        found.extend(Designator::item(module, &whole).ok().map(|mut elements| {
            elements.ignore_root_descriptor();
            Request::new(elements, flags, origin.clone())
        }));
    }
    // OpenMP's copies are deep, and so attach these.
    for (path, member) in used.iter().filter(|_| standard == Standard::OpenAcc) {
        if path.is_empty() || !matches!(member.ty, Type::Descriptor(_)) {
            continue;
        }
        let mut iterators = Vec::new();
        let Some(each) = in_each_element(module, member, &mut iterators) else { continue };
        let Ok(data) = Designator::zero_length_section(module, &each) else { continue };
        // Elements that are present were attached when their data was mapped.
        let (own, zero) = (&whole.place, Expr::i64(0));
        let start = match own.ty {
            Type::Descriptor(_) => described(own, DescriptorWord::Data),
            _ => own.clone().address().convert(Type::byte_pointer()),
        };
        let answer = module.call_runtime(rt::acc_is_present, [start.clone(), Expr::i64(1)]);
        let is_new = (!start.is_zero()).and(answer.is_zero());
        iterators[0].end = is_new.select(iterators[0].end.clone(), zero);
        found.push(Request {
            iterators,
            ..Request::new(data, MapFlags::IMPLICIT, origin.because(Rule::Pointer))
        });
    }
    found
}

/// Whether the item is data that a member's descriptor describes.
fn is_behind_member(item: &Designator) -> bool {
    let mut after = item.steps.iter().skip_while(|step| !matches!(step, Step::Field(_)));
    after.any(|step| matches!(step, Step::Through { descriptor_bytes: Some(_) }))
}

/// The place with a new iterator for each subscript, outermost first. `None` if a size is unknown.
fn in_each_element(
    module: &mut Module,
    place: &Place,
    iterators: &mut Vec<Range>,
) -> Option<Place> {
    let iterate = |module: &mut Module, iterators: &mut Vec<Range>, end| {
        let variable = module.temporary(Type::I64);
        iterators.push(Range { variable, begin: Expr::i64(0), end, step: Expr::i64(1) });
        module.load(variable)
    };
    let kind = match &place.kind {
        PlaceKind::Field(record, position) => {
            PlaceKind::Field(in_each_element(module, record, iterators)?.into(), *position)
        }
        PlaceKind::Index(array, _) => {
            let count = match array.ty {
                Type::Array(_, Length::Fixed(count)) => Expr::i64(count as i64),
                Type::Array(_, Length::Variable(count)) => module.load(count),
                _ => return None,
            };
            let array = in_each_element(module, array, iterators)?;
            PlaceKind::Index(array.into(), iterate(module, iterators, count).into())
        }
        PlaceKind::Element(array, indices) => {
            let index = |dimension| {
                let extent = described(array, DescriptorWord::Extent(dimension));
                described(array, DescriptorWord::Lower(dimension))
                    + iterate(module, iterators, extent)
            };
            PlaceKind::Element(array.clone(), (0..indices.len() as u8).map(index).collect())
        }
        other => other.clone(),
    };
    Some(Place { kind, ..place.clone() })
}
