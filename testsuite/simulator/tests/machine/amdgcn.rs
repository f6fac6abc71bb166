//! What differs for AMD: LLVM's types, its address spaces, and wavefronts in lockstep.

use std::collections::HashMap;

use simulator::{Kind, Memory};

use crate::{ONE_WARP, Outcome, Trial};

const ONE_WAVE: Trial = Trial { threads: 64, ..ONE_WARP };

/// The body finds the words at `%all` and its index in `%t`, and leaves its own word in `%result`.
fn run(trial: Trial, body: &str) -> Outcome {
    let text = format!(
        r#"target datalayout = "e-p:64:64-p3:32:32-p5:32:32-i64:64-A5-G1"
        @tile = addrspace(3) global [128 x i64] undef
        @table = addrspace(1) global {{ i8, [2 x i16], ptr }} {{ i8 1, [2 x i16] [i16 2, i16 3], ptr addrspacecast (ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @table, i64 4) to ptr) }}
        define amdgpu_kernel void @k(ptr %all) {{
        entry:
          %narrow = call i32 @llvm.amdgcn.workitem.id.x()
          %t = zext i32 %narrow to i64
          {body}
          %own = getelementptr i64, ptr %all, i64 %t
          store i64 %result, ptr %own
          ret void
        }}"#
    );
    let (memory, arguments) =
        (Memory::default(), HashMap::from([("k".into(), Vec::from_iter(std::iter::once(0..8)))]));
    trial.run(&memory, simulator::amdgcn::load(text.as_bytes(), &memory, 0, &arguments).unwrap())
}

fn in_each_lane(body: &str, expected: impl Fn(u64) -> u64) {
    assert_eq!(
        run(ONE_WAVE, body).unwrap().words[..64],
        Vec::from_iter((0..64).map(expected)),
        "{body}"
    );
}

#[test]
fn values_of_any_shape() {
    in_each_lane(
        "%w = zext i64 %t to i128 %p = mul i128 %w, -3 %h = ashr i128 %p, 65 %result = trunc i128 %h to i64",
        |t| if t == 0 { 0 } else { u64::MAX },
    );
    in_each_lane("%n = trunc i64 %t to i5 %result = sext i5 %n to i64", |t| {
        ((t as i64) << 59 >> 59) as u64
    });
    in_each_lane(
        "%v = insertelement <2 x i32> <i32 7, i32 9>, i32 %narrow, i32 %narrow
         %s = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> <i32 1, i32 0> %result = bitcast <2 x i32> %s to i64",
        |t| [9, 7 << 32 | 1, 7 << 32 | 9][t.min(2) as usize],
    );
    in_each_lane(
        "%p = load ptr, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @table, i64 8) %x = load i16, ptr %p %result = zext i16 %x to i64",
        |_| 3,
    );
    let swapping = "br label %loop
        loop: %a = phi i64 [1, %entry], [%b, %loop] %b = phi i64 [2, %entry], [%a, %loop] %i = phi i64 [0, %entry], [%j, %loop]
        %j = add i64 %i, 1 %more = icmp ult i64 %i, %t br i1 %more, label %loop, label %done
        done: %result = add i64 %a, 0";
    in_each_lane(swapping, |t| 1 + t % 2);
}

#[test]
fn amds_own_intrinsics() {
    in_each_lane(
        "%odd = trunc i64 %t to i1 %result = call i64 @llvm.amdgcn.ballot.i64(i1 %odd)",
        |_| 0xaaaa_aaaa_aaaa_aaaa,
    );
    let next_lane = "%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 1) %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
        %byte = shl i32 %lane, 2 %got = call i32 @llvm.amdgcn.ds.bpermute(i32 %byte, i32 %narrow) %result = zext i32 %got to i64";
    in_each_lane(next_lane, |t| (t + 1) % 64);
    // The first 53 bits of 2/π are cut off, where the constant is rounded up.
    let two_over_pi = "%x = call double @llvm.amdgcn.trig.preop.f64(double 1.0, i32 0) %result = bitcast double %x to i64";
    in_each_lane(two_over_pi, |_| std::f64::consts::FRAC_2_PI.to_bits() - 1);
}

#[test]
fn a_lane_cannot_wait_for_another_of_its_wavefront() {
    let lock = "br label %try
        try: %pair = cmpxchg ptr %all, i32 0, i32 1 acquire monotonic
        %has = extractvalue {i32, i1} %pair, 1 br i1 %has, label %held, label %try
        held: store atomic i32 0, ptr %all release, align 4 %result = add i64 0, 0";
    run(Trial { threads: 1, blocks: 4, ..ONE_WAVE }, lock).unwrap();
    let fault = run(ONE_WAVE, lock).unwrap_err();
    assert!(fault.kind == Kind::Deadlock && fault.place.contains("of `k`"), "{fault}");
}

#[test]
fn a_barrier_needs_its_whole_wavefront_and_its_fences() {
    let skipped = "%is_low = icmp ult i64 %t, 9 br i1 %is_low, label %wait, label %done
        wait: call void @llvm.amdgcn.s.barrier() br label %done
        done: %result = add i64 0, 0";
    let fault = run(ONE_WAVE, skipped).unwrap_err();
    assert!(
        fault.kind == Kind::Divergence
            && fault.place.ends_with("call void @llvm.amdgcn.s.barrier()"),
        "{fault}"
    );

    let passed = |scope| {
        let body = format!(
            r#"%mine = getelementptr i64, ptr addrspace(3) @tile, i64 %t store i64 %t, ptr addrspace(3) %mine
            fence syncscope("{scope}") release call void @llvm.amdgcn.s.barrier() fence syncscope("{scope}") acquire
            %result = load i64, ptr addrspace(3) getelementptr (i64, ptr addrspace(3) @tile, i64 100)"#
        );
        run(Trial { threads: 128, ..ONE_WAVE }, &body).unwrap().words[0] == 100
    };
    assert_eq!(["workgroup", "wavefront"].map(passed), [true, false]);
}

#[test]
fn an_address_cast_to_the_wrong_space_stops_its_user() {
    let fault = run(
        ONE_WAVE,
        "%p = addrspacecast ptr %all to ptr addrspace(3) %result = load i64, ptr addrspace(3) %p",
    )
    .unwrap_err();
    assert!(fault.reason.contains("state space Shared"), "{fault}");
    assert_eq!(
        run(ONE_WAVE, "%result = call i64 @llvm.amdgcn.s.getpc()").unwrap_err().kind,
        Kind::Instruction
    );
}
