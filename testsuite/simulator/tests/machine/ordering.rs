//! The order of threads, and of their stores.

use std::collections::BTreeSet;

use crate::{ONE_WARP, Trial};

#[test]
fn the_seed_decides_the_order_of_blocks_and_warps() {
    let tickets = "and.b32 %r2, %t, 31; setp.ne.u32 %p1, %r2, 0; @%p1 ret; atom.add.u32 %r1, [%all], 1;
                   mad.wide.u32 %d1, %r1, 8, %all; mad.lo.u32 %r3, %b, 1000, %t; st.u32 [%d1+8], %r3;";
    for trial in [Trial { blocks: 6, ..ONE_WARP }, Trial { threads: 192, ..ONE_WARP }] {
        let order = |trial: Trial| trial.ptx(tickets).unwrap().words;
        assert_eq!(order(trial), order(trial));
        assert!(BTreeSet::from_iter(trial.with_seeds().map(order)).len() > 10);
    }
}

#[test]
fn lanes_of_a_warp_can_contend_for_a_lock() {
    let body =
        "TRY: atom.acquire.gpu.cas.b32 %r1, [%all], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra TRY;
                ld.u32 %r2, [%all+8]; add.u32 %r2, %r2, 1; st.u32 [%all+8], %r2;
                st.release.gpu.u32 [%all], 0; bar.sync 0;";
    for trial in (Trial { blocks: 5, threads: 70, ..ONE_WARP }).with_seeds() {
        assert_eq!(trial.ptx(body).unwrap().words[1], 350);
    }
}

/// Whether, under every seed, the second of two agents sees what the first stored before a flag.
fn message_arrives(trial: Trial, who: &str, memory: &str, release: &str, acquire: &str) -> bool {
    let body = format!(
        "mov.u64 %d1, %all; cvta.shared.u64 %d2, tile; st.u64 [%d2], 0; st.u64 [%d2+8], 0; bar.sync 0;
         setp.eq.u32 %p1, {who}, 0; @%p1 bra SEND;
         WAIT: ld.relaxed.gpu.u32 %r1, [{memory}+8]; setp.eq.u32 %p1, %r1, 0; @%p1 bra WAIT;
         {acquire} ld.u32 %r1, [{memory}]; st.u32 [%all+16], %r1; ret;
         SEND: st.u32 [{memory}], 42; {release} st.relaxed.gpu.u32 [{memory}+8], 1;"
    );
    trial.with_seeds().all(|trial| trial.ptx(&body).unwrap().words[2] == 42)
}

#[test]
fn a_store_reaches_another_block_only_through_both_fences() {
    let arrives = |release, acquire| {
        message_arrives(Trial { blocks: 2, threads: 1, ..ONE_WARP }, "%b", "%d1", release, acquire)
    };
    assert!(arrives("fence.acq_rel.gpu;", "membar.gl;"));
    assert!(!arrives("", "membar.gl;"));
    assert!(!arrives("membar.gl;", ""));
    assert!(!arrives("fence.sc.cta;", "fence.sc.cta;"));
}

#[test]
fn a_store_to_shared_memory_needs_fences_even_within_a_warp() {
    let arrives = |release, acquire| {
        message_arrives(Trial { threads: 2, ..ONE_WARP }, "%t", "%d2", release, acquire)
    };
    assert!(arrives("fence.sc.cta;", "membar.cta;"));
    assert!(!arrives("", "membar.cta;"));
    assert!(!arrives("membar.cta;", ""));

    let two_warps = Trial { threads: 33, ..ONE_WARP };
    assert!(!message_arrives(two_warps, "%t", "%d2", "bar.warp.sync 1;", "membar.cta;"));

    let passed = |wait| {
        let body = format!(
            "mad.lo.u32 %r2, %t, 8, tile; st.shared.u32 [%r2], %t; {wait} ld.shared.u32 %r1, [tile+24]; st.u32 [%own], %r1;"
        );
        ONE_WARP.ptx(&body).unwrap().words[0] == 3
    };
    assert_eq!(["bar.warp.sync -1;", "bar.sync 0;", ""].map(passed), [true, true, false]);
}
