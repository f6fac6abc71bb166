//! Which of several context selectors is the best, by the standard's scores.

use std::cmp::Reverse;

use directives::{Leaf, PropertyClass};
use hir::Selector;

/// The positions of the selectors whose constructs are among those `around`, best first.
pub fn best_first(selectors: &[&Selector], around: &[Leaf]) -> Vec<usize> {
    let scored = |(position, selector): (_, &&Selector)| Some((position, score(selector, around)?));
    let mut order: Vec<_> = selectors.iter().enumerate().filter_map(scored).collect();
    order.sort_by_key(|&(_, score)| Reverse(score));
    for later in 1..order.len() {
        let refined =
            |&(earlier, _): &(usize, _)| refines(selectors[order[later].0], selectors[earlier]);
        if let Some(earlier) = order[..later].iter().position(refined) {
            order[earlier..=later].rotate_right(1);
        }
    }
    order.into_iter().map(|(position, _)| position).collect()
}

/// The standard's score, or `None` if the selector's constructs are not among those `around`. Each
/// level of nesting is worth twice the one outside it, and the device's traits are worth more still.
fn score(selector: &Selector, around: &[Leaf]) -> Option<u128> {
    let weight = |level: usize| 1u128 << level.min(100);
    let mut score = u128::from(selector.score);
    let mut outer = around;
    for wanted in selector.constructs.iter().rev() {
        outer = &outer[..outer.iter().rposition(|leaf| leaf == wanted)?];
        score += weight(outer.len());
    }
    let classes = [PropertyClass::Kind, PropertyClass::Architecture, PropertyClass::InstructionSet];
    for properties in [&selector.device, &selector.target_device] {
        for (rank, class) in classes.into_iter().enumerate() {
            if properties.iter().any(|property| property.class == class && property.name != "any") {
                score += weight(around.len() + rank);
            }
        }
    }
    Some(score)
}

/// Whether `one` asks for all that `other` does and more, so that it wins whatever their scores.
fn refines(one: &Selector, other: &Selector) -> bool {
    fn includes<T: PartialEq>(all: &[T], some: &[T]) -> bool {
        some.iter().all(|item| all.contains(item))
    }
    let size = |selector: &Selector| {
        let Selector { constructs, device, target_device, condition, .. } = selector;
        constructs.len() + device.len() + target_device.len() + usize::from(condition.is_some())
    };
    (1..size(one)).contains(&size(other))
        && other.condition.is_none()
        && includes(&one.constructs, &other.constructs)
        && includes(&one.device, &other.device)
        && includes(&one.target_device, &other.target_device)
}
