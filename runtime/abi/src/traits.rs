//! The properties that a context selector can ask of a device. The compiler asks about the target
//! that it compiles for, and a running program about the device that a number names.

/// Whether `property` is a kind, architecture or instruction set of `architecture`, which is `host`
/// or a value of `--offload-arch`.
pub fn has_property(architecture: &str, property: &str) -> bool {
    let is_processor = matches!(architecture, "host" | "cpu");
    match property {
        "any" => true,
        "nohost" => architecture != "host",
        "cpu" | "x86_64" | "x86" | "sse" | "sse2" => is_processor,
        "multicore" => architecture == "cpu",
        "gpu" => !is_processor,
        "nvptx" | "nvptx64" => architecture.starts_with("sm_"),
        "amdgcn" => architecture.starts_with("gfx"),
        _ => property == architecture,
    }
}

/// The values of `acc_device_t` that fit a device: `acc_device_not_host`, and its own.
pub fn acc_device_types(architecture: &str) -> [i32; 2] {
    let own = match architecture {
        "cpu" => 16,
        _ if architecture.starts_with("sm_") => 5,
        _ if architecture.starts_with("gfx") => 8,
        _ => 17,
    };
    [4, own]
}
