//! Link options for libferry.so.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // The devices' threads outlive a `dlclose` of the library that brought the runtime in.
    for option in ["-soname,libferry.so", "-rpath,$ORIGIN", "-z,nodelete"] {
        println!("cargo::rustc-cdylib-link-arg=-Wl,{option}");
    }
}
