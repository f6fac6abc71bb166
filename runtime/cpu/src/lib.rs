//! The CPU's cores as a device.
