//! What surrounds the nests of a C program.

use super::model::*;
use super::serial::{BIAS, MODULUS};
use super::text::{Program, Writer, type_name};

fn name_of(ty: Type) -> &'static str {
    type_name(Language::C, ty)
}

pub fn write(nests: &[(Nest, i64)], program: &mut Program) {
    program.put(format!("#define SIDE {SIDE}\n#define BIAS {BIAS}\n#define MODULUS {MODULUS}"));
    let mut each = "#define EACH_OBJECT(DO)".to_owned();
    for (number, Object { ty, rank, .. }) in OBJECTS.iter().enumerate() {
        let bounds = if *rank == 1 { "[SIDE * SIDE]" } else { "[SIDE][SIDE]" };
        program.put(format!("static {} g{number}{bounds};", name_of(*ty)));
        each += &format!(" DO({number}, {})", name_of(*ty));
    }
    program.put(each);
    program.put(include_str!("prelude.c"));
    for (nest, digest) in nests {
        function(nest, program);
        caller(nest, *digest, program);
    }
    program.put("int main(void) {");
    nests.iter().for_each(|(nest, _)| program.put(format!("  try_{}();", nest.seed)));
    program.put("  return failures > 0;\n}");
}

fn parameter(number: usize, view: &View) -> Option<String> {
    let (ty, name) = (name_of(OBJECTS[view.object].ty), format!("a{number}"));
    Some(match (view.form, view.rank) {
        (Form::Pointer, 1) => format!("{ty} *{name}"),
        (Form::Pointer, _) => format!("{ty} (*{name})[SIDE]"),
        (Form::Exclusive, 1) => format!("{ty} *restrict {name}"),
        (Form::Exclusive, _) => format!("{ty} (*restrict {name})[ld]"),
        (Form::Shaped, 1) => format!("{ty} {name}[ld * ld]"),
        (Form::Shaped, _) => format!("{ty} {name}[ld][ld]"),
        (Form::Member, _) => format!("struct holder *{name}"),
        (Form::Rows(_), _) => format!("double **{name}"),
        (Form::Global | Form::Derived(_) | Form::Scratch, _) => return None,
    })
}

fn function(nest: &Nest, program: &mut Program) {
    let parameters = nest.views.iter().enumerate().filter_map(|(at, it)| parameter(at, it));
    let parameters = String::from_iter(parameters.map(|it| format!(", {it}")));
    program.put(format!(
        "\nstatic void nest_{}(int n, int m, int k, int ld{parameters}) {{",
        nest.seed
    ));
    let mut writer = Writer::new(nest, program);
    for (number, &View { object, offset, form, .. }) in nest.views.iter().enumerate() {
        let ty = name_of(OBJECTS[object].ty);
        writer.program.put(match form {
            Form::Derived(other) => {
                format!("  {ty} *a{number} = {} + {offset};", writer.view_name(other))
            }
            Form::Scratch => format!("  {ty} a{number}[{SCRATCH_LENGTH}];"),
            _ => continue,
        });
    }
    for (number, Scalar { ty, initial, .. }) in nest.scalars.iter().enumerate() {
        writer.program.put(format!("  {} s{number} = {initial};", name_of(*ty)));
    }
    writer.program.put(String::from_iter(writer.directive().map(|it| format!("  #pragma {it}"))));
    writer.block(&nest.body, 1);
    for (number, _) in nest.scalars.iter().enumerate().filter(|(_, it)| it.fate != Fate::Dead) {
        program.put(format!("  absorb(s{number});"));
    }
    program.put("}");
}

fn caller(nest: &Nest, digest: i64, program: &mut Program) {
    program.put(format!("static void try_{}(void) {{\n  start();", nest.seed));
    let (mut arguments, mut clauses) =
        (nest.sizes.map(|it| it.to_string()).to_vec(), String::new());
    for (number, view) in
        nest.views.iter().enumerate().filter(|(at, it)| parameter(*at, it).is_some())
    {
        let (name, object) = (format!("a{number}"), format!("g{}", view.object));
        arguments.push(match view.form {
            Form::Member => {
                program.put(format!("  struct holder {name} = {{{object}}};"));
                clauses += &format!(" copyin({name}, {name}.x[0:SIDE * SIDE])");
                format!("&{name}")
            }
            Form::Rows(run) => {
                program.put(format!(
                    "  double *{name}[SIDE];\n  point_rows({name}, {object}, {run});"
                ));
                clauses += &format!(" copyin({name}[0:SIDE][0:SIDE])");
                name
            }
            _ => format!("{object} + {}", view.offset),
        });
    }
    if !clauses.is_empty() {
        program.put(format!("  #pragma acc data{clauses}"));
    }
    let seed = nest.seed;
    program
        .put(format!("  nest_{seed}({});\n  finish({seed}, {digest});\n}}", arguments.join(", ")));
}
