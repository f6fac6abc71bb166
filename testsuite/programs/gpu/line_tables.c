// Kernels run with line tables, through the steps that copy or rebuild their functions.
// flags: -g
#include <math.h>
#include <omp.h>

static int depth(int n) { return n < 2 ? n : depth(n - 1) + depth(n - 2); }

static __attribute__((noinline)) void add(int *sum, int value) {
#pragma omp atomic
    *sum += value;
}

int main(void) {
    // <omp.h> brings <stdint.h> and <stdlib.h>.
    int32_t sum = 0, entered = 0;
    long double root = 0;
#pragma omp target teams num_teams(2) map(sum, entered, root)
    {
        int own = 0;
        add(&own, 1);
#pragma omp parallel for num_threads(4)
        for (int i = 0; i < 8; i++) add(&sum, own * depth(i));
        if (omp_get_team_num() == 0) {
#pragma omp parallel num_threads(4)
#pragma omp critical
            entered = 1;
            root = sqrtl(omp_get_num_teams()) + exp(sum * 0.0) - 1;
        }
    }
    return sum == 33 * lroundl(root * root) && entered ? EXIT_SUCCESS : EXIT_FAILURE;
}
