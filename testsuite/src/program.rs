//! A test program, and the `// key: value` comments in which it says how it is built and what must
//! come of it. docs/testing.md lists the keys.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::{Device, Finished, ferry, programs_folder, run, simulation};

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub path: PathBuf,
    /// All of the compiler's arguments but the sources, the device and the output.
    pub flags: Vec<String>,
    /// Compiled before the program, which may use their Fortran modules.
    sources: Vec<String>,
    pub devices: Vec<Device>,
    pub environment: Vec<(String, String)>,
    pub expectation: Expectation,
    /// What the compiler must say, each with the line that it must name, if any.
    messages: Vec<(String, Option<usize>)>,
    /// What the run must print, in order.
    pub printed: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Expectation {
    #[default]
    Passes,
    FailsToRun,
    FailsToBuild,
}

/// The extensions of programs.
pub const PROGRAMS: &str = "c cpp f90 F90 f F";

/// The files with one of `extensions` at any depth, in order. A folder named `parts` holds no test.
pub fn files_under(folder: &Path, extensions: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))? {
        let path = entry?.path();
        if path.is_dir() && !path.ends_with("parts") {
            files.extend(files_under(&path, extensions)?);
        } else if path.extension().is_some_and(|found| extensions.split(' ').any(|it| found == it))
        {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

impl Program {
    /// A program from elsewhere, which passes by exiting with 0.
    pub fn plain(path: PathBuf, flags: Vec<String>) -> Program {
        Program { path, flags, ..Program::default() }
    }

    pub fn read(path: &Path) -> Result<Program> {
        let text = String::from_utf8_lossy(&std::fs::read(path)?).into_owned();
        let headers = programs_folder().display().to_string();
        let flags = ["-fopenmp", "-O2", "-I", &headers].map(String::from);
        let mut program = Program::plain(path.to_owned(), flags.into());
        let lower = text.to_lowercase();
        let has_openacc =
            ["pragma acc", "$acc", "\"acc ", "openacc"].iter().any(|it| lower.contains(it));
        program.flags.extend(has_openacc.then(|| "-fopenacc".into()));
        let is_target = |line: &str| line.contains("omp") && line.contains("target");
        let offloads = has_openacc || lower.contains("-stdpar") || lower.lines().any(is_target);
        let mut devices = None;
        for (index, line) in text.lines().enumerate() {
            let Some((code, comment)) = line.split_once(program.comment_mark()) else { continue };
            let Some((key, value)) = comment.split_once(": ") else { continue };
            let (value, words) = (value.trim().to_owned(), value.split_whitespace());
            let line = (!code.trim().is_empty()).then_some(index + 1);
            match key {
                "flags" => program.flags.extend(words.map(String::from)),
                "sources" => program.sources.extend(words.map(String::from)),
                "devices" => devices = Some(Device::list(&value)),
                "env" => {
                    let pairs = words.filter_map(|pair| pair.split_once('='));
                    program.environment.extend(pairs.map(|(name, it)| (name.into(), it.into())));
                }
                "error" | "warning" => program.messages.push((value, line)),
                "prints" | "fails" => program.printed.push(value),
                _ => continue,
            }
            program.expectation = match key {
                "error" => Expectation::FailsToBuild,
                "fails" => Expectation::FailsToRun,
                _ => program.expectation,
            };
        }
        program.flags.push("-lm".into());
        program.devices = devices.unwrap_or_else(|| {
            Device::list(match (offloads, program.expectation) {
                (false, _) => "host",
                (true, Expectation::FailsToBuild) => "cpu",
                (true, _) => Device::OFFLOADING,
            })
        });
        let is_emulated = program.devices.iter().any(|device| device.0 == "emu32");
        if is_emulated && program.expectation == Expectation::Passes {
            program.devices.push(Device("sanitizer".into()));
        }
        Ok(program)
    }

    fn comment_mark(&self) -> &'static str {
        if self.is_c_or_cxx() { "// " } else { "! " }
    }

    fn is_c_or_cxx(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "c" || extension == "cpp")
    }

    pub fn build(&self, device: &Device, executable: &Path, limit: Duration) -> Result<Finished> {
        let mut compiler = Command::new(ferry());
        compiler.env("FERRY_VERIFY_HIR", "1");
        compiler.current_dir(self.path.parent().context("the program has no folder")?);
        if !self.is_c_or_cxx() {
            compiler.arg("-J").arg(executable.with_file_name(""));
        }
        compiler.args(&self.sources).arg(self.path.file_name().context("the program has no name")?);
        run(compiler.args(&self.flags).arg(device.flag()).arg("-o").arg(executable), limit)
    }

    /// Builds the program, and runs it if the device is at hand or simulated. Each step has `limit`.
    pub fn test(&self, device: &Device, limit: Duration) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let executable = folder.path().join("program");
        let built = self.build(device, &executable, limit).context("build")?;
        if self.expectation == Expectation::FailsToBuild {
            ensure!(built.status.code() == Some(1), "the build must fail\n{}", built.output);
            ensure!(!executable.exists(), "the failed build left its output");
            return self.check_messages(&built.output);
        }
        self.check_messages(&built.succeeded().context("build")?)?;
        if device.is_gpu() && !device.is_simulated() {
            return device.check_image(&executable, limit).context("image");
        }
        let mut command = device.command(&executable);
        command.current_dir(folder.path()).envs(self.environment.clone());
        let ran = run(&mut command, limit).context("run")?;
        let output = if self.expectation == Expectation::FailsToRun {
            ensure!(!ran.status.success(), "the run must fail\n{}", ran.output);
            ran.output
        } else {
            let output = ran.succeeded().context("run")?;
            ensure!(!output.contains(simulation::COMPLAINT), "the run broke a rule\n{output}");
            output
        };
        self.printed.iter().try_fold(&*output, |rest, wanted| match rest.split_once(wanted) {
            Some((_, after)) => Ok(after),
            None => bail!("the run must print `{wanted}`\n{output}"),
        })?;
        Ok(())
    }

    fn check_messages(&self, output: &str) -> Result<()> {
        let mut messages = Vec::<String>::new();
        for line in output.split_inclusive('\n') {
            let is_first = ["error", "warning", "ferry: "].iter().any(|it| line.starts_with(it));
            match messages.last_mut() {
                Some(message) if !is_first => *message += line,
                _ => messages.push(line.to_owned()),
            }
        }
        let name = self.path.file_name().unwrap_or_default().display();
        let matches = |message: &String, (text, line): &(String, Option<usize>)| {
            // A quoted source line holds the expectation itself.
            let said =
                message.lines().map(|line| line.split(self.comment_mark()).next().unwrap_or(line));
            said.collect::<String>().contains(text)
                && line.is_none_or(|line| message.contains(&format!("{name}:{line}:")))
        };
        for expected in &self.messages {
            let is_given = messages.iter().any(|message| matches(message, expected));
            ensure!(is_given, "the compiler must say {expected:?}\n{output}");
        }
        for message in messages.iter().filter(|message| message.starts_with("error")) {
            let is_expected = self.messages.iter().any(|expected| matches(message, expected));
            ensure!(is_expected, "this error is not expected:\n{message}");
        }
        Ok(())
    }
}
