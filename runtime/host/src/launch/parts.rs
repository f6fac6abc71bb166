//! Cuts the iterations of a flat kernel into parts, each of which one grid can hold.
//!
//! A part of a nest is a box: some whole iterations of one loop, within one iteration of each loop
//! around that. So a thread needs only the part's first position in each loop, and its own number.

use smallvec::SmallVec;

/// A number for each loop of a nest, outermost first.
pub type Loops = SmallVec<[u64; 4]>;

#[derive(Debug, PartialEq, Eq)]
pub struct Part {
    /// The iterations before it, and its own.
    pub before: u64,
    pub size: u64,
    /// Those of its first iteration.
    pub positions: Loops,
}

/// The parts of a nest with these counts, none with more than `most` iterations.
pub fn of(counts: &[u64], most: u64) -> impl Iterator<Item = Part> {
    let total = counts.iter().fold(1, |all: u64, &count| all.saturating_mul(count));
    let at = move |before: u64| (before < total).then(|| starting_at(before, counts, most));
    std::iter::successors(at(0), move |last| at(last.before + last.size))
}

fn starting_at(before: u64, counts: &[u64], most: u64) -> Part {
    let (mut positions, mut rest) = (Loops::from_elem(0, counts.len()), before);
    let (mut size, mut is_whole) = (1_u64, true);
    for (&count, position) in counts.iter().zip(&mut positions).rev() {
        if rest > 0 {
            (*position, rest) = (rest % count, rest / count);
        }
        if is_whole {
            let left = count - *position;
            let taken = if size.saturating_mul(left) <= most { left } else { most / size };
            (size, is_whole) = (size * taken, taken == count);
        }
    }
    Part { before, size, positions }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(counts: &[u64], most: u64) -> Vec<u64> {
        of(counts, most).map(|part| part.size).collect()
    }

    #[test]
    fn a_loop_that_outgrows_the_grid_takes_several() {
        assert_eq!(sizes(&[91], 40), [40, 40, 11]);
        assert_eq!(sizes(&[91], u64::MAX), [91]);
        assert!(sizes(&[0], 0).is_empty());
        assert!(sizes(&[1 << 40, 0, 1 << 40], 40).is_empty());
    }

    #[test]
    fn a_part_of_a_nest_is_a_box() {
        assert_eq!(sizes(&[7, 3, 4], 40), [36, 36, 12]);
        assert_eq!(sizes(&[2, 5, 4], 9), [8, 8, 4, 8, 8, 4]);
        let last = of(&[2, 3, 1 << 33], 1 << 31).last().unwrap();
        assert_eq!((last.size, &last.positions[..]), (1 << 31, &[1, 2, 3 << 31][..]));
    }
}
