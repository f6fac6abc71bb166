//! The ways from a variable to some storage, and the rules for when two of them can meet.

use hir::{RecordId, VarId};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// A reach with more paths, or a longer one, is anywhere.
const MOST_PATHS: usize = 16;
const MOST_STEPS: usize = 12;

/// What is known of a pointer's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    /// It leads to data that belongs to its holder, as an allocatable's does.
    Owned,
    /// Only it, and pointers that are based on it, lead there: it is `restrict`, or `malloc` made it.
    Sole,
    /// It is the value that a parameter had on entry, so it is based on nothing of this function.
    Given,
    Plain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Never of a union.
    Field(RecordId, u32),
    /// The bytes, from one offset up to another, of a common block or of equivalenced storage.
    Window(u64, u64),
    Through(Link),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Path {
    pub variable: VarId,
    pub steps: SmallVec<[Step; 3]>,
    /// Whether the name that it starts from is exclusive.
    pub is_exclusive: bool,
}

/// All the storage that a place or a pointer may stand for. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reach {
    pub(super) paths: SmallVec<[Path; 1]>,
    is_anywhere: bool,
}

/// What the rules need to know of a function.
#[derive(Default)]
pub struct Exposure {
    /// The variables whose storage a pointer may reach: globals, and what has had its address taken.
    pub objects: FxHashSet<VarId>,
    /// The pointer variables on whose value a pointer in memory may be based.
    pub pointers: FxHashSet<VarId>,
}

impl Path {
    pub fn new(variable: VarId, is_exclusive: bool) -> Path {
        Path { variable, steps: SmallVec::new(), is_exclusive }
    }

    /// The path to the last pointer, that pointer's kind, and the steps after it.
    fn last_link(&self) -> Option<(Path, Link, &[Step])> {
        self.steps.iter().enumerate().rev().find_map(|(position, step)| {
            let Step::Through(link) = *step else { return None };
            let holder = Path { steps: self.steps[..position].into(), ..*self };
            Some((holder, link, &self.steps[position + 1..]))
        })
    }

    /// Whether it leads to the variable's own bytes, or to data that those own.
    pub fn is_direct(&self) -> bool {
        self.steps.iter().all(|it| !matches!(it, Step::Through(link) if *link != Link::Owned))
    }

    pub fn has_link(&self) -> bool {
        self.steps.iter().any(|it| matches!(it, Step::Through(_)))
    }

    fn may_overlap(&self, other: &Path, exposure: &Exposure) -> bool {
        use Link::*;
        match (self.last_link(), other.last_link()) {
            (None, None) => self.variable == other.variable && !diverge(&self.steps, &other.steps),
            (Some((.., one)), Some((.., two))) if diverge(one, two) => false,
            (Some((_, Given | Plain, _)), Some((_, Given | Plain, _))) => true,
            (Some((_, Given | Plain, _)), _) => other.may_overlap(self, exposure),
            (own, Some((holder, link @ (Given | Plain), _))) => match own {
                None | Some((_, Owned, _)) if self.is_exclusive && self.is_direct() => false,
                None => exposure.objects.contains(&self.variable),
                Some((sole, Sole, _)) => !sole.precedes_all_based_on_it(&holder, link, exposure),
                Some(_) => true,
            },
            (Some((one, ..)), Some((two, ..))) => one.may_overlap(&two, exposure),
            (None, Some(_)) | (Some(_), None) => false,
        }
    }

    /// For the path to a sole pointer: whether the pointer at `other` cannot be based on it.
    fn precedes_all_based_on_it(&self, other: &Path, link: Link, exposure: &Exposure) -> bool {
        let is_local = self.steps.is_empty() && !exposure.objects.contains(&self.variable);
        let leads_to_it = self.variable == other.variable
            && self.steps.starts_with(&other.steps)
            && self.steps.get(other.steps.len()) == Some(&Step::Through(link));
        leads_to_it
            || is_local && (link == Link::Given || !exposure.pointers.contains(&self.variable))
    }
}

/// Whether the steps choose different parts of one object.
fn diverge(one: &[Step], other: &[Step]) -> bool {
    match std::iter::zip(one, other).find(|(one, other)| one != other) {
        Some((Step::Field(first, _), Step::Field(second, _))) => first == second,
        Some((Step::Window(a, b), Step::Window(c, d))) => b <= c || d <= a,
        _ => false,
    }
}

impl From<Path> for Reach {
    fn from(path: Path) -> Reach {
        Reach { paths: smallvec::smallvec![path], is_anywhere: false }
    }
}

impl Reach {
    pub fn anywhere() -> Reach {
        Reach { paths: SmallVec::new(), is_anywhere: true }
    }

    pub fn is_anywhere(&self) -> bool {
        self.is_anywhere
    }

    /// The variable, if this is all or a part of one's own bytes or of data that it owns.
    pub fn owner(&self) -> Option<VarId> {
        match &self.paths[..] {
            [only] if only.is_direct() => Some(only.variable),
            _ => None,
        }
    }

    /// Whether it is what one owning descriptor or sole pointer leads to.
    pub(crate) fn is_held_alone(&self) -> bool {
        matches!(&self.paths[..], [only] if matches!(only.steps.last(), Some(Step::Through(Link::Owned | Link::Sole))))
    }

    /// Returns whether this grew.
    pub fn include(&mut self, other: &Reach) -> bool {
        let before = (self.paths.len(), self.is_anywhere);
        for path in &other.paths {
            if !self.paths.contains(path) {
                self.paths.push(path.clone());
            }
        }
        if self.is_anywhere || other.is_anywhere || self.paths.len() > MOST_PATHS {
            *self = Reach::anywhere();
        }
        before != (self.paths.len(), self.is_anywhere)
    }

    pub(super) fn then(mut self, step: Step) -> Reach {
        self.paths.iter_mut().for_each(|path| path.steps.push(step));
        if self.paths.iter().any(|it| it.steps.len() > MOST_STEPS) {
            Reach::anywhere()
        } else {
            self
        }
    }

    pub(super) fn without_last_fields(mut self) -> Reach {
        for path in &mut self.paths {
            while matches!(path.steps.last(), Some(Step::Field(..))) {
                path.steps.pop();
            }
        }
        self
    }

    pub(super) fn may_overlap(&self, other: &Reach, exposure: &Exposure) -> bool {
        let is_exposed = |path: &Path| path.has_link() || exposure.objects.contains(&path.variable);
        match (self.is_anywhere, other.is_anywhere) {
            (true, true) => true,
            (true, false) => other.paths.iter().any(is_exposed),
            (false, true) => self.paths.iter().any(is_exposed),
            (false, false) => self
                .paths
                .iter()
                .any(|one| other.paths.iter().any(|two| one.may_overlap(two, exposure))),
        }
    }
}
