//! Says in Fortran's words what a symbol of a Fortran program, or of its runtime, stands for.

const RUNTIME_PREFIX: &str = "_FortranA";

/// By the start of what follows the prefix. The first match is taken.
const SOURCES: &[(&str, &str)] = &[
    ("ioBeginOpen", "`open`"),
    ("ioBeginClose", "`close`"),
    ("ioBeginRewind", "`rewind`"),
    ("ioBeginBackspace", "`backspace`"),
    ("ioBeginEndfile", "`endfile`"),
    ("ioBeginFlush", "`flush`"),
    ("ioBeginWait", "`wait`"),
    ("ioBeginInquire", "`inquire`"),
    ("ioBeginUnformattedOutput", "an unformatted `write`"),
    ("ioBeginExternalListOutput", "this `print *` or `write`"),
    ("ioBeginExternalFormattedOutput", "a `print` or `write` with a format"),
    ("ioBeginInternalListOutput", "a `write` to text"),
    ("ioBeginInternalFormattedOutput", "a `write` to text"),
    ("ioBeginInternalArrayListOutput", "a `write` to text"),
    ("ioBeginInternalArrayFormattedOutput", "a `write` to text"),
    ("ioBegin", "`read`"),
    ("io", "input or output"),
    ("Pause", "`pause`"),
    ("Exit", "`exit`"),
    ("ArgumentCount", "`command_argument_count`"),
    ("GetCommandArgument", "`get_command_argument`"),
    ("GetCommand", "`get_command`"),
    ("GetEnvVariable", "`get_environment_variable`"),
    ("ExecuteCommandLine", "`execute_command_line`"),
    ("CpuTime", "`cpu_time`"),
    ("SystemClock", "`system_clock`"),
    ("DateAndTime", "`date_and_time`"),
    ("RandomInit", "`random_init`"),
    ("RandomNumber", "`random_number`"),
    ("RandomSeed", "`random_seed`"),
    ("Rand", "`rand`"),
    ("Sleep", "`sleep`"),
    ("Flush", "`flush`"),
    ("GetUnderflowMode", "`ieee_get_underflow_mode`"),
    ("SetUnderflowMode", "`ieee_set_underflow_mode`"),
    ("", "an intrinsic procedure that needs the host"),
];

/// The statement or the intrinsic procedure that calls a function of the runtime.
pub fn source_of(symbol: &str) -> Option<&'static str> {
    let name = symbol.strip_prefix(RUNTIME_PREFIX)?;
    SOURCES.iter().find(|(start, _)| name.starts_with(start)).map(|&(_, source)| source)
}

/// One statement of input or output makes many calls, and the one that begins it speaks for all.
pub fn is_part_of_statement(symbol: &str) -> bool {
    let name = symbol.strip_prefix(RUNTIME_PREFIX).unwrap_or_default();
    name.starts_with("io") && !name.starts_with("ioBegin")
}

/// `physics::step` for what the module `physics` names `step`, as debuggers write it.
pub fn as_written(symbol: &str) -> String {
    match abi::label::module_and_name(symbol) {
        Some((module, name)) => format!("{module}::{name}"),
        None => symbol.to_owned(),
    }
}
