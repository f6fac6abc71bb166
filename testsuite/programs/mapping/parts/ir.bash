# compile STATEMENTS...: leaves in `ir` the host IR of a function with these lines.
compile() {
    cat >case.c <<END
struct cell { int before; struct { int x, y[4], z; } inner; double *data; int after; };
typedef struct { int length, *values; } row;
#pragma omp declare mapper(row r) map(r, r.values[:r.length])
void f(struct cell c, row *rows, double *p, int n, int grid[][5][6]) {
$(printf '%s\n' "$@")
}
END
    ferry -fopenmp --offload-arch=cpu --offload-host-only -S -emit-llvm case.c -o ir
}

# words NAME: the elements of a constant array of integers in `ir`, one on each line.
words() { grep "^@$1 = " ir | sed 's/.*] \[//' | grep -oE 'i64 -?[0-9]+' | cut -c5-; }

# entries: the first construct's slots must be the input's lines, each an item, its size (0 if it
# is computed), and its map type.
entries() {
    local flags=(to:0 from:1 always:2 delete:3 parameter:5 return:6 private:7 literal:8 implicit:9
        close:10 present:12 hold:13 attach:14 strided:44)
    local name size type flag
    while IFS=$'\t' read -r name size type; do
        printf '%s %s' "$name" "$size"
        for flag in "${flags[@]}"; do
            if ((type >> ${flag#*:} & 1)); then printf ' %s' "${flag%:*}"; fi
        done
        if ((type >> 48)); then printf ' member-of-%s' $(((type >> 48) - 1)); fi
        echo
    done < <(paste <(sed -n 's/^@offload.name[.0-9]* = .* c";\([^;]*\);.*/\1/p' ir) \
        <(words offload.sizes) <(words offload.types) | head -n "$(words offload.types | wc -l)") >found
    diff - found
}
