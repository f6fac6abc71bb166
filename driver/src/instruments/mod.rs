//! Options that add code to the host's functions, for a profiler or a checker.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use inkwell::attributes::AttributeLoc;
use inkwell::module::Module;

use crate::output;

#[derive(Clone, Copy, Debug, Default)]
pub struct Instruments {
    /// `-pg`.
    pub counts_calls: bool,
    /// `-finstrument-functions`.
    pub calls_hooks: bool,
    /// `--coverage`.
    pub counts_lines: bool,
    pub checks_addresses: bool,
    pub checks_leaks: bool,
}

impl Instruments {
    /// Takes `word` if it is one of these options.
    pub fn accept(&mut self, word: &str) -> bool {
        match word {
            "-pg" | "-p" => self.counts_calls = true,
            "-finstrument-functions" => self.calls_hooks = true,
            "-fno-instrument-functions" => self.calls_hooks = false,
            "--coverage" | "-coverage" | "-fprofile-arcs" | "-ftest-coverage" => {
                self.counts_lines = true;
            }
            "-fsanitize=address" => self.checks_addresses = true,
            "-fno-sanitize=address" => self.checks_addresses = false,
            "-fsanitize=leak" => self.checks_leaks = true,
            "-fno-sanitize=leak" => self.checks_leaks = false,
            _ => return false,
        }
        true
    }

    /// Marks the functions from which LLVM is to call a profiler.
    pub fn apply(self, module: &Module<'_>) {
        let attributes = [
            (self.counts_calls, "instrument-function-entry-inlined", "mcount"),
            // `mcount` finds its caller's caller through the frame.
            (self.counts_calls || self.checks_addresses, "frame-pointer", "all"),
            (self.calls_hooks, "instrument-function-entry", "__cyg_profile_func_enter"),
            (self.calls_hooks, "instrument-function-exit", "__cyg_profile_func_exit"),
        ];
        let context = module.get_context();
        for (_, name, value) in attributes.into_iter().filter(|it| it.0) {
            for function in module.get_functions().filter(|it| it.count_basic_blocks() > 0) {
                function.add_attribute(
                    AttributeLoc::Function,
                    context.create_string_attribute(name, value),
                );
            }
        }
    }

    /// What the system's `cc` needs to link such code. `scratch` is a folder for temporary files.
    pub fn link_arguments(self, scratch: &Path) -> Result<Vec<OsString>> {
        let flags = [
            (self.counts_calls, "-pg"),
            (self.checks_addresses, "-fsanitize=address"),
            (self.checks_leaks, "-fsanitize=leak"),
        ];
        let mut arguments = Vec::from_iter(flags.iter().filter(|it| it.0).map(|it| it.1.into()));
        let sources = [
            (self.counts_lines, "coverage.c", include_str!("coverage.c")),
            (
                self.checks_addresses || self.checks_leaks,
                "sanitizers.c",
                include_str!("sanitizers.c"),
            ),
        ];
        for (_, name, text) in sources.into_iter().filter(|it| it.0) {
            let path = scratch.join(name);
            output::write(&path, text.as_bytes())?;
            arguments.extend(["-fPIC".into(), path.into()]);
        }
        Ok(arguments)
    }
}
