# FERRY_PROFILE adds up each line and points out waste, and FERRY_TRACE writes a timeline.
cp "$HERE/parts/wasteful.c" 'a "b".c'
ferry -fopenmp --offload-arch=cpu 'a "b".c' -o wasteful
export FERRY_DEVICE=cpu
[[ -z $(./wasteful 2>&1) ]]

FERRY_PROFILE=1 ./wasteful 2>profile
grep -E '^a "b".c:6 in step +5 +[0-9]+ +[0-9]+ +[0-9.]+ ms +10 +120.0 kB +80.0 kB' profile
grep -F '`state` comes back and is sent again unchanged' profile
grep -F '4 times, 32.0 kB in all' profile
grep -F 'around the loop that repeats a "b".c:6 in `step`' profile
grep -F '`weights` is sent again with the same bytes' profile
grep -F '`mask` comes back as it was sent' profile
grep -F '`unused` is copied, but no kernel could touch it' profile
never warning env FERRY_PROFILE=1 ./wasteful mended

FERRY_TRACE=trace-%p.json ./wasteful
[[ $(grep -cF '"name":"kernel a \"b\".c:6"' trace-[0-9]*.json) == 5 ]]
[[ $(head -c1 trace-*.json)$(tail -n1 trace-*.json) == '[]' ]]
fails 'cannot write FERRY_TRACE' env FERRY_TRACE=missing/trace.json ./wasteful

# It counts the launches for which a test of overlap chose the serial version.
cat >overlap.c <<'END'
void add(int n, int *to, int *from) {
#pragma acc kernels
  for (int i = 0; i < n; i++) to[i] = from[i] + 1;
}
int a[2000];
int main(void) {
#pragma acc data copy(a)
  add(1000, a, a + 1000), add(1000, a + 1, a), add(1000, a + 1000, a);
}
END
ferry -fopenacc --offload-arch=cpu overlap.c -o overlap
FERRY_PROFILE=1 ./overlap 2>profile
grep -F '1 of 3' profile
