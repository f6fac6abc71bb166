//! The message for each kind of bad item.

use std::ffi::CString;

use abi::label::Label;
use abi::map::OVERFLOWED_SIZE;
use annotate_snippets::Renderer;
use expect_test::{Expect, expect};

use super::*;

/// An item that stands last in the only clause of a directive.
fn written(line: u32, directive: &str, text: &str, item: Item) -> Item {
    let source_line = format!("#pragma omp {directive} {text})");
    let column = (source_line.len() - text.len()) as u32;
    let label = Label { name: text.into(), file: "heat.c".into(), line, column, source_line };
    let encoded = Box::leak(CString::new(label.encode_item()).unwrap().into_boxed_c_str());
    Item { name: Name::of(encoded), ..item }
}

fn check(outcome: Result<()>, expected: Expect) {
    expected.assert_eq(&outcome.unwrap_err().render(&Renderer::plain()));
}

#[test]
fn extending_a_mapping_changes_nothing() {
    let (rig, mut u, mut other) = (Rig::new(), [1.0; 1000], 0);
    let half = written(30, "target data map(to:", "u[0:half]", item(&mut u[..500], TO));
    rig.enter(&[half]).unwrap();
    let whole = written(41, "target map(tofrom:", "u[0:n]", item(&mut u, TO_FROM));
    check(
        rig.enter(&[item(&mut other, TO), half, whole]),
        expect![[r#"
        error: `u[0:n]` is only partly on the device
          --> heat.c:41:32
           |
        41 | #pragma omp target map(tofrom: u[0:n])
           |                                ^^^^^^ needs 8000 bytes
           |
        note: the first 4000 were mapped as `u[0:half]` at heat.c:30:33
          --> heat.c:30:33
           |
        30 | #pragma omp target data map(to: u[0:half])
           |                                 ^^^^^^^^^
        help: map the whole section there, or unmap it before this line"#]],
    );
    rig.exit(&[half]).unwrap();
    assert!(rig.is_empty());
}

#[test]
fn copying_out_more_than_is_mapped_leaves_the_host_alone() {
    let (rig, mut u) = (Rig::new(), [1u8; 100]);
    rig.enter(&[written(7, "target enter data map(to:", "u[60:40]", item(&mut u[60..], TO))])
        .unwrap();
    u.fill(2);
    let front = written(9, "target exit data map(from:", "u[:70]", item(&mut u[..70], FROM));
    check(
        rig.exit(&[item(&mut u[60..], FROM), front]),
        expect![[r#"
        error: `u[:70]` is only partly on the device
         --> heat.c:9:40
          |
        9 | #pragma omp target exit data map(from: u[:70])
          |                                        ^^^^^^ needs 70 bytes
          |
        note: the last 10 were mapped as `u[60:40]` at heat.c:7:39, which has 40 bytes
         --> heat.c:7:39
          |
        7 | #pragma omp target enter data map(to: u[60:40])
          |                                       ^^^^^^^^
        help: map the whole section there, or unmap it before this line"#]],
    );
    assert_eq!(u, [2; 100]);
}

#[test]
fn a_missing_present_item() {
    let (rig, mut u) = (Rig::new(), [1u8; 100]);
    let present =
        [written(5, "target map(present, to:", "u", item(&mut u, TO | MapFlags::PRESENT))];
    assert!(rig.exit(&present).is_err() && rig.update(&present).is_err());
    check(
        rig.enter(&present),
        expect![[r#"
        error: `u` is not on the device
         --> heat.c:5:37
          |
        5 | #pragma omp target map(present, to: u)
          |                                     ^ needs 100 bytes
          |
        help: this clause needs data that an earlier construct has mapped"#]],
    );
}

#[test]
fn impossible_lengths() {
    let section = written(5, "target map(to:", "u[0:n]", item(&mut [0u8], TO));
    check(
        Item { size: -8, ..section }.check_size(),
        expect![[r#"
        error: `u[0:n]` has a negative length
         --> heat.c:5:28
          |
        5 | #pragma omp target map(to: u[0:n])
          |                            ^^^^^^ comes to -8 bytes"#]],
    );
    check(
        Item { size: OVERFLOWED_SIZE, ..section }.check_size(),
        expect![[r#"
        error: `u[0:n]` has a length that overflows
         --> heat.c:5:28
          |
        5 | #pragma omp target map(to: u[0:n])
          |                            ^^^^^^ larger than the address space"#]],
    );
    assert!(Item { size: i64::MAX, ..section }.check_size().is_err());
    check(
        Rig::new().enter(&[Item { base: 0, begin: 0, size: 80, ..section }]),
        expect![[r#"
        error: `u[0:n]` is reached through a null pointer
         --> heat.c:5:28
          |
        5 | #pragma omp target map(to: u[0:n])
          |                            ^^^^^^ needs 80 bytes"#]],
    );
}

#[test]
fn exhausted_memory_frees_what_the_construct_took() {
    let (rig, mut u, mut other) = (Rig::new(), [1u8; 100], 0);
    let first = written(3, "target data map(to:", "u", item(&mut u, TO));
    rig.enter(&[first]).unwrap();
    let (flags, anywhere) = (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, std::ptr::null_mut());
    // SAFETY: the system chooses the place. Memory that is only read costs nothing until then.
    let begin = unsafe { libc::mmap(anywhere, 1 << 40, libc::PROT_READ, flags, -1, 0) } as u64;
    let huge = Item { base: begin, begin, size: 1 << 40, ..first };
    check(
        rig.enter(&[item(&mut other, TO), written(4, "target map(to:", "v[:n]", huge)]),
        expect![[r#"
            error: `v[:n]` does not fit in the device's memory
             --> heat.c:4:28
              |
            4 | #pragma omp target map(to: v[:n])
              |                            ^^^^^ needs 1099511627776 bytes
              |
            note: 100 bytes are mapped, of which 100 were mapped as `u` at heat.c:3:33
             --> heat.c:3:33
              |
            3 | #pragma omp target data map(to: u)
              |                                 ^
            help: unmap data that is not in use, or map smaller sections"#]],
    );
    rig.exit(&[first]).unwrap();
    assert!(rig.is_empty());
}
