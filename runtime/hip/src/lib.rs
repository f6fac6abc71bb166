//! AMD GPUs as devices.
