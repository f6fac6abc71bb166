//! The `ferry` command.

fn main() -> std::process::ExitCode {
    driver::main(std::env::args_os().collect())
}
