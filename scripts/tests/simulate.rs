//! `cargo xtask simulate`, as a user runs it.

use std::fs;
use std::process::Command;

const PROGRAM: &str = "
#include <stdlib.h>
int main(int argc, char **argv) {
  static int a[256];
  for (int round = 0; round < 2; round++) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 256; i++)
      a[i] += i;
  }
  if (argc > 2)
    abort();
  return a[atoi(argv[1])];
}";

#[test]
fn it_passes_on_arguments_and_status_and_sums_the_counts() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("sum.c"), PROGRAM).unwrap();
    for target in ["sm_70", "gfx942"] {
        let mut ferry = Command::new(testsuite::ferry());
        ferry.args(["-fopenmp", "-O2", &format!("--offload-arch={target}"), "sum.c"]);
        assert!(ferry.current_dir(&folder).status().unwrap().success());
        let simulate = |words: &str| {
            let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
            xtask
                .arg("simulate")
                .args(words.split(' '))
                .current_dir(&folder)
                .status()
                .unwrap()
                .code()
        };
        assert_eq!(simulate("-- ./a.out 0 --counts"), Some(128 + libc::SIGABRT));
        assert_eq!(simulate("--counts counts.json -- ./a.out 21"), Some(42));

        let counts: serde_json::Value =
            serde_json::from_slice(&fs::read(folder.path().join("counts.json")).unwrap()).unwrap();
        let [(name, kernel)] = Vec::from_iter(counts.as_object().unwrap())[..] else {
            panic!("{counts}")
        };
        assert!(name.starts_with("__ferry_main_l6_"), "{name}");
        assert_eq!(
            [&kernel["launches"], &kernel["sectors"]],
            [2, 2 * 2 * 256 * 4 / 32],
            "{counts}"
        );
    }
}
