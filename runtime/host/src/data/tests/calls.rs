//! What the driver is asked to do: how many copies and allocations, and at which addresses.

use abi::map::Dimension;

use super::*;

#[repr(C)]
struct Row {
    length: u64,
    values: *mut u64,
}

#[test]
fn plain_records_move_in_one_copy() {
    let rig = Rig::new();
    let mut records = vec![[1u64, 2, 3]; 5000];
    let mut items = vec![item(&mut records[..], ALLOC)];
    items.extend(records.iter_mut().map(|record| item(record, TO_FROM)));
    rig.enter(&items).unwrap();
    assert_eq!(rig.copies(), 1);
    rig.exit(&items).unwrap();
    assert_eq!(rig.copies(), 1);
    assert!(rig.is_empty());
}

#[test]
fn the_rows_of_a_deep_copy_share_allocations_and_copies() {
    let rig = Rig::new();
    let mut values: Vec<Vec<u64>> = (0..10_000).map(|row| vec![row; 3]).collect();
    let rows = values.iter_mut().map(|values| Row { length: 3, values: values.as_mut_ptr() });
    let mut rows: Vec<Row> = rows.collect();
    let mut items = vec![item(&mut rows[..], ALLOC)];
    for (row, values) in rows.iter_mut().zip(&mut values) {
        items.extend([item(row, TO_FROM), item(&mut values[..], TO_FROM), attachment(&row.values)]);
    }

    rig.enter(&items).unwrap();
    assert!(rig.copies() <= 4 && rig.device.allocations.lock().len() <= 4);
    for row in &rows {
        // SAFETY: the row and its values are mapped.
        unsafe { *(*rig.on_device(row).unwrap()).values.add(2) += 7 };
    }
    rig.update(&[item(&mut rows[..], TO)]).unwrap();
    assert_eq!(rig.copies(), 1);
    rig.exit(&items).unwrap();
    assert!(rig.copies() <= 4 && rig.is_empty());
    for (index, (row, values)) in (0..).zip(rows.iter().zip(&values)) {
        assert_eq!((row.length, row.values.cast_const()), (3, values.as_ptr()));
        assert_eq!(values, &[index, index, index + 7]);
    }
}

/// Updates a section of a 20 x 30 x 40 array, given as first index, count and step in each
/// dimension. Returns the driver calls that it took.
fn strided_update(section: [(i64, i64, i64); 3]) -> u64 {
    const STRIDES: [i64; 3] = [30 * 40, 40, 1];
    let rig = Rig::new();
    let mut array = vec![1u32; 20 * 30 * 40];
    rig.enter(&[item(&mut array[..], TO)]).unwrap();
    array.fill(0);

    let mut expected = vec![0];
    let mut dimensions = Vec::new();
    for ((first, count, step), stride) in section.into_iter().zip(STRIDES) {
        let steps =
            |outer: i64| (0..count).map(move |index| outer + (first + index * step) * stride);
        expected = expected.into_iter().flat_map(steps).collect();
        dimensions.push(Dimension {
            offset: 0,
            count: count as u64,
            stride: (4 * step * stride) as u64,
        });
    }
    dimensions.push(Dimension { offset: 0, count: 1, stride: 4 });
    let base =
        array.as_mut_ptr().wrapping_add(expected.first().map_or(0, |&at| at as usize)) as u64;
    let (begin, flags) = (dimensions.as_ptr() as u64, FROM | MapFlags::NON_CONTIG);
    rig.copies();
    rig.update(&[Item { base, begin, size: 4, flags, name: Name::NONE, gaps: None }
        .spanned()
        .unwrap()])
        .unwrap();

    expected.sort_unstable();
    let copied = (0..).zip(&array).filter_map(|(index, &value)| (value == 1).then_some(index));
    assert_eq!(copied.collect::<Vec<i64>>(), expected);
    rig.copies()
}

#[test]
fn a_strided_update_takes_few_calls() {
    assert_eq!(strided_update([(2, 5, 1), (0, 30, 1), (0, 40, 1)]), 1);
    assert_eq!(strided_update([(0, 20, 1), (0, 30, 1), (7, 1, 1)]), 1);
    assert_eq!(strided_update([(1, 9, 2), (1, 28, 1), (1, 38, 1)]), 1);
    assert_eq!(strided_update([(1, 3, 2), (1, 9, 3), (1, 13, 3)]), 3);
    assert_eq!(strided_update([(19, 4, -5), (29, 30, -1), (39, 40, -1)]), 1);
    assert_eq!(strided_update([(0, 5, 1), (0, 0, 1), (0, 5, 2)]), 0);
}

#[test]
fn a_span_of_members_keeps_the_alignment_of_its_record() {
    #[repr(C, align(128))]
    struct Record([u8; 512]);
    let (rig, mut record) = (Rig::new(), Record([0; 512]));
    let base = &raw const record as u64;
    rig.enter(&[Item { base, ..item(&mut record.0[84..300], TO) }]).unwrap();
    assert_eq!(rig.on_device(&record.0[128]).unwrap() as u64 % 128, 0);
}

#[test]
fn a_pointer_finds_the_section_that_is_indexed_from_it() {
    let (rig, mut array) = (Rig::new(), [0u32; 100]);
    let base = array.as_ptr() as u64;
    rig.enter(&[Item { base, ..item(&mut array[10..30], TO) }]).unwrap();
    let device_base = rig.on_device(&array[10]).unwrap() as u64 - 40;
    let mut translate =
        |index: usize| rig.data.table().translate(&item(&mut array[index..index], ALLOC));
    assert_eq!([0, 15, 30].map(&mut translate), [0, 60, 120].map(|offset| device_base + offset));
    assert_eq!(translate(31), base + 124);
}
