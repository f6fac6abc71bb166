//! Each language's test programs, its odd words, and the way to its frontend.

use anyhow::Result;
use source::{Diagnostics, Sources};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    FreeForm,
    FixedForm,
}

/// Stands in for the system's headers, which would take most of the time.
const PRELUDE: &str = "#include <stddef.h>\n#define CHECK(holds) ((holds) ? (void)0 : exit(1))\n\
    void exit(int), free(void *), *malloc(size_t), *calloc(size_t, size_t), *memset();\n\
    int printf(const char *, ...), memcmp(), strcmp();\n";

const RARE_C: &str = "# ## #define #if #else #endif #line #pragma _Pragma __VA_OPT__ __VA_ARGS__ ... \
    defined __has_include __LINE__ \\ ' \" /* // \n 0 -1 0.5 1e999 0x7fffffffffffffff 2147483648 \
    18446744073709551615u '' \"\" L\"\\x1\" \\u00e9 void _Bool _Complex __int128 _Atomic typeof \
    struct union enum typedef static extern register [] [*] [0] {} () _Alignas(3) :0";

const RARE_FORTRAN: &str = "& ; ! ' \" \n \t # é : :: * ** // => % (/ /) [ ] () (:) (*) (0) (:,:) '' \
    0 -1 0.5 1e999 1_16 1.0_10 (1,2) z'ff' 3h .true. .not. .x. 2147483647 9223372036854775807_8 \
    null() huge(1) [integer::] end contains entry ,pointer ,allocatable ,optional ,value ,target \
    ,parameter ,save ,external class(*) character(:) character(*) *8 %re %len kind= dim= 10";

impl Language {
    pub fn extension(self) -> &'static str {
        match self {
            Language::C => "c",
            Language::FreeForm => "f90",
            Language::FixedForm => "f",
        }
    }

    /// Words that the test programs use seldom or never.
    pub fn rare_words(self) -> Vec<&'static str> {
        if self == Language::C { RARE_C } else { RARE_FORTRAN }.split(' ').collect()
    }

    /// What goes before each program.
    pub fn prelude(self) -> &'static str {
        if self == Language::C { PRELUDE } else { "" }
    }

    /// The test programs that compile alone, with no header but the compiler's own.
    pub fn corpus(self) -> Result<Vec<String>> {
        let include = testsuite::repository().join("include");
        let is_kept = |line: &&str| {
            let header =
                line.strip_prefix("#include ").map(|name| name.trim_matches(['<', '>', '"']));
            header.is_none_or(|name| include.join(name).exists())
        };
        let mut programs = Vec::new();
        for path in testsuite::files_under(&testsuite::programs_folder(), self.extension())? {
            let text = String::from_utf8_lossy(&std::fs::read(path)?).into_owned();
            let text = Vec::from_iter(text.lines().filter(is_kept)).join("\n") + "\n";
            programs.extend(self.translate(&text, &mut Sources::default()).map(|_| text));
        }
        Ok(programs)
    }

    pub fn translate(self, text: &str, sources: &mut Sources) -> Option<hir::Module> {
        let (text, mut diagnostics) = (self.prelude().to_owned() + text, Diagnostics::default());
        let module = if self == Language::C {
            translate_c(&text, sources, &mut diagnostics)
        } else {
            let is_fixed_form = self == Language::FixedForm;
            let options = fortran::Options {
                is_fixed_form,
                openmp: true,
                openacc: true,
                ..Default::default()
            };
            fortran::compile("fuzz".as_ref(), text.as_bytes(), &options, sources, &mut diagnostics)
                .map(|compiled| compiled.module)
        };
        for diagnostic in diagnostics.iter().take(2) {
            diagnostic.render(sources, false);
        }
        module
    }
}

fn translate_c(
    text: &str,
    sources: &mut Sources,
    diagnostics: &mut Diagnostics,
) -> Option<hir::Module> {
    let mut options = c::Options::default();
    (options.preprocessor.openmp, options.preprocessor.openacc) = (true, true);
    options.preprocessor.system_folders.push(testsuite::repository().join("include"));
    let unit = preprocess::preprocess_text(
        "fuzz.c",
        text.as_bytes(),
        &options.preprocessor,
        c::VOCABULARY,
        sources,
        diagnostics,
    )?;
    Some(c::translate(unit, &options, sources, diagnostics)?.module)
}
