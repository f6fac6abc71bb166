//! What surrounds the nests of a Fortran program.

use super::model::*;
use super::serial::{BIAS, MODULUS};
use super::text::{Program, Writer, object_name, type_name};

fn name_of(ty: Type) -> &'static str {
    type_name(Language::Fortran, ty)
}

/// Every array counts from 0.
fn bounds(rank: usize, side: &str) -> String {
    if rank == 1 {
        format!("(0:{side} * {side} - 1)")
    } else {
        format!("(0:{side} - 1, 0:{side} - 1)")
    }
}

fn open_bounds(rank: usize, lower: &str) -> String {
    format!("({})", vec![format!("{lower}:"); rank].join(", "))
}

pub fn write(nests: &[(Nest, i64)], program: &mut Program) {
    let [mut components, mut variables, mut allocations, mut fills, mut absorptions] =
        [const { String::new() }; 5];
    for (number, &Object { ty, rank, home }) in OBJECTS.iter().enumerate() {
        let (ty, name) = (name_of(ty), object_name(Language::Fortran, number));
        let (fixed, open) = (bounds(rank, "side"), open_bounds(rank, ""));
        match home {
            Home::Static => variables += &format!("  {ty} :: g{number}{fixed}\n"),
            Home::Target => variables += &format!("  {ty}, target :: g{number}{fixed}\n"),
            Home::Allocatable => variables += &format!("  {ty}, allocatable :: g{number}{open}\n"),
            Home::Component => components += &format!("    {ty}, allocatable :: g{number}{open}\n"),
        }
        if matches!(home, Home::Allocatable | Home::Component) {
            allocations += &format!("  allocate ({name}{fixed})\n");
        }
        fills += &format!("    {name}{open} = reshape(initial({number}), shape({name}))\n");
        fills += &format!("    !$acc enter data copyin({name}) if(maps)\n");
        absorptions += &format!("    !$acc exit data copyout({name}) if(maps)\n");
        absorptions += &format!("    call absorb_all(real({name}, 8))\n");
    }
    let constants = format!("side = {SIDE}, first_bias = {BIAS}, modulus = {MODULUS}");
    let blanks = [
        ("CONSTANTS", constants),
        ("COMPONENTS\n", components),
        ("VARIABLES\n", variables),
        ("FILLS\n", fills),
        ("ABSORPTIONS\n", absorptions),
    ];
    let prelude = include_str!("prelude.f90").to_owned();
    program.put(blanks.iter().fold(prelude, |text, (blank, filling)| text.replace(blank, filling)));
    for (nest, digest) in nests {
        subroutine(nest, program);
        caller(nest, *digest, program);
    }
    program.put(format!("end module\n\nuse nests\n{allocations}"));
    nests.iter().for_each(|(nest, _)| program.put(format!("  call try_{}", nest.seed)));
    program.put("  if (failures > 0) stop 1\nend");
}

fn arguments(nest: &Nest) -> impl Iterator<Item = (usize, &View)> {
    let is_argument =
        |view: &View| matches!(view.form, Form::Pointer | Form::Exclusive | Form::Shaped);
    nest.views.iter().enumerate().filter(move |(_, view)| is_argument(view))
}

fn subroutine(nest: &Nest, program: &mut Program) {
    let dummies = String::from_iter(arguments(nest).map(|(number, _)| format!(", a{number}")));
    program.put(format!("\nsubroutine nest_{}(n, m, k, ld{dummies})", nest.seed));
    program.put("  integer :: n, m, k, ld, i0, i1, i2, i3\n  integer(8) :: l0, l1, l2");
    let mut writer = Writer::new(nest, program);
    let mut associations = Vec::new();
    for (number, &View { object, offset, rank, form }) in nest.views.iter().enumerate() {
        let (attribute, bounds) = match form {
            Form::Pointer => (", pointer", open_bounds(rank, "")),
            Form::Exclusive => ("", bounds(rank, "ld")),
            Form::Shaped => ("", open_bounds(rank, "0")),
            Form::Scratch => ("", format!("(0:{SCRATCH_LENGTH} - 1)")),
            Form::Derived(other) => {
                associations.push(format!("a{number} => {}({offset}:)", writer.view_name(other)));
                continue;
            }
            _ => continue,
        };
        writer
            .program
            .put(format!("  {}{attribute} :: a{number}{bounds}", name_of(OBJECTS[object].ty)));
    }
    let scalars = || nest.scalars.iter().enumerate();
    scalars().for_each(|(at, it)| writer.program.put(format!("  {} :: s{at}", name_of(it.ty))));
    for (number, Scalar { ty, initial, .. }) in scalars() {
        let test = if *ty == Type::Truth { " /= 0" } else { "" };
        writer.program.put(format!("  s{number} = {initial}{test}"));
    }
    let directive = writer.directive();
    associations.iter().for_each(|it| writer.program.put(format!("  associate ({it})")));
    writer.program.put(String::from_iter(directive.iter().map(|it| format!("  !${it}"))));
    writer.block(&nest.body, 1);
    let construct = directive.iter().filter_map(|it| it.split(' ').nth(1));
    program.put(String::from_iter(construct.map(|it| format!("  !$acc end {it}"))));
    program.put("  end associate\n".repeat(associations.len()));
    for (number, scalar) in scalars().filter(|(_, it)| it.fate != Fate::Dead) {
        program.put(match scalar.ty {
            Type::Truth => format!("  call absorb(merge(1d0, 0d0, s{number}))"),
            _ => format!("  call absorb(real(s{number}, 8))"),
        });
    }
    program.put("end subroutine");
}

fn caller(nest: &Nest, digest: i64, program: &mut Program) {
    program.put(format!("subroutine try_{}", nest.seed));
    let (mut actuals, mut assignments) =
        (nest.sizes.map(|it| it.to_string()).to_vec(), String::new());
    for (number, &View { object, offset, rank, form }) in arguments(nest) {
        let name = object_name(Language::Fortran, object);
        if form != Form::Pointer {
            actuals.push(name);
            continue;
        }
        let (ty, bounds) = (name_of(OBJECTS[object].ty), open_bounds(rank, ""));
        program.put(format!("  {ty}, pointer :: a{number}{bounds}"));
        let section = open_bounds(rank, &offset.to_string());
        assignments += &format!("  a{number}{} => {name}{section}\n", open_bounds(rank, "0"));
        actuals.push(format!("a{number}"));
    }
    // Around `do concurrent` the host runs statements of the nest too.
    let (seed, maps) = (nest.seed, nest.style != Style::Concurrent);
    program.put(format!(
        "{assignments}  call start(.{maps}.)\n  call nest_{seed}({})",
        actuals.join(", ")
    ));
    program.put(format!("  call finish({seed}_8, {digest}_8, .{maps}.)\nend subroutine"));
}
