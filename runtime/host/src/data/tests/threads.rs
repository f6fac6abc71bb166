//! Host threads that map and unmap at the same time.

use super::*;

const THREADS: u64 = 8;

#[repr(C)]
struct Shared {
    tag: u64,
    values: *mut u64,
}

#[test]
fn threads_share_one_table() {
    let rounds = u64::from(scale("FERRY_TEST_ROUNDS", 2000));
    let (rig, mut values) = (Rig::new(), [7u64; 64]);
    let mut shared = Shared { tag: 42, values: values.as_mut_ptr() };
    let (record, data) = (item(&mut shared, TO_FROM), item(&mut values, TO_FROM));
    let addresses = [record, data, attachment(&shared.values)]
        .map(|Item { base, begin, size, flags, .. }| (base, begin, size, flags));

    let work = || {
        let common = addresses.map(|(base, begin, size, flags)| Item {
            base,
            begin,
            size,
            flags,
            name: Name::NONE,
            gaps: None,
        });
        let mut own = [0u64; 4];
        for _ in 0..rounds {
            let items = [common[0], item(&mut own, TO_FROM), common[1], common[2]];
            rig.enter(&items).unwrap();
            // SAFETY: this thread holds references to all three, and only it writes its own.
            unsafe {
                let shared = &*rig.on_device(common[0].begin as *const Shared).unwrap();
                assert_eq!(Some(shared.values), rig.on_device(common[1].begin as *const u64));
                (*rig.on_device(&own).unwrap())[3] += shared.tag + *shared.values.add(63);
            }
            rig.exit(&items).unwrap();
        }
        assert_eq!(own, [0, 0, 0, 49 * rounds]);
    };
    std::thread::scope(|scope| (0..THREADS).for_each(|_| drop(scope.spawn(work))));

    assert_eq!((shared.tag, shared.values, values), (42, values.as_mut_ptr(), [7; 64]));
    assert!(rig.is_empty());
}
