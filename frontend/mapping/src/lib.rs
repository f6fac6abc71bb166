//! Map-clause analysis.
