//! One case as a module, and a program of several.

use std::ops::Range;

use fastrand::Rng;

use crate::operand::{Operand, Parts};
use crate::sections::{Triplet, list, pick};
use crate::story::Story;

fn module(seed: u64, is_modelled: bool) -> String {
    let random = &mut Rng::with_seed(seed);
    let ty = pick(random, &["integer", "integer(8)", "real", "real(8)"]);
    let rank = pick(random, &[1, 2, 2, 3]);
    let whole = Vec::from_iter((0..rank).map(|_| Triplet::whole(random.i32(1..=8 - rank))));
    let window = Vec::from_iter(whole.iter().map(|range| {
        let count = random.i32(1..=range.count).max(random.i32(1..=range.count));
        range.part(random, count, &[1])
    }));
    let mut parts = Parts::default();
    let operands = Vec::from_iter(
        (0..random.usize(2..=3)).map(|it| Operand::new(random, it, ty, &whole, &mut parts)),
    );

    let (is_openmp, present) = (random.bool(), vec![None; operands.len()]);
    let (code, model) = Default::default();
    let mut story = Story { random, is_openmp, operands: &operands, window, present, code, model };
    story.tell();

    let Parts {
        types,
        bindings,
        dummies,
        openings,
        closings,
        storage,
        set_up,
        actuals,
        report,
        ..
    } = parts;
    let names = list(["z".to_owned(), "absent".to_owned()].into_iter().chain(
        actuals.iter().map(|actual| actual.split('=').next().unwrap_or_default().to_owned()),
    ));
    let actuals = list(["zero()".to_owned()].into_iter().chain(actuals));
    let copies =
        list(operands.iter().map(|it| format!("d{0}({1}), own{0}({1})", it.number, it.bounds())));
    let procedure = |name: &str, locals: &str, body: &str| {
        format!(
            "subroutine {name}({names})\ninteger :: z, i1, i2, i3, k\ninteger, optional :: absent(:)\n\
             {dummies}{locals}{openings}{body}{closings}end subroutine\n"
        )
    };
    let (mut procedures, mut call) =
        (procedure("work", "", &story.code), format!("call work({actuals})\n"));
    if is_modelled {
        procedures += &procedure("model", &format!("{ty} :: {copies}\n"), &story.model);
        call = format!(
            "if (command_argument_count() == 0) then\n{call}else\ncall model({actuals})\nend if\n"
        );
    }
    format!(
        "module case{seed}\nuse prelude\nimplicit none\nprivate\npublic run{seed}\n\
         {ty}, parameter :: m = 97\n{types}contains\n{bindings}\
         elemental {ty} function twist(a, b)\n{ty}, intent(in) :: a, b\ntwist = mod(a + 2 * b, m)\nend function\n\
         {procedures}subroutine run{seed}()\ninteger :: k\n{storage}{set_up}\
         {call}{report}call conclude({seed})\nend subroutine\nend module\n"
    )
}

/// If it `is_modelled`, it runs the models when it is given an argument.
pub fn program(seeds: Range<u64>, is_modelled: bool) -> String {
    let each = |part: &dyn Fn(u64) -> String| String::from_iter(seeds.clone().map(part));
    let modules = each(&|seed| module(seed, is_modelled));
    let (uses, calls) =
        (each(&|seed| format!("use case{seed}\n")), each(&|seed| format!("call run{seed}()\n")));
    format!("{}{modules}{uses}{calls}end\n", include_str!("prelude.f90"))
}
