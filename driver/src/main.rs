//! The `ferry` command.

fn main() -> std::process::ExitCode {
    driver::main(std::env::args_os().skip(1).collect())
}
