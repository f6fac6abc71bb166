#include <math.h>
#include <stdio.h>
#include <string.h>

static float wave(float x) {
    return sinf(x) / (x + 2) + sqrtf(x) * x;
}

int main(void) {
    float out[64];
#pragma omp target teams distribute parallel for map(from: out)
    for (int i = 0; i < 64; i++) {
        char text[40];
        memset(text, 1, i % 40 + 1);
        out[i] = wave(i / 32.0f) * text[i % 40];
        if (i == 63) printf("last is %d\n", i);
    }
    for (int i = 0; i < 64; i++)
        if (fabsf(out[i] - wave(i / 32.0f)) > 1e-4f) return 1;
}
