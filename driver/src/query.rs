//! What build systems and people ask about the compiler.

use anyhow::Result;

use crate::options::{Options, Query};
use crate::toolchain::Toolchain;
use crate::{output, report, system};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const MACHINE: &str = "x86_64-linux-gnu";
/// Meson knows a compiler only by such names, and then passes the options that Ferry takes.
const KINSHIP: &str = "Ferry takes the options of GNU C and GNU Fortran, and is no product of the Free Software Foundation.";

/// The result tells whether the answer is all that was wanted.
pub fn answer(options: &Options, toolchain: &Toolchain) -> Result<bool> {
    let version = || {
        let root = toolchain.root.display();
        format!("ferry version {VERSION}\nTarget: {MACHINE}\nInstalledDir: {root}/bin")
    };
    let text = match &options.query {
        Some(Query::Help) => include_str!("help.txt").to_owned(),
        Some(Query::Passes) => regions::passes::list(),
        Some(Query::Version) => format!("{}\n{KINSHIP}\n", version()),
        Some(Query::VersionNumber) => format!("{VERSION}\n"),
        Some(Query::Machine) => format!("{MACHINE}\n"),
        Some(Query::System(question)) => {
            let answer = system::run(options, std::slice::from_ref(question))?;
            return output::print(&answer.stdout).map(|()| true);
        }
        None if options.is_verbose => {
            report::say(version());
            // Some configure scripts look for these names before they use `-fPIC` and its kin.
            report::say("Options: as gcc and clang spell them");
            report::say(search_path(options));
            return Ok(options.inputs.is_empty());
        }
        None => return Ok(false),
    };
    output::print(text.as_bytes()).map(|()| true)
}

/// In the form that CMake and editors look for.
fn search_path(options: &Options) -> String {
    let preprocessor = &options.language.preprocessor;
    let list = |folders: &[std::path::PathBuf]| -> String {
        let present = folders.iter().filter(|folder| folder.is_dir());
        present.map(|folder| format!(" {}\n", folder.display())).collect()
    };
    format!(
        "#include \"...\" search starts here:\n{}#include <...> search starts here:\n{}{}End of search list.",
        list(&preprocessor.quote_folders),
        list(&preprocessor.include_folders),
        list(&preprocessor.system_folders),
    )
}
