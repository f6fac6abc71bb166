//! The C frontend.
