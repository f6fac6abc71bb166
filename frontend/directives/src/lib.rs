//! OpenMP and OpenACC grammar, clause tables and legality, into one construct model. The crate
//! knows neither C nor Fortran: a frontend parses the expressions and names inside clauses.

mod clauses;
mod model;
mod operands;

pub use model::*;
pub use operands::Operand;
