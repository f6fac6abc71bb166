# A kernel that crashes names its region, and a crash of the host's stays the host's.
echo 'int main(int count, char **words) {
  volatile int *nowhere = 0, zero = 0, result = 0;
#pragma omp target parallel num_threads(2) map(result)
  result = count == 1 ? *nowhere : count == 2 ? count / zero : 0;
  return *nowhere;
}' >crash.c

for device in cpu emu32; do
    ferry -fopenmp --offload-arch=$device crash.c -o crash
    fails 'used the bad address 0x0' ./crash
    fails crash.c:3 ./crash
    fails 'divided an integer by zero' ./crash divide
    ./crash on host || [[ $? == 139 ]]
done

echo '#include <omp.h>
int descend(volatile int *above) { volatile int here = *above + 1; return here ? descend(&here) + here : 0; }
int main(int count, char **words) {
  int result = 1;
#pragma omp target parallel num_threads(2) map(result)
  if (omp_get_thread_num() == count - 1) result = descend(&result);
}' >deep.c

for device in cpu emu32; do
    ferry -fopenmp --offload-arch=$device deep.c -o deep
    fails 'overflowed its stack' ./deep
    fails deep.c:5 ./deep on_second_thread
done
