//! Spells OpenACC's compute constructs and loops as the leaves that OpenMP has, so that everything
//! after is shared. A gang is a team, and its workers and vector lanes are the team's threads.
//!
//! By then [`nests`](super::nests) has settled which loops are parallel.
//!
//! | Pass | Its job |
//! |---|---|
//! | [`parameters`] | tells where an array parameter in a data clause means the pointer |
//! | [`kernels`] | makes a series of launches of each `kernels` |
//! | [`sums`] | brings back what `parallel` accumulates with no clause |
//! | [`sizes`] | evaluates the number and the size of the gangs |
//! | [`levels`] | gives gangs and threads to the parallel loops |
//! | [`gangs`] | settles how many gangs run, and what each has of its own |
//! | [`queued`] | has queued regions share variables with the host |
//! | [`pointers`] | tells what a pointer in a data clause means |

mod addresses;
mod clauses;
pub mod gangs;
pub mod kernels;
pub mod levels;
pub mod parameters;
pub mod pointers;
pub mod queued;
pub mod sizes;
pub mod sums;
mod surroundings;
mod tile;
