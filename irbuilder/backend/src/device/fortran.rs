//! Says in Fortran's words what a symbol of a Fortran program, or of its runtime, stands for.

const RUNTIME_PREFIX: &str = "_FortranA";

/// By the start of what follows the prefix. The first match is taken.
const SOURCES: &[(&str, &str)] = &[
    ("ioInputNamelist", "input of a namelist"),
    ("ioOutputNamelist", "output of a namelist"),
    ("ioInputDerivedType", "defined input"),
    ("ioOutputDerivedType", "defined output"),
    ("io", "this kind of input or output"),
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

pub fn is_source(file: &str) -> bool {
    let extension = std::path::Path::new(file).extension().and_then(|it| it.to_str());
    extension.is_some_and(|it| it.starts_with(['f', 'F']))
}

/// `physics::step` for what the module `physics` names `step`, as debuggers write it, and `solve` for
/// the external `solve_`.
pub fn as_written(symbol: &str) -> String {
    match abi::label::module_and_name(symbol) {
        Some((module, name)) => format!("{module}::{name}"),
        None if symbol == "MAIN__" => "main".to_owned(),
        None if symbol == "__BLNK__" => "//".to_owned(),
        None => symbol.strip_suffix('_').unwrap_or(symbol).to_owned(),
    }
}
