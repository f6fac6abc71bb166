//! Rewrites `hir` until no construct is left: outlining, recipes, loop schedules and the shape of
//! each kernel.
