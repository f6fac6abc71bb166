//! On IR as any frontend might write it, with no descriptions.

use abi::check::Event;
use abi::rt;
use inkwell::context::Context;

use crate::ir::{self, ModuleExt};
use crate::{Sanitizing, sanitize};

/// The size and the event of each check, in order.
fn checks(is_host: bool, text: &str) -> Vec<(Option<u64>, Event)> {
    let context = Context::create();
    let module = ir::parse(&context, text).unwrap();
    sanitize(&module, Sanitizing { is_host, is_openacc: false });
    module.verify().unwrap();
    let check = module.runtime(if is_host { *rt::__ferry_check_host } else { *rt::__ferry_check });
    let calls = module.instructions().into_iter().filter(|it| it.is_call() && it.callee() == check);
    let event = |bits: Option<u64>| Event::from_bits(bits.unwrap() as u32).unwrap();
    calls.map(|it| (it.operand(1).as_number(), event(it.operand(2).as_number()))).collect()
}

#[test]
fn only_memory_that_others_can_reach_is_checked() {
    let text = "
        @table = constant [2 x i32] [i32 1, i32 2]
        define void @f(ptr %p) {
          %own = alloca i32
          %known = load i32, ptr getelementptr (i32, ptr @table, i64 1)
          store i32 %known, ptr %own
          %exempt = load i32, ptr %p, !nosanitize !{}
          %old = atomicrmw add ptr %p, i32 %exempt seq_cst
          store i16 0, ptr %p
          ret void
        }";
    let atomic = Event::WRITE | Event::UPDATE | Event::ATOMIC | Event::ORDERS;
    assert_eq!(checks(false, text), [(Some(4), atomic), (Some(2), Event::WRITE)]);
}

#[test]
fn a_value_is_a_copy_unless_something_computes_with_it() {
    let through_variable = |last: &str| {
        let text = format!(
            "define void @f(ptr %from, ptr %to) {{
              %own = alloca i64
              %value = load i64, ptr %from
              store i64 %value, ptr %own
              %again = load i64, ptr %own
              %result = {last}
              store i64 %result, ptr %to
              ret void
            }}"
        );
        Vec::from_iter(checks(false, &text).into_iter().map(|(_, event)| event))
    };
    let copy = [Event::COPY, Event::WRITE, Event::COPIED];
    assert_eq!(through_variable("select i1 true, i64 %again, i64 0"), copy);
    assert_eq!(through_variable("add i64 %again, 1"), [Event::empty(), Event::WRITE]);
}

#[test]
fn a_variable_ends_with_its_function_unless_the_program_does() {
    let in_function = |name: &str| {
        let text = format!(
            "declare void @map(ptr)
            define void @{name}() {{
              %a = alloca [5 x double]
              call void @map(ptr %a)
              ret void
            }}"
        );
        checks(true, &text)
    };
    assert_eq!(in_function("solve"), [(Some(40), Event::BEGIN), (Some(40), Event::END)]);
    assert_eq!(in_function("main"), [(Some(40), Event::BEGIN)]);
}
