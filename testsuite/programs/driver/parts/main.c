#include <stdio.h>

int sum_of_squares(int count);

int main(void) { printf("sum %d\n", sum_of_squares(10)); }
