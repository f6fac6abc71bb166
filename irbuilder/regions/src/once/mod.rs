//! The passes that run once, and make every choice that the host and the devices must agree on.

pub mod acc;
