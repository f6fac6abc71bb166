# The entries of overlapped records.
. "$HERE/parts/ir.bash"

# A parent allocates the record, whose copies are cut around the members, in address order.
compile '#pragma omp target data map(from: c.after, c.inner.y) map(to: c, c.data[:3])' ';'
entries <<'END'
c 48
c 8 to member-of-0
c.inner.y 16 from member-of-0
c 16 to member-of-0
c.after 4 from member-of-0
c 4 to member-of-0
c.data[:3] 24 to
c.data[:3] 8 attach
END

# A member inside another member cuts that one, and not the record.
compile '#pragma omp target data map(to: c) map(from: c.inner) map(tofrom: c.inner.y[1:2])' ';'
entries <<'END'
c 48
c 4 to member-of-0
c.inner 8 from member-of-0
c.inner.y[1:2] 8 to from member-of-0
c.inner 8 from member-of-0
c 20 to member-of-0
END

# A member that moves as its record does needs no entry.
compile '#pragma omp target data map(c, c.inner.x)' ';'
entries <<<'c 48 to from'

# With no record listed, the parent spans the members. Only it is a kernel's parameter.
compile '#pragma omp target map(to: n) map(from: c.after) map(to: c.inner.z)' 'c.after = c.inner.z;'
entries <<'END'
n 4 to
c.after, c.inner.z 20 parameter
c.inner.z 4 to member-of-1
c.after 4 from member-of-1
END

# A mapper adds one entry for all of an array, and two for each element. None names a parent.
compile '#pragma omp target enter data map(to: rows[:n])'
[[ $(grep -c 'call void @__tgt_push_mapper_component' ir) == 3 ]]
never __tgt_mapper_num_components cat ir
