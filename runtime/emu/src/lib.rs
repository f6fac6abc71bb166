//! The GPU emulator.
