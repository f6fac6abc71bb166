//! The counts of kernels whose cost can be worked out by hand.

use simulator::Counts;

use crate::{ONE_WARP, Trial};

/// The instructions before a body, and its `ret`.
const FRAME: u64 = 5;

fn counts(body: &str) -> Counts {
    ONE_WARP.ptx(body).unwrap().counts
}

#[test]
fn a_warp_issues_both_sides_of_a_branch_and_the_rest_once() {
    let body = "setp.lt.u32 %p1, %t, 8; @%p1 bra LOW; add.u32 %r1, %t, 1; bra END; LOW: add.u32 %r1, %t, 2; END: add.u32 %r1, %r1, 3;";
    let found = counts(body);
    assert_eq!(found.instructions, FRAME + 6);
    assert_eq!(found.thread_instructions, (FRAME + 3) * 32 + 2 * 24 + 8);
}

#[test]
fn sectors_follow_the_stride() {
    let sectors = |stride| {
        counts(&format!("mad.wide.u32 %d1, %t, {stride}, %all; ld.global.u32 %r1, [%d1];")).sectors
    };
    assert_eq!([0, 4, 8, 32, 64].map(sectors), [1, 4, 8, 32, 32]);
    let found = counts("ld.u64 %d1, [%own+8]; st.u64 [%own], %d1;");
    assert_eq!((found.sectors, found.store_sectors), (9 + 8, 8));
}

#[test]
fn bank_conflicts_follow_the_stride() {
    let conflicts = |(ty, stride)| {
        counts(&format!("mad.lo.u32 %r2, %t, {stride}, tile; ld.shared.{ty} %d1, [%r2];"))
            .bank_conflicts
    };
    assert_eq!(
        [("u32", 0), ("u32", 4), ("u32", 8), ("u32", 128), ("u64", 8), ("u64", 16)].map(conflicts),
        [0, 0, 1, 31, 0, 2]
    );
}

#[test]
fn local_bytes_barriers_and_atomics() {
    let body = "st.local.u64 [scratch], 1; ld.local.u32 %r1, [scratch]; bar.sync 0; red.add.u32 [%all], 1;";
    let found = Trial { blocks: 3, threads: 40, ..ONE_WARP }.ptx(body).unwrap().counts;
    assert_eq!(
        (found.launches, found.local_bytes, found.barriers, found.atomics, found.sectors),
        (1, 120 * 12, 6, 120, 0)
    );
}
