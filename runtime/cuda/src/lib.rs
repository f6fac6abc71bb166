//! NVIDIA GPUs as devices.
