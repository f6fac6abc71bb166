//! Options that are known by their names alone. A name that ends in `*` stands for any ending.

/// They ask for what Ferry does anyway, or steer messages or an optimiser's choices, so a correct
/// program means the same without them.
pub const WITHOUT_EFFECT: &str = "\
    -pedantic -pedantic-errors -pipe -m64 -mtune=* -mfpmath=sse -mred-zone \
    -mprefer-vector-width=* -mno-omit-leaf-frame-pointer -momit-leaf-frame-pointer \
    -Qunused-arguments -R* -Minfo* --cuda-path=* --rocm-path=* -fopenmp-version=* \
    -fopenmp-cuda-mode -fopenmp-assume-* -fopenmp-extensions \
    -foffload-lto* --offload-new-driver -flto* -fno-lto -ffat-lto-objects -fno-fat-lto-objects \
    -fuse-linker-plugin -fdiagnostics-* -fno-diagnostics-* -fmessage-length=* -ferror-limit=* \
    -fmax-errors=* -fopt-info* -fverbose-asm -funroll-* -fno-unroll-loops -fpeel-loops \
    -ftree-* -fno-tree-* -fvectorize -fno-vectorize -fslp-vectorize -fno-slp-vectorize \
    -fvect-cost-model=* -finline* -fno-inline* -falign-* -fipa-* -fno-ipa-* -fgcse* -fno-gcse \
    -fschedule-* -fexpensive-optimizations -fprefetch-loop-arrays -fstrength-reduce \
    -ffunction-sections -fno-function-sections -fdata-sections -fno-data-sections -fplt -fno-plt \
    -fsemantic-interposition -fno-semantic-interposition -fasynchronous-unwind-tables \
    -fno-asynchronous-unwind-tables -funwind-tables -fno-unwind-tables -fno-exceptions \
    -fcf-protection=none -fexcess-precision=* \
    -fcx-limited-range -fno-ident -fhosted -fdollars-in-identifiers \
    -finput-charset=UTF-8 -fexec-charset=UTF-8 -fmerge-constants -fvisibility-inlines-hidden \
    -ffree-line-length* -fbacktrace -fno-backtrace -fallow-argument-mismatch -fno-range-check \
    -fstack-arrays -fno-stack-arrays -funderscoring -fautomatic \
    -fmax-stack-var-size=* -fno-second-underscore -frealloc-lhs -frecord-marker=4 -ffpe-summary=* \
    -ffrontend-optimize -fno-frontend-optimize -fcx-fortran-rules -fdollar-ok \
    -frandom-seed=* --param=* -gz* -gcolumn-info -gno-* -grecord-* -gstrict-dwarf";

/// They go to the system's `cc` at the link, in their place among the inputs.
pub const FOR_THE_LINK: &str = "\
    -Wl,* -shared -static -static-pie -static-libgcc -shared-libgcc -pie -no-pie -rdynamic -s -r \
    -nostdlib -nostartfiles -nodefaultlibs -nolibc -fuse-ld=*";

/// What `-m` turns on and `-mno-` turns off.
pub const PROCESSOR_FEATURES: &str = "\
    mmx sse sse2 sse3 ssse3 sse4.1 sse4.2 sse4a avx avx2 avx512f avx512cd avx512dq avx512bw \
    avx512vl avx512vnni avx512bf16 avx512fp16 avx512ifma avx512vbmi fma fma4 f16c bmi bmi2 lzcnt \
    popcnt movbe adx aes pclmul sha crc32 cx16 rdrnd rdseed xsave";

/// The values of `-march` that have vectors of 64 bytes, and of 16. All others have 32.
pub const WITH_AVX512: &str = "\
    x86-64-v4 skylake-avx512 cascadelake cooperlake cannonlake icelake-* rocketlake tigerlake \
    sapphirerapids emeraldrapids graniterapids* diamondrapids knl knm znver4 znver5";
pub const WITHOUT_AVX: &str = "\
    x86-64 x86-64-v2 nocona core2 penryn nehalem corei7 westmere atom bonnell silvermont slm \
    goldmont* tremont k8* opteron* athlon* amdfam10 barcelona btver1";

pub fn lists(table: &str, word: &str) -> bool {
    table
        .split(' ')
        .any(|name| name.strip_suffix('*').map_or(name == word, |stem| word.starts_with(stem)))
}
