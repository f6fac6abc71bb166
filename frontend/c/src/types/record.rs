//! What C knows of a struct or union, beyond its `hir` record.

use preprocess::Name;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Type;

/// The positions that lead to a member, through the anonymous ones that hold it.
pub type MemberPath = SmallVec<[u32; 2]>;

#[derive(Debug, Default)]
pub struct Definition {
    /// One for each of the `hir` record's fields.
    pub members: Vec<Member>,
    pub paths: FxHashMap<Name, MemberPath>,
    /// A member at some depth is `const`.
    pub has_constant: bool,
    /// A parameter of this union type takes an argument of any member's type.
    pub is_transparent: bool,
}

#[derive(Debug)]
pub struct Member {
    pub ty: Type,
    pub align: u32,
    /// A bit-field with no name.
    pub is_padding: bool,
}
