# An AMD kernel claims only the threads that it can be launched with, which leaves each more registers.
bound() {
    cat >main.c <<END
void scale(double *a, int n) {
#pragma omp target teams distribute parallel for map(a[:n]) $1
  for (int i = 0; i < n; i++) a[i] *= 2;
}
END
    ferry -fopenmp -O2 --offload-arch=gfx942 --offload-device-only -S main.c -o - |
        sed -n 's/.*max_flat_workgroup_size: //p'
}
[[ $(bound '') == 256 ]]
[[ $(bound 'thread_limit(n)') == 256 ]]
[[ $(bound 'thread_limit(128)') == 128 ]]
[[ $(bound 'num_threads(512)') == 512 ]]
[[ $(bound 'num_threads(n)') == 1024 ]]
