//! Builds and checks `ferry-clang`, the project's only C++.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use testsuite::{repository, target_folder};
use xshell::{Shell, cmd};

use crate::jobs;

const FLAGS: [&str; 9] = [
    "-std=c++17",
    "-O1",
    "-fno-rtti",
    "-fno-exceptions",
    "-DNDEBUG",
    "-Wall",
    "-Werror",
    "-isystem",
    "/usr/lib/llvm-22/include",
];

/// The parts of Clang that a program which stands alone needs.
const LIBRARIES: &str = "CodeGen Frontend Driver Options Parse Serialization Sema Analysis \
    AnalysisLifetimeSafety APINotes Edit ASTMatchers AST Lex Basic Support";

fn folder() -> PathBuf {
    repository().join("frontend/cxx/clang")
}

fn files(shell: &Shell, ending: &str) -> Result<Vec<PathBuf>> {
    let mut found = shell.read_dir(folder())?;
    found.retain(|path| path.extension().is_some_and(|it| it == ending));
    Ok(found)
}

fn is_stale(product: &Path, inputs: &[PathBuf]) -> bool {
    let time = |path: &Path| -> Option<SystemTime> { path.metadata().ok()?.modified().ok() };
    inputs.iter().any(|input| time(input) > time(product))
}

/// Gives the program. If it `stands_alone`, it has Clang and LLVM inside it.
pub fn build(shell: &Shell, stands_alone: bool) -> Result<PathBuf> {
    let built = shell.create_dir(target_folder().join("glue"))?;
    let (header, precompiled) = (folder().join("clang.h"), built.join("clang.pch"));
    if is_stale(&precompiled, std::slice::from_ref(&header)) {
        let unchecked = ["-Xclang", "-fno-pch-timestamp", "-fpch-instantiate-templates"];
        cmd!(shell, "clang++-22 {FLAGS...} {unchecked...} -x c++-header {header} -o {precompiled}")
            .quiet()
            .run()?;
    }
    let (headers, sources) = (files(shell, "h")?, files(shell, "cpp")?);
    let object =
        |source: &PathBuf| built.join(source.with_extension("o").file_name().unwrap_or_default());
    let compile = |source: &PathBuf| -> Result<()> {
        let (shell, object) = (Shell::new()?, object(source));
        if is_stale(&object, &[&headers[..], std::slice::from_ref(source)].concat()) {
            eprintln!("Compiling {}", source.display());
            cmd!(shell, "clang++-22 {FLAGS...} -include-pch {precompiled} -c {source} -o {object}")
                .quiet()
                .run()?;
        }
        Ok(())
    };
    jobs::map(&sources, jobs::cores(), compile).into_iter().collect::<Result<()>>()?;

    let objects = Vec::from_iter(sources.iter().map(object));
    let program = built.join(if stands_alone { "ferry-clang" } else { "ferry-clang-shared" });
    if is_stale(&program, &objects) {
        let libraries = if stands_alone {
            let llvm = cmd!(shell, "llvm-config-22 --link-static --libnames").quiet().read()?;
            let clang = LIBRARIES.split_whitespace().map(|name| format!("-lclang{name}"));
            let llvm = llvm.split_whitespace().filter(|name| name.starts_with("libLLVM"));
            let system = ["-l:libz.a", "-l:libzstd.a", "-s"].map(String::from);
            clang.chain(llvm.map(|name| format!("-l:{name}"))).chain(system).collect()
        } else {
            vec!["-lclang-cpp".to_owned(), "-lLLVM".to_owned()]
        };
        let flags = ["-fuse-ld=lld", "-Wl,--gc-sections", "-L/usr/lib/llvm-22/lib"];
        cmd!(shell, "clang++-22 {flags...} {objects...} {libraries...} -o {program}")
            .quiet()
            .run()?;
    }
    Ok(program)
}

/// Runs the formatter and the linter, on the glue and on the toolchain's one C file.
pub fn check(shell: &Shell) -> Result<()> {
    let (headers, sources) = (files(shell, "h")?, files(shell, "cpp")?);
    let all = [headers, sources.clone()].concat();
    cmd!(shell, "clang-format-22 --dry-run --Werror {all...}").quiet().run()?;
    // The linter spends its time in Clang's headers, so it reads them once, with all the files.
    let whole = shell.create_dir(target_folder().join("glue"))?.join("whole.cpp");
    shell.write_file(&whole, "")?;
    let included = sources.iter().flat_map(|source| [Path::new("-include"), source]);
    let settings = folder().join(".clang-tidy");
    let (style, c) = (folder().join(".clang-format"), crate::toolchain::FORTRAN_OPEN);
    cmd!(shell, "clang-format-22 --dry-run --Werror --style=file:{style} {c}").quiet().run()?;
    cmd!(shell, "clang-tidy-22 --quiet --config-file={settings} {c} --").quiet().run()?;
    let tidy = cmd!(shell, "clang-tidy-22 --quiet --config-file={settings} {whole} -- {FLAGS...}");
    Ok(tidy.args(included).quiet().run()?)
}
