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
