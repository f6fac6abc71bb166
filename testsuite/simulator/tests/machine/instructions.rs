//! Results at the edges, each worked out from the PTX document.

use crate::{ONE_WARP, Trial};

/// Each row leaves its result in `%r1`, `%d1` or `%p1`.
const ROWS: &[(&str, u64)] = &[
    ("mul.hi.s32 %r1, -2, 3;", 0xffff_ffff),
    ("mul.hi.u64 %d1, 0xffffffffffffffff, 0xffffffffffffffff;", 0xffff_ffff_ffff_fffe),
    ("mul.wide.s32 %d1, -2, 3;", -6_i64 as u64),
    ("mul.wide.u32 %d1, 0xffffffff, 2;", 0x1_ffff_fffe),
    ("div.s32 %r1, -7, 2;", -3_i32 as u32 as u64),
    ("rem.s32 %r1, -7, 2;", 0xffff_ffff),
    ("add.sat.s32 %r1, 0x7fffffff, 1;", 0x7fff_ffff),
    ("shl.b32 %r1, 1, 32;", 0),
    ("shr.s32 %r1, 0x80000000, 99;", 0xffff_ffff),
    ("add.s32 %r2, 0xffffffff, 3; shr.u32 %r1, %r2, 1;", 1),
    ("shf.l.wrap.b32 %r1, 0x80000000, 1, 33;", 3),
    ("shf.r.clamp.b32 %r1, 5, 7, 40;", 7),
    ("bfe.s32 %r1, 0xf0, 4, 4;", 0xffff_ffff),
    ("bfe.s32 %r1, 0x80000000, 28, 8;", 0xffff_fff8),
    ("bfe.u64 %d1, 0xabcd, 4, 8;", 0xbc),
    ("bfi.b32 %r1, 0xf, 0x1000, 4, 2;", 0x1030),
    ("bfind.s32 %r1, -8;", 2),
    ("clz.b32 %r1, 0;", 32),
    ("brev.b32 %r1, 1;", 0x8000_0000),
    ("prmt.b32 %r1, 0x33221180, 0x77665544, 0x8471;", 0xff44_7711),
    ("lop3.b32 %r1, 0xf0, 0xcc, 0xaa, 0xe8;", 0xe8),
    ("add.cc.u32 %r2, 0xffffffff, 1; addc.u32 %r1, 5, 0;", 6),
    ("sub.cc.s64 %d2, 0, 1; subc.cc.s64 %d1, 5, 0;", 4),
    ("mad.lo.cc.u32 %r2, 0x80000000, 1, 0x80000000; madc.hi.u32 %r1, 0x80000000, 4, 0;", 3),
    ("mov.b64 {_, %r1}, 0x1234567800000000;", 0x1234_5678),
    ("mov.b64 %d1, {1, 2};", 0x2_0000_0001),
    ("cvt.s32.s8 %r1, 0x180;", 0xffff_ff80),
    ("cvt.sat.u8.s32 %r1, -5;", 0),
    ("cvt.rni.s32.f32 %r1, 2.5;", 2),
    ("cvt.rzi.u32.f64 %r1, -1.5;", 0),
    ("cvt.rzi.s32.f32 %r1, 0f7fffffff;", 0),
    ("cvt.rzi.s64.f64 %d1, 0d7ff8000000000000;", 1 << 63),
    ("cvt.rz.f32.u32 %r1, 0xffffffff;", 0x4f7f_ffff),
    ("cvt.rm.f32.s32 %r1, -16777217;", 0xcb80_0001),
    ("cvt.rp.f32.f64 %r1, 0d3ff0000000000001;", 0x3f80_0001),
    ("cvt.sat.f32.f32 %r1, 0f7fffffff;", 0),
    ("cvt.rn.f16.f32 %h1, 1.5; cvt.u32.u16 %r1, %h1;", 0x3e00),
    ("add.rz.f32 %r1, 1.0, 0fb3000000;", 0x3f7f_ffff),
    ("fma.rn.f32 %r1, 0f3f800001, 0f3f800001, 0fbf800002;", 0x2880_0000),
    ("mul.ftz.f32 %r1, 0f80000001, 1024.0;", 0x8000_0000),
    ("sqrt.rp.f32 %r1, 2.0;", 0x3fb5_04f4),
    ("div.rz.f64 %d1, 1.0, 10.0;", 0x3fb9_9999_9999_9999),
    ("rcp.approx.ftz.f64 %d1, 3.0;", 0x3fd5_5555_0000_0000),
    ("min.f32 %r1, 0f7fffffff, 2.0;", 0x4000_0000),
    ("min.f32 %r1, 0f00000000, 0f80000000;", 0x8000_0000),
    ("copysign.f32 %r1, -1.0, 2.0;", 0xc000_0000),
    ("setp.lt.s16 %p1, 0x8000, 1;", 1),
    ("setp.lo.u32 %p1, -1, 1;", 0),
    ("setp.ne.f32 %p1, 0f7fffffff, 1.0;", 0),
    ("setp.ltu.f32 %p1, 0f7fffffff, 1.0;", 1),
    ("setp.eq.s32 %p2, 1, 1; setp.gt.and.s32 %p3|%p1, 1, 2, %p2;", 1),
    ("st.shared.b8 [tile], 0xfe; ld.shared.s8 %r1, [tile];", 0xffff_fffe),
    (
        "st.local.v2.b32 [scratch+8], {1, 2}; cvta.local.u64 %d2, scratch; ld.b64 %d1, [%d2+8];",
        0x2_0000_0001,
    ),
    (
        "st.u32 [%all+8], 3; atom.inc.u32 %r2, [%all+8], 3; atom.dec.u32 %r2, [%all+8], 7; ld.u32 %r1, [%all+8];",
        7,
    ),
];

#[test]
fn each_gives_what_the_document_says() {
    for &(code, expected) in ROWS {
        let keep = match () {
            () if code.contains("%r1") => "st.u32 [%own], %r1;",
            () if code.contains("%d1") => "st.u64 [%own], %d1;",
            () => "@%p1 st.u32 [%own], 1;",
        };
        let found =
            Trial { threads: 1, ..ONE_WARP }.ptx(&format!("{code} {keep}")).unwrap().words[0];
        assert_eq!(found, expected, "{code} gave {found:#x}");
    }
}

fn in_each_lane(code: &str, expected: impl Fn(u64) -> u64) {
    let words = ONE_WARP.ptx(&format!("{code} st.u32 [%own], %r1;")).unwrap().words;
    assert_eq!(words[..32], Vec::from_iter((0..32).map(expected)), "{code}");
}

#[test]
fn lanes_exchange_values() {
    in_each_lane(
        "shfl.sync.down.b32 %r1, %t, 3, 31, -1;",
        |lane| if lane < 29 { lane + 3 } else { lane },
    );
    in_each_lane("shfl.sync.up.b32 %r1, %t, 2, 0x1800, -1;", |lane| {
        if lane % 8 < 2 { lane } else { lane - 2 }
    });
    in_each_lane("shfl.sync.bfly.b32 %r1, %t, 5, 31, -1;", |lane| lane ^ 5);
    in_each_lane("shfl.sync.idx.b32 %r1, %t, 1, 0x101f, -1;", |lane| lane / 16 * 16 + 1);
    in_each_lane("setp.lt.u32 %p1, %t, 3; vote.sync.ballot.b32 %r1, !%p1, -1;", |_| 0xffff_fff8);
    in_each_lane("setp.lt.u32 %p1, %t, 3; bar.red.popc.u32 %r1, 0, %p1;", |_| 3);
    in_each_lane("and.b32 %r2, %t, 1; match.any.sync.b32 %r1, %r2, -1;", |lane| {
        0x5555_5555 << (lane % 2)
    });
    in_each_lane("sub.s32 %r2, %t, 5; redux.sync.max.s32 %r1, %r2, -1;", |_| 26);
    let apart = "setp.lt.u32 %p1, %t, 9; @%p1 bra LOW;
                 shfl.sync.idx.b32 %r1, %t, 1, 31, -1; bra END;
                 LOW: shfl.sync.idx.b32 %r1, %t, 30, 31, -1; END:";
    in_each_lane(apart, |lane| if lane < 9 { 30 } else { 1 });
}

#[test]
fn lanes_call_different_functions_and_recurse() {
    let functions = ".func (.param .b32 out) twice(.param .b32 in) { .reg .b32 %x; ld.param.b32 %x, [in]; \
                     add.s32 %x, %x, %x; st.param.b32 [out], %x; ret; } \
                     .func (.reg .b32 out) sum(.reg .b32 n) { .reg .pred %z; .reg .b32 %m; mov.b32 out, 0; \
                     setp.eq.s32 %z, n, 0; @%z ret; sub.s32 %m, n, 1; call (out), sum, (%m); add.s32 out, out, n; ret; } \
                     .global .u64 table[2] = {twice, sum};";
    let body = "and.b32 %r2, %t, 1; mad.wide.u32 %d2, %r2, 8, table; ld.global.u64 %d3, [%d2];
                call (%r1), %d3, (%t), any; st.u32 [%own], %r1;";
    let expected = (0..32).map(|lane| if lane % 2 == 0 { 2 * lane } else { lane * (lane + 1) / 2 });
    assert_eq!(ONE_WARP.ptx_with(functions, body).unwrap().words[..32], Vec::from_iter(expected));
}

#[test]
fn fresh_memory_holds_garbage() {
    for source in
        ["global.u64 %d1, [%all+512]", "shared.u64 %d1, [tile]", "local.u64 %d1, [scratch]"]
    {
        let words = ONE_WARP.ptx(&format!("ld.{source}; st.u64 [%own], %d1;")).unwrap().words;
        assert_eq!(words[0], 0xa5a5_a5a5_a5a5_a5a5, "{source}");
    }
}
