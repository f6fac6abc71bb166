//! Finds the parallel loops that a program leaves to the compiler, and shapes their nests for a GPU.
//!
//! The passes work on `loop` constructs, in the order of this table. The crate `dependence` answers
//! all their questions.
//!
//! | Pass | Its job |
//! |---|---|
//! | [`mark`] | puts a construct around each loop that is a candidate |
//! | [`scratch`] | lists the variables whose values no iteration hands on |
//! | [`split`] | cuts dependent statements off from the rest of a loop |
//! | [`interchange`] | moves an independent loop outside a dependent one |
//! | [`settle`] | makes each loop parallel or sequential, in two versions if that takes a test |
//! | [`accumulate`] | reduces into a scalar what a loop sums in one element |
//! | [`collapse`] | joins parallel loops that have nothing between them |
//! | [`order`] | makes the loop that walks along memory the innermost of those |

pub mod accumulate;
pub mod collapse;
pub mod interchange;
mod lanes;
pub mod mark;
pub mod order;
mod places;
pub mod scratch;
pub mod settle;
pub mod split;
mod tight;
mod verdicts;
mod versions;
