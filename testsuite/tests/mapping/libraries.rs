//! Device code in static archives, in shared libraries, and in libraries opened at run time.

use std::path::Path;
use std::process::Command;

use testsuite::{Device, programs_folder};

use crate::{ferry, succeed};

/// Builds `program` in a new folder with `build`, which gets the device's flag, and runs it.
fn check(build: impl Fn(&Path, &str)) {
    for device in Device::list("cpu emu32") {
        let folder = tempfile::tempdir().unwrap();
        build(folder.path(), &device.flag());
        let mut program = Command::new(folder.path().join("program"));
        succeed(program.current_dir(folder.path()).envs(device.environment()));
    }
}

fn part(name: &str) -> String {
    programs_folder().join("mapping/parts").join(name).display().to_string()
}

fn build_shared(folder: &Path, device: &str) {
    ferry(folder, &[device, "-fPIC", "-shared", &part("library.c"), "-o", "libscale.so"]);
}

#[test]
fn a_static_archive_joins_the_programs_image() {
    check(|folder, device| {
        ferry(folder, &[device, "-c", &part("library.c")]);
        succeed(Command::new("ar").args(["rcs", "libscale.a", "library.o"]).current_dir(folder));
        let user = part("library_user.c");
        ferry(folder, &[device, "-DIS_STATIC", &user, "-L.", "-lscale", "-o", "program"]);
    });
}

#[test]
fn a_shared_library_shares_the_mapping_table() {
    check(|folder, device| {
        build_shared(folder, device);
        let user = part("library_user.c");
        ferry(folder, &[device, &user, "-L.", "-lscale", "-Wl,-rpath,$ORIGIN", "-o", "program"]);
    });
}

#[test]
fn a_library_can_be_opened_and_closed_again_and_again() {
    check(|folder, device| {
        build_shared(folder, device);
        ferry(folder, &[device, &part("library_loader.c"), "-ldl", "-o", "program"]);
    });
}
