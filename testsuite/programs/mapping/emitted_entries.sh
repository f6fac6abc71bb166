# Each kernel, resident variable, link variable and indirect function has one weak entry.
cat >case.c <<'END'
int scale, table[9], plain;
extern int elsewhere;
static short own;
int negated(int x) { return -x; }
#pragma omp declare target enter(scale, own, elsewhere) link(table)
#pragma omp declare target enter(negated) indirect
void f(void) {
#pragma omp target
  scale = elsewhere;
}
END
emit() { ferry -fopenmp --offload-arch=cpu --offload-$1-only -S -emit-llvm $2 -o -; }
emit host case.c | grep '^@.offloading.entry' >entries
[[ $(grep -c 'weak hidden constant .* section "llvm_offload_entries"' entries) == 5 ]]

# has FLAGS HOST-SYMBOL SIZE
has() { grep -qE "\{ i64 0, i16 1, i16 1, i32 $1, ptr @$2, ptr @[^,]*, i64 $3, " entries; }
has 0 '__ferry_f_l8_[^,]*' 0
has 0 scale 4
has 0 own 2
has 1 table_decl_tgt_ref_ptr 8
has 8 negated 16

# A static variable has the same name on both sides, and another in any other file.
own=$(grep -oP 'entry\.\K_own_\w+' entries)
prints "@$own = " emit device case.c
cp case.c other.c
never "$own" emit host other.c
