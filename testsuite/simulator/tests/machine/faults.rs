//! What stops a kernel, and what its message names.

use simulator::Kind;

use crate::{FIRST_LINE, ONE_WARP, Trial};

/// The fault is on the body's last line.
fn stops(trial: Trial, body: &str, kind: Kind, thread: u32, reason: &str) {
    let fault = trial.ptx(body).expect_err(body);
    let (text, line) = (fault.to_string(), FIRST_LINE + body.lines().count() - 1);
    assert_eq!((fault.kind, fault.thread), (kind, [thread, 0, 0]), "{text}");
    for part in
        ["kernel `k`", &format!("thread {thread} of"), &format!("\n  at PTX line {line}:"), reason]
    {
        assert!(text.contains(part), "{text}\nlacks {part}");
    }
}

/// Only thread 5 runs the instruction.
fn stops_one(before: &str, instruction: &str, kind: Kind, reason: &str) {
    stops(
        ONE_WARP,
        &format!("setp.eq.u32 %p1, %t, 5; {before}\n@%p1 {instruction}"),
        kind,
        5,
        reason,
    );
}

#[test]
fn an_unknown_instruction_or_modifier() {
    stops_one("", "frobnicate.b32 %r1, %t;", Kind::Instruction, "unknown instruction");
    stops_one("", "add.wildly.s32 %r1, %t, 1;", Kind::Instruction, "`.wildly`");
    stops_one("", "call absent, ();", Kind::Instruction, "does not define `absent`");
    stops_one("", "trap;", Kind::Trap, "trapped");
}

#[test]
fn a_bad_address() {
    stops_one(
        "",
        "ld.global.u32 %r1, [%all+2048];",
        Kind::Address,
        "offset 2048 of an allocation of 2048",
    );
    stops_one("", "ld.global.u32 %r1, [%all+-4];", Kind::Address, "out of bounds");
    stops_one("", "st.shared.u32 [tile+4096], 1;", Kind::Address, "out of bounds");
    stops_one("", "st.local.u32 [scratch+16], 1;", Kind::Address, "out of bounds");
    stops_one("", "ld.u32 %r1, [0];", Kind::Address, "null pointer");
    stops_one("", "call %all, (), any;", Kind::Address, "no function");
    let on_the_host = Box::new(0_u32);
    stops_one("", &format!("ld.u32 %r1, [{:p}];", &*on_the_host), Kind::Address, "host pointer");
    let borrow = "cvta.local.u64 %d1, scratch; mov.b64 {%r1, %r2}, %d1;
                  shfl.sync.idx.b32 %r1, %r1, 0, 31, -1; mov.b64 %d1, {%r1, %r2};";
    stops_one(borrow, "ld.u32 %r1, [%d1];", Kind::Address, "another thread's stack");
}

#[test]
fn a_store_to_what_the_launch_takes_for_constant() {
    let (load, store) = ("ld.global.nc.u32 %r1, [%all];", "st.global.u8 [%all+3], 1;");
    stops_one(load, store, Kind::StateSpace, "`ld.global.nc`");
    stops_one(store, load, Kind::StateSpace, "`ld.global.nc`");
    assert!(ONE_WARP.ptx(&format!("{load} st.global.u8 [%all+4], 1;")).is_ok());
}

#[test]
fn only_the_word_around_a_last_byte_may_reach_past_it() {
    let run = |body| ONE_WARP.ptx_with(".shared .align 4 .b8 odd[5];", body);
    run("atom.shared.cas.b32 %r1, [odd+4], 0, 1;").unwrap();
    assert_eq!(run("ld.shared.b16 %h1, [odd+4];").unwrap_err().kind, Kind::Address);
}

#[test]
fn a_misaligned_access() {
    stops_one("", "ld.global.u32 %r1, [%all+2];", Kind::Misaligned, "misaligned");
    stops_one("", "st.shared.v2.b64 [tile+8], {%d1, %d2};", Kind::Misaligned, "no multiple of 16");
}

#[test]
fn the_wrong_state_space() {
    stops_one("", "ld.shared.u32 %r1, [%all];", Kind::StateSpace, "another state space");
    stops_one(
        "cvta.shared.u64 %d1, tile;",
        "ld.global.u32 %r1, [%d1];",
        Kind::StateSpace,
        "Shared",
    );
    stops_one(
        "cvta.to.local.u64 %d1, %all;",
        "ld.local.u32 %r1, [%d1];",
        Kind::StateSpace,
        "another state space",
    );
    stops_one(
        "cvta.local.u64 %d1, scratch;",
        "atom.add.u32 %r1, [%d1], 1;",
        Kind::StateSpace,
        "atomic",
    );
}

#[test]
fn an_atomic_whose_scope_is_too_narrow() {
    let body = "atom.global.cta.add.u32 %r1, [%all], 1;";
    assert_eq!(Trial { threads: 64, ..ONE_WARP }.ptx(body).unwrap().words[0], 64);
    assert!(
        Trial { blocks: 2, ..ONE_WARP }
            .ptx(body)
            .unwrap_err()
            .reason
            .contains("scope is one block")
    );
}

#[test]
fn a_stack_that_overflows() {
    stops_one("", "alloca.u64 %d1, 1016;", Kind::StackOverflow, "needs 1032 bytes, and has 1024");
}

#[test]
fn a_divergent_aligned_barrier() {
    let parted = |first: &str, second: &str| {
        format!("setp.lt.u32 %p1, %t, 9; @%p1 bra LOW; {first} bra END; LOW: {second} END:")
    };
    for trial in ONE_WARP.with_seeds() {
        for second in ["bar.sync 0;", ""] {
            let fault = trial.ptx(&parted("bar.sync 0;", second)).unwrap_err();
            assert!(
                fault.kind == Kind::Divergence
                    && fault.reason.contains("divergent aligned barrier"),
                "{fault}"
            );
        }
        trial.ptx(&parted("barrier.sync 0;", "barrier.sync 0;")).unwrap();
    }
}

#[test]
fn a_shuffle_whose_mask_is_wrong() {
    stops(
        ONE_WARP,
        "shfl.sync.down.b32 %r1, %t, 1, 31, 0xffff;",
        Kind::Divergence,
        16,
        "leaves out its own lane",
    );
    let differing = "setp.eq.u32 %p1, %t, 7; selp.b32 %r2, 0xff, -1, %p1;\nshfl.sync.down.b32 %r1, %t, 1, 31, %r2;";
    stops(ONE_WARP, differing, Kind::Divergence, 0, "but lane 7 gave 0xff");
    let skipped = "setp.lt.u32 %p1, %t, 9; @%p1 shfl.sync.down.b32 %r1, %t, 1, 31, -1;";
    assert!(ONE_WARP.ptx(skipped).unwrap_err().reason.contains("whose mask names it"));
    let fault = ONE_WARP.ptx(&format!("{skipped} barrier.sync 0;")).unwrap_err();
    assert!(
        fault.kind == Kind::Divergence && fault.reason.contains("a lane that never comes"),
        "{fault}"
    );
}

#[test]
fn a_deadlock() {
    let spin = |load| format!("WAIT: {load} %r1, [%all]; setp.eq.u32 %p1, %r1, 0; @%p1 bra WAIT;");
    for load in ["ld.volatile.u32", "ld.u32", "ld.acquire.gpu.u32"] {
        stops(ONE_WARP, &spin(load), Kind::Deadlock, 0, "deadlock");
    }
    stops(
        Trial { threads: 64, ..ONE_WARP },
        "shr.u32 %r1, %t, 5;\nbarrier.sync %r1;",
        Kind::Deadlock,
        0,
        "deadlock",
    );
}

#[test]
fn blocks_can_wait_only_for_those_that_are_resident() {
    let meet = "atom.add.u32 %r1, [%all], 1; WAIT: ld.volatile.u32 %r1, [%all]; setp.lt.u32 %p1, %r1, 256; @%p1 bra WAIT;";
    Trial { blocks: 8, ..ONE_WARP }.ptx(meet).unwrap();
    assert_eq!(
        Trial { blocks: 8, resident_blocks: 7, ..ONE_WARP }.ptx(meet).unwrap_err().kind,
        Kind::Deadlock
    );
}

#[test]
fn a_long_loop_is_no_deadlock() {
    let body = "mov.u32 %r2, 0; MORE: ld.volatile.u32 %r1, [%all]; add.u32 %r2, %r2, 1;
                setp.lt.u32 %p1, %r2, 20000; @%p1 bra MORE; st.u32 [%own], %r2;";
    assert_eq!(ONE_WARP.ptx(body).unwrap().words[0], 20_000);
}
