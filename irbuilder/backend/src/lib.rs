//! Links, optimises and emits code for each target.
