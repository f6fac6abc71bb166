//! Set-up, build, test and packaging chores.
