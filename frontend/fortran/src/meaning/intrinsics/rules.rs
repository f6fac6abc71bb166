//! What the intrinsic procedures ask of their arguments, beyond the type and rank of each.

use std::iter::zip;

use directives::Result;
use source::Span;

use super::results::{named_argument, without_dimension};
use crate::library::intrinsics::{Class, Row};
use crate::meaning::context::Context;
use crate::meaning::definable::is_target;
use crate::meaning::fold::bytes::element_bytes;
use crate::meaning::fold::elements::{integers, values};
use crate::meaning::operators::is_intrinsic_operation;
use crate::meaning::values;
use crate::meaning::values::{common_shape, is_assumed_size, is_null};
use crate::options::Revision;
use crate::tree::SymbolId;
use crate::tree::{Attributes, Expr, Intrinsic, Type};

/// Those that take a BOZ literal.
const TAKE_BITS: &str = "int int2 int8 real dble cmplx dcmplx complex iand ior ieor and or xor bge bgt ble blt dshiftl dshiftr merge_bits";

/// Those whose arguments need not be data with a value.
const TAKE_ANYTHING: &str = "reduce signal alarm present associated null c_loc c_funloc loc c_f_procpointer size lbound ubound shape rank is_contiguous sizeof c_sizeof len";

/// The names of the later revisions, by the first that has them.
const NEWER: [(Revision, &str); 5] = [
    (
        Revision::F2003,
        "command_argument_count get_command get_command_argument get_environment_variable move_alloc new_line same_type_as extends_type_of is_iostat_end is_iostat_eor selected_char_kind",
    ),
    (
        Revision::F2008,
        "acosh asinh atanh bge bgt ble blt dshiftl dshiftr findloc hypot iall iany iparity is_contiguous leadz maskl maskr merge_bits norm2 parity popcnt poppar shifta shiftl shiftr storage_size trailz execute_command_line",
    ),
    (
        Revision::F2008,
        "gamma log_gamma erf erfc erfc_scaled bessel_j0 bessel_j1 bessel_jn bessel_y0 bessel_y1 bessel_yn c_sizeof compiler_options compiler_version",
    ),
    (Revision::F2018, "rank random_init reduce out_of_range"),
    (Revision::F2023, "selected_logical_kind f_c_string"),
];

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|it| it == name)
}

/// A call that is being checked.
struct Rules<'r, 'c> {
    cx: &'r mut Context<'c>,
    call: &'r Intrinsic,
    span: Span,
}

/// Whether the revision of `-std` leaves this name to the program.
pub fn is_too_new(cx: &Context, name: &str) -> bool {
    cx.options.revision < Revision::Extended
        && lists("abort exit flush getarg getenv iargc rand sleep srand system", name)
        || NEWER
            .iter()
            .any(|(revision, names)| *revision > cx.options.revision && lists(names, name))
}

/// Refuses a name that the revision of `-std` lacks.
pub fn check_age(cx: &mut Context, name: &str, span: Span) -> Result<()> {
    let found = NEWER.iter().find(|(_, names)| lists(names, name));
    found.map_or(Ok(()), |(revision, _)| cx.needs(*revision, span, &format!("`{name}`")))
}

pub fn check_call(
    cx: &mut Context,
    spelling: &str,
    row: &Row,
    call: &Intrinsic,
    span: Span,
) -> Result<()> {
    check_age(cx, spelling, span)?;
    for (position, value) in call.given().enumerate() {
        ensure!(
            cx,
            value.ty != Type::Boz || lists(TAKE_BITS, call.name) && spelling != "float",
            value.span,
            "`{spelling}` takes no BOZ literal"
        );
        let is_asked_about = matches!(row.class, Class::Inquiry(_))
            && values::is_assumed_size(cx, value)
            || call.name == "transfer" && position == 1 && is_null(value) && value.ty != Type::Null;
        let is_inquiry =
            matches!(row.class, Class::Inquiry(_)) || lists("c_loc loc null", call.name);
        if is_inquiry
            && cx.program.is_assumed_rank(value)
            && (position == 0 || !lists("size lbound ubound", call.name))
        {
            continue;
        }
        values::require_rank(cx, value)?;
        if !lists(TAKE_ANYTHING, call.name) && !is_asked_about {
            values::require_value(cx, value)?;
        }
    }
    let mut rules = Rules { cx, call, span };
    if let Some(dim) = named_argument(row, call, "dim") {
        let rank = rules.at(0).rank() + usize::from(call.name == "spread");
        rules.need(
            dim.as_int().is_none_or(|it| (1..=rank as i128).contains(&it)),
            &format!("a `dim` from 1 to {rank}"),
        )?;
        let is_optional = rules.cx.program.has(dim, Attributes::OPTIONAL);
        rules.need(
            !is_optional || lists("size cshift eoshift", call.name),
            "a `dim` that is not an optional argument",
        )?;
    }
    if let (Some(mask), Class::Transformational(_), false) =
        (named_argument(row, call, "mask"), row.class, call.name == "unpack")
    {
        common_shape(rules.cx, [rules.at(0), mask], span)?;
    }
    let takes_any_text = matches!(row.class, Class::Elemental(_) | Class::Inquiry(_))
        || row.parameters.iter().all(|it| !it.has('t') || it.has('i'))
        || lists("trim repeat move_alloc", call.name);
    rules.need(
        takes_any_text || call.given().all(|it| it.ty != Type::WideCharacter),
        "text of the default kind",
    )?;
    rules.later_forms()?;
    rules.numbers(spelling)?;
    rules.bits()?;
    rules.arrays()?;
    rules.objects()?;
    rules.interoperation()
}

impl<'r> Rules<'r, '_> {
    fn at(&self, position: usize) -> &'r Expr {
        self.call.get(position).expect("a call has every argument that its row requires")
    }

    fn need(&mut self, holds: bool, what: &str) -> Result<()> {
        ensure!(self.cx, holds, self.span, "`{}` needs {what}", self.call.name);
        Ok(())
    }

    fn same_type(&mut self, first: usize, second: usize) -> Result<()> {
        let (one, Some(other)) = (self.at(first), self.call.get(second)) else { return Ok(()) };
        self.need(
            self.cx.program.is_same_type(one.ty, other.ty),
            "arguments of one type and kind",
        )?;
        self.need(
            one.length.zip(other.length).is_none_or(|(one, other)| one == other),
            "text of one length",
        )
    }

    /// The constant values of an argument must all pass a test.
    fn within(
        &mut self,
        position: usize,
        range: std::ops::RangeInclusive<i128>,
        what: &str,
    ) -> Result<()> {
        let values = self.call.get(position).and_then(integers).unwrap_or_default();
        self.need(
            values.iter().all(|it| range.contains(it)),
            &format!("{what} from {} to {}", range.start(), range.end()),
        )
    }

    fn room(&mut self, position: usize, count: i64) -> Result<()> {
        self.need(
            self.at(position).size().is_none_or(|it| it >= count),
            &format!("room for {count} values"),
        )
    }

    fn is_zero(&self, position: usize) -> bool {
        self.call.get(position).and_then(|it| values(it).ok()).is_some_and(|all| {
            all.iter()
                .any(|it| it.is_zero() || it.as_real().is_some_and(|it| it.negate().bits == 0))
        })
    }

    /// Arguments that only a later revision allows.
    fn later_forms(&mut self) -> Result<()> {
        let (call, program) = (self.call, &self.cx.program);
        let Some(first) = call.given().next() else { return Ok(()) };
        let default = self.cx.kinds().integer;
        let (is_used, revision, what) = match call.name {
            "tan" | "sinh" | "cosh" | "tanh" | "asin" | "acos" | "atan" => {
                (matches!(first.ty, Type::Complex(_)), Revision::F2008, "a complex argument here")
            }
            "min" | "max" | "minval" | "maxval" => {
                (first.ty.is_text(), Revision::F2003, "text as this argument")
            }
            "system_clock" if self.cx.options.revision == Revision::F2023 => {
                let kinds = Vec::from_iter(
                    call.given().filter(|it| it.ty.is_integer()).map(|it| it.ty.kind()),
                );
                (
                    kinds.iter().any(|&it| it != kinds[0] || it < Some(default)),
                    Revision::Extended,
                    "a small integer here, or a mixture of kinds,",
                )
            }
            "system_clock" => (
                call.given().any(|it| it.ty != Type::Integer(default)),
                Revision::F2003,
                "an argument here that is no default integer",
            ),
            "c_loc" => {
                let is_loose = |it: SymbolId| {
                    program[it].is_described() && !program[it].has(Attributes::ALLOCATABLE)
                };
                (
                    first.rank() > 0 && program.entity(first).is_none_or(is_loose),
                    Revision::F2008,
                    "`c_loc` of a section, an array pointer or an assumed shape",
                )
            }
            "c_funloc" => {
                let is_plain = matches!(first.ty, Type::Procedure(id) if program[id].as_procedure().is_some_and(|it| it.dummies.is_some() && !it.is(Attributes::BIND)));
                (is_plain, Revision::F2018, "`c_funloc` of a procedure without `bind(c)`")
            }
            _ => return Ok(()),
        };
        if is_used { self.cx.needs(revision, self.span, what) } else { Ok(()) }
    }

    fn numbers(&mut self, spelling: &str) -> Result<()> {
        let call = self.call;
        let types = Vec::from_iter(call.given().map(|it| it.ty).filter(|&it| it != Type::Boz));
        let is_older =
            |class: &str| spelling != call.name && spelling.starts_with(|it| class.contains(it));
        if is_older("dz") && !lists("dim dfloat dreal dimag dconjg", spelling) {
            self.need(
                types[0].kind() >= Some(8),
                &format!("double precision, where it is called `{spelling}`"),
            )?;
        }
        if lists(
            "mod modulo sign dim max min amax0 amin0 max1 min1 atan2 hypot iand ior ieor and or xor merge_bits",
            call.name,
        ) {
            self.need(
                !types.is_empty()
                    && types
                        .iter()
                        .all(|it| std::mem::discriminant(it) == std::mem::discriminant(&types[0])),
                "arguments of one type, and not only BOZ literals",
            )?;
            let differ = types.iter().any(|it| *it != types[0]);
            self.need(!differ || !lists("merge_bits hypot", call.name), "arguments of one kind")?;
            self.cx.frown(differ, self.span, "mixing kinds in these arguments")?;
        }
        match call.name {
            "mod" | "modulo" => self.need(!self.is_zero(1), "a divisor that is not zero"),
            "merge_bits" | "complex" => self.need(
                self.at(0).ty != Type::Boz || self.at(1).ty != Type::Boz,
                "a type in one of its first two arguments",
            ),
            "nearest" => self.need(!self.is_zero(1), "a direction that is not zero"),
            "atan" => self.need(
                types.len() == 1
                    || types.len() == 2 && types.iter().all(|it| matches!(it, Type::Real(_))),
                "one argument, or two that are real",
            ),
            "atan2" => self.need(
                !self.is_zero(0) || !self.is_zero(1) || self.at(0).rank() > 0,
                "an argument that is not zero",
            ),
            "cmplx" | "dcmplx" => self.need(
                !matches!(self.at(0).ty, Type::Complex(_)) || call.get(1).is_none(),
                "no `y` where `x` is complex",
            ),
            "dprod" => {
                self.need(types.iter().all(|&it| it == self.cx.real_type()), "default reals")
            }
            "bessel_jn" | "bessel_yn" => {
                let given = Vec::from_iter(call.given());
                let is_right = matches!(&types[..], [Type::Integer(_), Type::Real(_)])
                    || matches!(&types[..], [Type::Integer(_), Type::Integer(_), Type::Real(_)])
                        && given.iter().all(|it| it.rank() == 0);
                self.need(
                    is_right && given.iter().all(|it| it.as_int().is_none_or(|it| it >= 0)),
                    "one or two orders that are not negative, and then a real",
                )
            }
            "selected_real_kind" | "ieee_selected_real_kind" => {
                self.need(!types.is_empty(), "an argument")
            }
            "achar" | "char" => {
                let is_wide = call.get(1).and_then(Expr::as_int) == Some(4);
                self.within(0, 0..=if is_wide { u32::MAX.into() } else { 255 }, "a code")
            }
            "index" | "scan" | "verify" | "lge" | "lgt" | "lle" | "llt" => {
                self.need(types[0] == types[1], "text of one kind")
            }
            "iachar" | "ichar" => {
                self.need(self.at(0).length.is_none_or(|it| it == 1), "one character")
            }
            "repeat" => self
                .need(self.at(1).as_int().is_none_or(|it| it >= 0), "a count that is not negative"),
            _ => Ok(()),
        }
    }

    fn bits(&mut self) -> Result<()> {
        let call = self.call;
        let Some(first) = call.given().find(|it| it.ty != Type::Boz) else { return Ok(()) };
        let width = 8 * i128::from(first.ty.kind().unwrap_or(16));
        let number = |position| call.get(position).and_then(Expr::as_int);
        let fits =
            |start, length| number(start).unwrap_or(0) + number(length).unwrap_or(0) <= width;
        match call.name {
            "btest" | "ibset" | "ibclr" => self.within(1, 0..=width - 1, "a position"),
            "shiftl" | "shiftr" | "shifta" => self.within(1, 0..=width, "a shift"),
            "ishft" => self.within(1, -width..=width, "a shift"),
            "ishftc" => {
                let size = number(2).unwrap_or(width);
                self.within(2, 1..=width, "a size")
                    .and_then(|()| self.within(1, -size..=size, "a shift"))
            }
            "dshiftl" | "dshiftr" => {
                let (one, other) = (self.at(0).ty, self.at(1).ty);
                self.need(
                    if one == Type::Boz {
                        other != one
                    } else {
                        other == one || other == Type::Boz
                    },
                    "two integers of one kind",
                )?;
                self.within(2, 0..=width, "a shift")
            }
            "maskl" | "maskr" => self.within(
                0,
                0..=8 * number(1).unwrap_or(self.cx.kinds().integer.into()),
                "a number of bits",
            ),
            "ibits" | "mvbits" => {
                self.within(1, 0..=width, "a position")?;
                self.within(2, 0..=width, "a length")?;
                self.within(4, 0..=width, "a position")?;
                self.same_type(0, 3)?;
                self.need(fits(1, 2) && fits(4, 2), "bits that lie inside the integer")
            }
            _ => Ok(()),
        }
    }

    fn arrays(&mut self) -> Result<()> {
        let call = self.call;
        let rank = |position| call.get(position).map_or(0, Expr::rank);
        let agree = |one: Option<i64>, other: Option<i64>| {
            one.zip(other).is_none_or(|(one, other)| one == other)
        };
        match call.name {
            "transpose" => self.need(rank(0) == 2, "a matrix"),
            "spread" => self.need(rank(0) < 15, "a rank below 15"),
            "merge" if self.at(0).ty.is_integer() && self.at(1).ty.is_integer() => {
                self.same_type(0, 1)
            }
            "merge" => self.same_type(0, 1),
            "findloc" => self.need(
                is_intrinsic_operation(
                    if self.at(0).ty.is_logical() { ".eqv." } else { "==" },
                    &[(self.at(0).ty, 0), (self.at(1).ty, 0)],
                ),
                "a value that compares with the array's",
            ),
            "dot_product" | "matmul" => {
                let (a, b) = (self.at(0), self.at(1));
                self.need(
                    a.ty.is_logical() == b.ty.is_logical(),
                    "two numeric arrays or two logical ones",
                )?;
                self.need(
                    call.name == "dot_product" || matches!((rank(0), rank(1)), (1, 2) | (2, 1 | 2)),
                    "two matrices, or a matrix and a vector",
                )?;
                self.need(
                    agree(a.shape[a.rank() - 1], b.shape[0]),
                    "as many columns in its first argument as rows in its second",
                )
            }
            "cshift" | "eoshift" => {
                let lines = without_dimension(
                    &self.at(0).shape,
                    call.get(if call.name == "cshift" { 2 } else { 3 }),
                );
                let fits = |it: &Expr| {
                    it.rank() == 0
                        || it.rank() == lines.len()
                            && zip(&it.shape, &lines).all(|(one, other)| agree(*one, *other))
                };
                self.need(fits(self.at(1)), "one shift, or one for each line")?;
                if call.name == "cshift" {
                    return Ok(());
                }
                self.need(
                    call.get(2).map_or(self.at(0).ty.kind().is_some(), fits),
                    "one boundary of the array's type, or one for each line",
                )?;
                self.same_type(0, 2)
            }
            "pack" => self.same_type(0, 2),
            "reduce" => self.reduce(),
            "out_of_range" => self.need(
                call.get(2).is_none()
                    || matches!((self.at(0).ty, self.at(1).ty), (Type::Real(_), Type::Integer(_))),
                "a real and an integer mold, where it has `round`",
            ),
            "unpack" => {
                common_shape(self.cx, [self.at(1), self.at(2)], self.span)?;
                self.same_type(0, 2)
            }
            "reshape" => self.reshape(),
            "transfer" => self.need(
                rank(1) == 0
                    || element_bytes(&self.cx.program, self.at(1)) != Some(0)
                    || element_bytes(&self.cx.program, self.at(0)).is_none_or(|it| it == 0)
                    || self.at(0).size().is_none_or(|it| it == 0),
                "a mold whose elements have a size",
            ),
            "random_seed" => self.need(
                call.given()
                    .filter(|it| {
                        !self.cx.program.has(it, Attributes::OPTIONAL | Attributes::HOLDER)
                    })
                    .count()
                    <= 1,
                "one argument at most",
            ),
            "stat" | "lstat" | "fstat" => self.room(1, 13),
            "gmtime" | "ltime" => self.room(1, 9),
            "idate" | "itime" => self.room(0, 3),
            "etime" | "dtime" => self.room(0, 2),
            "signal" | "alarm" => self.need(
                matches!(self.at(1).ty, Type::Integer(_) | Type::Procedure(_)),
                "a procedure or an integer as its handler",
            ),
            "date_and_time" => self.need(
                call.get(3).and_then(Expr::size).is_none_or(|it| it >= 8),
                "room for eight values",
            ),
            _ => Ok(()),
        }
    }

    fn reduce(&mut self) -> Result<()> {
        let array = self.at(0);
        values::require_value(self.cx, array)?;
        let operation =
            if let Type::Procedure(id) = self.at(1).ty { self.cx.procedure(id)? } else { None };
        let operation = operation.filter(|it| it.is(Attributes::PURE) && it.dummies().len() == 2);
        let Some((dummies, result)) =
            operation.as_ref().and_then(|it| Some((it.dummies(), it.result?)))
        else {
            return self.need(false, "a pure function of two arguments as its operation");
        };
        for &id in dummies.iter().chain([&result]) {
            let is_alike = self.cx.object(id)?.is_some_and(|it| {
                self.cx.program.is_same_type(it.ty, array.ty)
                    && it.rank() == 0
                    && !it.is_polymorphic
                    && it.fixed_length().zip(array.length).is_none_or(|(own, other)| own == other)
            });
            let is_plain =
                id == result || !self.cx.program[id].has(Attributes::HOLDER | Attributes::OPTIONAL);
            self.need(
                is_alike && is_plain,
                "an operation that takes and returns plain scalars like its elements",
            )?;
        }
        let marks = |id: SymbolId| {
            self.cx.program[id].attributes
                & (Attributes::VALUE | Attributes::TARGET | Attributes::ASYNCHRONOUS)
        };
        self.need(
            marks(dummies[0]) == marks(dummies[1]),
            "an operation whose arguments have the same attributes",
        )?;
        self.same_type(0, 4)
    }

    fn reshape(&mut self) -> Result<()> {
        let (call, rank) = (self.call, self.at(1).size().unwrap_or(0));
        self.need(
            (1..=15).contains(&rank),
            "a vector of 1 to 15 elements, whose length is a constant",
        )?;
        self.within(1, 0..=i64::MAX.into(), "extents")?;
        self.same_type(0, 2)?;
        if let Some(order) = call.get(3) {
            self.need(
                order.size().is_none_or(|it| it == rank),
                "an `order` as long as its `shape`",
            )?;
            self.need(
                integers(order).is_none_or(|all| (1..=rank.into()).all(|it| all.contains(&it))),
                "an `order` that names each dimension once",
            )?;
        }
        let wanted = integers(self.at(1)).map(|all| all.into_iter().fold(1, i128::saturating_mul));
        self.need(
            call.get(2).is_some_and(|it| it.size() != Some(0))
                || self
                    .at(0)
                    .size()
                    .zip(wanted)
                    .is_none_or(|(has, wanted)| i128::from(has) >= wanted),
            "a `pad`, or as many elements as its `shape` has",
        )
    }

    fn objects(&mut self) -> Result<()> {
        let call = self.call;
        let Some(first) = call.given().next() else {
            return self.need(call.name != "allocated", "an allocatable variable");
        };
        let attributes = self.cx.program.attributes(first);
        let is_data = !matches!(first.ty, Type::Procedure(_) | Type::Null);
        match call.name {
            "present" => self.need(
                first.as_symbol().is_some() && attributes.contains(Attributes::OPTIONAL),
                "an optional dummy argument",
            ),
            "allocated" => self.need(
                call.given().count() == 1 && attributes.contains(Attributes::ALLOCATABLE),
                "an allocatable variable",
            ),
            "null" => self.need(
                attributes.intersects(Attributes::HOLDER) || is_null(first),
                "a pointer or an allocatable as its mold",
            ),
            "associated" => {
                self.need(
                    attributes.contains(Attributes::POINTER) && !is_null(first),
                    "a pointer",
                )?;
                let Some(target) = call.get(1) else { return Ok(()) };
                self.need(target.ty != Type::Null, "a target other than `null()`")?;
                if !is_data {
                    return self.need(
                        matches!(target.ty, Type::Procedure(_)),
                        "a procedure as the target of a procedure pointer",
                    );
                }
                let is_related = self.cx.program.is_extension(target.ty, first.ty)
                    || self.cx.program.is_extension(first.ty, target.ty);
                self.need(
                    is_related
                        && (target.rank() == first.rank()
                            || self.cx.program.is_assumed_rank(first)),
                    "a target of the pointer's type and rank",
                )?;
                self.need(
                    (is_target(self.cx, target) || is_null(target))
                        && !target.has_vector_subscript(),
                    "a target that a pointer could have",
                )
            }
            "size" | "ubound" | "shape" | "sizeof" | "c_sizeof" | "lbound" | "rank" | "len"
            | "is_contiguous" => {
                self.need(
                    is_data && !is_null(first)
                        || call.name.ends_with("sizeof") && first.ty != Type::Null && is_data,
                    "data",
                )?;
                let asks_last = call
                    .get(1)
                    .filter(|_| call.name != "shape")
                    .is_none_or(|dim| dim.as_int() == Some(first.rank() as i128));
                self.need(
                    !is_assumed_size(self.cx, first)
                        || !asks_last
                        || lists("lbound rank len is_contiguous", call.name),
                    "a dimension whose size is not assumed",
                )
            }
            "same_type_as" | "extends_type_of" => self.need(
                call.given().all(|it| {
                    it.ty == Type::Unlimited
                        || it.ty.derived().is_some_and(|it| self.cx.program[it].is_extensible())
                }),
                "objects of extensible types",
            ),
            "move_alloc" => {
                let to = self.at(1);
                self.need(
                    attributes.contains(Attributes::ALLOCATABLE)
                        && self.cx.program.has(to, Attributes::ALLOCATABLE)
                        && first.rank() == to.rank(),
                    "two allocatable variables of one rank",
                )?;
                self.need(
                    to.is_polymorphic || !first.is_polymorphic,
                    "a polymorphic `to`, as its `from` is",
                )?;
                self.need(
                    to.parts().all(|it| it != first),
                    "a `to` that is not its `from`, or a part of that",
                )?;
                if to.is_polymorphic {
                    self.need(
                        self.cx.program.is_extension(first.ty, to.ty),
                        "a `from` whose type extends that of its `to`",
                    )
                } else {
                    self.same_type(0, 1)
                }
            }
            _ => Ok(()),
        }
    }

    fn interoperation(&mut self) -> Result<()> {
        let call = self.call;
        let is = |this: &Self, position, name| {
            this.cx.program.is_standard_type(this.at(position).ty, name)
        };
        match call.name {
            "loc" => self.need(
                matches!(self.at(0).ty, Type::Procedure(_))
                    || self.cx.program.is_variable(self.at(0)),
                "a variable",
            ),
            "c_funloc" => self.need(matches!(self.at(0).ty, Type::Procedure(_)), "a procedure"),
            "c_loc" => {
                let x = self.at(0);
                self.need(
                    !matches!(x.ty, Type::Procedure(_))
                        && is_target(self.cx, x)
                        && !x.has_vector_subscript(),
                    "a variable that is a target or a pointer",
                )?;
                self.need(
                    !x.is_polymorphic && x.length != Some(0),
                    "an object that is not polymorphic, and no empty text",
                )
            }
            "c_associated" => self.need(
                (is(self, 0, "c_ptr") || is(self, 0, "c_funptr"))
                    && call.given().all(|it| it.ty == self.at(0).ty),
                "a `c_ptr` or a `c_funptr`, or two of one type",
            ),
            "c_sizeof" => {
                self.need(
                    !self.at(0).is_polymorphic
                        && self.at(0).ty.derived().is_none_or(|it| {
                            self.cx.program[it].attributes.contains(Attributes::BIND)
                        }),
                    "an interoperable object",
                )
            }
            "c_f_pointer" => {
                let pointer = self.at(1);
                self.need(is(self, 0, "c_ptr"), "a `c_ptr`")?;
                self.need(
                    self.cx.program.has(pointer, Attributes::POINTER)
                        && !pointer.is_polymorphic
                        && !matches!(pointer.ty, Type::Procedure(_)),
                    "a data pointer that is not polymorphic",
                )?;
                self.need(
                    call.get(2).map_or(pointer.rank() == 0, |it| {
                        pointer.rank() > 0 && it.size().is_none_or(|it| it == pointer.rank() as i64)
                    }),
                    "a `shape` with one extent for each dimension",
                )
            }
            "c_f_procpointer" => self.need(
                is(self, 0, "c_funptr")
                    && matches!(self.at(1).ty, Type::Procedure(_))
                    && self.cx.program.has(self.at(1), Attributes::POINTER),
                "a `c_funptr` and a procedure pointer",
            ),
            _ => Ok(()),
        }
    }
}
