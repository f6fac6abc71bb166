//! The arrays that a case works on: how the caller holds each, and how it reaches the procedure.

use fastrand::Rng;

use crate::sections::{Section, Triplet, list, pick};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    AssumedShape,
    Optional,
    Contiguous,
    ExplicitShape,
    AssumedSize,
    Pointer,
    Allocatable,
    ModuleVariable,
    Associated,
    Component(Holder, Member),
}

/// The argument that has the component.
#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    Plain,
    Allocatable,
    Pointer,
    Array,
    Class,
    ClassAllocatable,
    ClassArray,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Member {
    Inline,
    Allocatable,
    Pointer,
    /// An allocatable of a record that is a component.
    Nested,
    /// An allocatable of an element of an allocatable component.
    Listed,
    /// An allocatable of the extension, which takes `select type`.
    Extension,
}

/// An array of the caller's, of which operands are sections.
#[derive(Clone)]
struct Parent {
    name: String,
    extents: Vec<i32>,
    /// The dimension that takes one subscript. Without one, the elements are records.
    fixed: Option<usize>,
}

/// What the operands of a case add to its module.
#[derive(Default)]
pub struct Parts {
    pub types: String,
    pub bindings: String,
    pub dummies: String,
    pub openings: String,
    pub closings: String,
    pub storage: String,
    pub set_up: String,
    pub actuals: Vec<String>,
    pub report: String,
    parent: Option<Parent>,
}

pub struct Operand {
    pub number: usize,
    pub kind: Kind,
    pub lowers: Vec<i32>,
    pub whole: Section,
}

impl Holder {
    pub fn is_polymorphic(self) -> bool {
        matches!(self, Holder::Class | Holder::ClassAllocatable | Holder::ClassArray)
    }

    pub fn is_array(self) -> bool {
        matches!(self, Holder::Array | Holder::ClassArray)
    }
}

fn kind(random: &mut Rng) -> Kind {
    use Kind::*;
    if random.u8(..5) < 3 {
        let plain = [AssumedShape, AssumedShape, Optional, Contiguous, ExplicitShape, AssumedSize];
        return pick(
            random,
            &[&plain[..], &[Pointer, Allocatable, ModuleVariable, Associated]].concat(),
        );
    }
    let holder = {
        use Holder::*;
        pick(random, &[Plain, Allocatable, Pointer, Array, Class, ClassAllocatable, ClassArray])
    };
    let members = {
        use Member::*;
        [Inline, Allocatable, Pointer, Nested, Listed, Extension]
    };
    match (holder, pick(random, &members[..5 + usize::from(holder.is_polymorphic())])) {
        // gfortran 12 crashes on this pair.
        (Holder::ClassArray, Member::Inline) => Component(Holder::Array, Member::Inline),
        (holder, member) => Component(holder, member),
    }
}

impl Operand {
    /// `ty` is the type of the elements.
    pub fn new(
        random: &mut Rng,
        number: usize,
        ty: &str,
        whole: &Section,
        parts: &mut Parts,
    ) -> Operand {
        let kind = kind(random);
        let lower = |_| if kind == Kind::Associated { 1 } else { pick(random, &[1, 1, 0, -2, 3]) };
        let operand = Operand {
            number,
            kind,
            lowers: whole.iter().map(lower).collect(),
            whole: whole.clone(),
        };
        match kind {
            Kind::Component(holder, member) => {
                operand.declare_record(random, ty, holder, member, parts)
            }
            _ => operand.declare_array(random, ty, parts),
        }
        operand
    }

    /// The variable that the procedure names.
    pub fn variable(&self) -> String {
        format!("x{}", self.number)
    }

    /// The scalar record that has the component.
    pub fn record(&self) -> String {
        let is_array = matches!(self.kind, Kind::Component(holder, _) if holder.is_array());
        self.variable() + if is_array { "(2)" } else { "" }
    }

    /// The array, as the procedure names it.
    pub fn array(&self) -> String {
        match self.kind {
            Kind::Component(_, member) => self.record() + path(member),
            _ => self.variable(),
        }
    }

    pub fn member(&self) -> Option<Member> {
        if let Kind::Component(_, member) = self.kind { Some(member) } else { None }
    }

    pub fn subscripts(&self, section: &Section, unknown: &str) -> String {
        list(
            section.iter().zip(&self.lowers).map(|(triplet, &lower)| triplet.spell(lower, unknown)),
        )
    }

    pub fn bounds(&self) -> String {
        self.subscripts(&self.whole, "")
    }

    fn colons(&self) -> String {
        list(self.whole.iter().map(|_| ":".to_owned()))
    }

    fn lower_bounds(&self) -> String {
        list(self.lowers.iter().map(|lower| format!("{lower}:")))
    }

    fn fill(&self, array: &str, parts: &mut Parts) {
        let values = format!("[(mod(7 * k + {}, 97), k = 1, size({array}))]", 31 * self.number);
        parts.set_up += &format!("{array} = reshape({values}, shape({array}))\n");
        parts.report += &format!("call note(int([{array}]))\n");
    }

    /// A section of an array of the caller's. Its elements may interleave with another operand's.
    fn section(&self, random: &mut Rng, ty: &str, parts: &mut Parts) -> String {
        // gfortran 12 misreads a pointer to one component of each element.
        let is_plain = self.kind == Kind::Pointer || self.member().is_some();
        let shared =
            parts.parent.clone().filter(|it| random.bool() && (it.fixed.is_some() || !is_plain));
        let parent = shared.unwrap_or_else(|| self.new_parent(random, ty, is_plain, parts));
        let steps = [1, 1, 1, 2, 3, -1, -2];
        let triplet = |(&extent, own): (&i32, &Triplet)| {
            Triplet::whole(extent).part(random, own.count, &steps).spell(1, "")
        };
        let mut subscripts = Vec::from_iter(parent.extents.iter().zip(&self.whole).map(triplet));
        parts.parent = Some(parent.clone());
        match parent.fixed {
            Some(dimension) => {
                subscripts.insert(dimension, (self.number + 1).to_string());
                format!("{}({})", parent.name, list(subscripts))
            }
            None => format!("{}({})%c{}", parent.name, list(subscripts), self.number),
        }
    }

    fn new_parent(&self, random: &mut Rng, ty: &str, is_plain: bool, parts: &mut Parts) -> Parent {
        let name = format!("parent{}", self.number);
        let extents =
            Vec::from_iter(self.whole.iter().map(|it| it.count + pick(random, &[0, 0, 1, 4, 8])));
        let fixed = (is_plain || random.u8(..4) > 0).then(|| random.usize(..=extents.len()));
        let mut declared = Vec::from_iter(extents.iter().map(i32::to_string));
        if let Some(dimension) = fixed {
            declared.insert(dimension, "3".into());
            parts.storage += &format!("{ty}, target :: {name}({})\n", list(declared));
            self.fill(&name, parts);
        } else {
            parts.types += &format!("type cell{}\n{ty} :: c0, c1, c2\nend type\n", self.number);
            parts.storage +=
                &format!("type(cell{}), target :: {name}({})\n", self.number, list(declared));
            (0..3).for_each(|part| self.fill(&format!("{name}%c{part}"), parts));
        }
        Parent { name, extents, fixed }
    }

    fn declare_array(&self, random: &mut Rng, ty: &str, parts: &mut Parts) {
        let (x, colons, lowers, bounds) =
            (self.variable(), self.colons(), self.lower_bounds(), self.bounds());
        let (mut dummy, mut actual) = (x.clone(), x.clone());
        let (attributes, shape) = match self.kind {
            Kind::Optional => (", optional", lowers.clone()),
            Kind::Contiguous => (", contiguous", lowers.clone()),
            Kind::ExplicitShape => ("", self.subscripts(&self.whole, pick(random, &["", "+z"]))),
            Kind::AssumedSize => ("", format!("{}*", &bounds[..=bounds.rfind(':').unwrap_or(0)])),
            Kind::Pointer => (", pointer", colons.clone()),
            Kind::Allocatable | Kind::ModuleVariable => (", allocatable", colons.clone()),
            _ => ("", lowers.clone()),
        };
        let declaration = format!("{ty}{attributes} :: {x}({shape})\n");
        match self.kind {
            Kind::Pointer => {
                let target = self.section(random, ty, parts);
                parts.storage += &declaration;
                parts.set_up += &format!("{x}({lowers}) => {target}\n");
            }
            Kind::Allocatable | Kind::ModuleVariable => {
                let is_global = self.kind == Kind::ModuleVariable;
                *(if is_global { &mut parts.types } else { &mut parts.storage }) += &declaration;
                parts.set_up += &format!("allocate({x}({bounds}))\n");
                self.fill(&x, parts);
                if is_global {
                    return;
                }
            }
            _ => actual = self.section(random, ty, parts),
        }
        if self.kind == Kind::Associated {
            dummy = format!("given{}", self.number);
            let reversed = list(self.whole.iter().map(|it| format!("{}:1:-1", it.count)));
            parts.openings += &format!("associate ({x} => {dummy}({reversed}))\n");
            parts.closings.insert_str(0, "end associate\n");
        }
        parts.dummies += &format!("{ty}{attributes} :: {dummy}({shape})\n");
        parts.actuals.push(format!("{dummy}={actual}"));
    }

    fn declare_types(&self, ty: &str, member: Member, parts: &mut Parts) {
        let (n, colons) = (self.number, self.colons());
        let allocatable = format!("{ty}, allocatable :: v({colons})\n");
        let (inherited, own) = match member {
            Member::Inline => (format!("{ty} :: v({})\n", self.bounds()), ""),
            Member::Allocatable => (allocatable.clone(), ""),
            Member::Pointer => (format!("{ty}, pointer :: v({colons})\n"), ""),
            Member::Nested => (format!("type(leaf{n}) :: inner\n"), ""),
            Member::Listed => (format!("type(leaf{n}), allocatable :: inners(:)\n"), ""),
            Member::Extension => (String::new(), &*allocatable),
        };
        parts.types += &format!(
            "type leaf{n}\n{allocatable}end type\n\
             type base{n}\ninteger :: tag = 2\n{inherited}contains\nprocedure :: weight => base_weight{n}\nend type\n\
             type, extends(base{n}) :: child{n}\ninteger :: more = 5\n{own}\
             contains\nprocedure :: weight => child_weight{n}\nend type\n"
        );
        for (name, value) in [("base", "this%tag"), ("child", "this%tag * this%more")] {
            parts.bindings += &format!(
                "pure integer function {name}_weight{n}(this)\nclass({name}{n}), intent(in) :: this\n\
                 {name}_weight{n} = {value}\nend function\n"
            );
        }
    }

    fn declare_record(
        &self,
        random: &mut Rng,
        ty: &str,
        holder: Holder,
        member: Member,
        parts: &mut Parts,
    ) {
        self.declare_types(ty, member, parts);
        let (n, x) = (self.number, self.variable());
        let is_child = holder.is_polymorphic() && (member == Member::Extension || random.bool());
        let dynamic = format!("{}{n}", if is_child { "child" } else { "base" });
        let declared =
            format!("{}(base{n})", if holder.is_polymorphic() { "class" } else { "type" });
        let (attributes, shape) = match holder {
            Holder::Allocatable | Holder::ClassAllocatable => (", allocatable", ""),
            Holder::Pointer => (", pointer", ""),
            Holder::Array | Holder::ClassArray => ("", "(:)"),
            Holder::Plain | Holder::Class => ("", ""),
        };
        parts.dummies += &format!("{declared}{attributes} :: {x}{shape}\n");
        let (mut actual, mut records) = (x.clone(), vec![x.clone()]);
        if holder.is_array() {
            parts.storage += &format!("type({dynamic}) :: {x}(5)\n");
            actual += pick(random, &["(2:4)", "(1:5:2)", "(4:1:-1)", "(5:1:-2)"]);
            records = Vec::from_iter((1..=5).map(|index| format!("{x}({index})")));
        } else if attributes.is_empty() {
            parts.storage += &format!("type({dynamic}) :: {x}\n");
        } else {
            parts.storage += &format!("{declared}{attributes} :: {x}\n");
            parts.set_up += &format!("allocate({dynamic} :: {x})\n");
        }
        parts.actuals.push(format!("{x}={actual}"));

        let guard =
            format!("select type ({x})\n{} is (child{n})\n", pick(random, &["type", "class"]));
        let needs_guard = member == Member::Extension && holder == Holder::ClassAllocatable;
        let around = |parts: &mut Parts, text: &str| {
            [&mut parts.set_up, &mut parts.report]
                .into_iter()
                .filter(|_| needs_guard)
                .for_each(|it| *it += text)
        };
        around(parts, &guard);
        let target = (member == Member::Pointer).then(|| self.section(random, ty, parts));
        for record in records {
            let array = format!("{record}{}", path(member));
            if member == Member::Listed {
                parts.set_up += &format!("allocate({record}%inners(3))\n");
            }
            match &target {
                Some(target) => {
                    parts.set_up += &format!("{array}({}) => {target}\n", self.lower_bounds())
                }
                None if member == Member::Inline => self.fill(&array, parts),
                None => {
                    parts.set_up += &format!("allocate({array}({}))\n", self.bounds());
                    self.fill(&array, parts);
                }
            }
            parts.report += &format!("call note([{record}%weight()])\n");
        }
        around(parts, "end select\n");
        if member == Member::Extension {
            parts.openings += &guard;
            parts.closings.insert_str(0, "end select\n");
        }
    }
}

fn path(member: Member) -> &'static str {
    match member {
        Member::Nested => "%inner%v",
        Member::Listed => "%inners(2)%v",
        _ => "%v",
    }
}
