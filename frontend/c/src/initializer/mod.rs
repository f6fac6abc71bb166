//! Initialisers. The walk resolves one into a sparse [`tree`] in the shape of its object, by
//! following a [`path`]. The tree then becomes a static [`image`], or [`automatic`] assignments.

pub mod automatic;
pub mod image;
pub mod path;
pub mod tree;
