# The offloading arrays that C's directives become.
. "$HERE/parts/ir.bash"

# With no entries, nothing is emitted.
compile '#pragma omp target' ';'
never offload.types cat ir
never offload.bases cat ir

# Stack slots are made at the function's entry, and computed sizes are a stack array.
compile 'while (n--) {' '#pragma omp target update to(p[:n], grid[:n])' '}'
prints 'offload.bases = alloca [2 x ptr]' sed '/^start:/q' ir
prints 'offload.sizes = alloca [2 x i64]' sed '/^start:/q' ir
never alloca sed '1,/^start:/d' ir
never @offload.sizes cat ir

# Constant sizes are a constant. Without a mapper, there is no array of them.
compile '#pragma omp target update to(c, n)'
prints 'ptr @offload.sizes, ptr @offload.types, ptr @offload.names, ptr null)' cat ir

# A mixture is a template that is copied. Names give the item as written, and where.
compile '#pragma omp target update to(c, p[1 : n])'
prints 'ptr align 8 %offload.sizes, ptr align 8 @offload.sizes, i64 16' cat ir
prints '";p[1 : n];case.c;5;33;;' cat ir

# Only a region's entry checks presence.
compile '#pragma omp target data map(present, close, from: n)' ';'
entries <<<'n 4 from close present'
[[ $(words offload.exit_types) == $((0x402)) ]]
prints @offload.exit_types grep 'call.*data_end_mapper' ir

# The frontend's two callbacks: mappers, and returned addresses.
compile '#pragma omp target data map(to: n, rows[:2]) use_device_ptr(p)' '*p = 1;'
prints '[ptr null, ptr @mapper.default, ptr null, ptr null]' cat ir
entries <<'END'
n 4 to
rows[:2] 32 to
rows[:2] 8 attach
p 0 return
END
prints 'ptr %offload.bases, i64 3' sed '1,/call.*data_begin_mapper/d' ir

# A strided section has {offset, count, stride} for its start, each dimension, and the element.
compile '#pragma omp target update from(grid[0:2:2][1:3][1:2:3])'
entries <<<'grid[0:2:2][1:3][1:2:3] 5 from strided'
[[ $(grep -oP 'store i64 \K[0-9]+' ir | xargs) == '1 1 0 2 240 0 3 24 0 2 12 0 1 4' ]]

# Whole rows are not strided.
compile '#pragma omp target update from(grid[1:2][:][:])'
entries <<<'grid[1:2][:][:] 240 from'

# The implicit rules.
compile 'double big[20];' '#pragma omp target firstprivate(big)' 'p[n] = c.after + big[n];'
entries <<'END'
c 48 to from parameter implicit
p 0 parameter implicit
big 160 to parameter private
n 8 parameter literal
END
