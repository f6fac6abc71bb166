# A gather through plain pointers runs in parallel if they lead into different mappings.
cat > gather.c <<'END'
#include <stdlib.h>
enum { N = 1000 };
static void gather(int n, double *to, const double *from, const int *place) {
#pragma acc kernels copy(to[0:n]) copyin(from[0:n], place[0:n])
  for (int i = 0; i < n; i++) to[i] = from[place[i]] + 1;
}
int main(int count, char **arguments) {
  static double a[N], b[N];
  static int place[N];
  for (int i = 1; i < N; i++) place[i] = i - 1;
  int is_in_place = count > 1;
  gather(N, a, is_in_place ? a : b, place);
  return a[N - 1] != (is_in_place ? N : 1);
}
END
ferry -fopenacc -O2 -Werror=serial-loop --offload-arch=emu32 gather.c -o gather
export FERRY_PROFILE=1
# The profile counts the launches of the serial version.
prints '0 of 1' ./gather
prints '1 of 1' ./gather in_place
