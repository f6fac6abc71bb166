// A throw stops a kernel, though a handler waits for it. What only builds its message need not be
// on the device.
// prints: passed 6
// fails: device code threw `std::range_error` in `refuse`, and no device can catch an exception
#include <cstdio>
#include <sstream>
#include <stdexcept>
#include <string>

[[noreturn]] void refuse(const std::string &reason) { throw std::range_error("refused: " + reason); }

int checked(int number) {
  if (number < 0) throw std::domain_error("negative: " + std::to_string(number));
  if (number > 3) {
    std::ostringstream reason;
    for (int i = 0; i < number; i++) reason << i << ' ';
    refuse(reason.str());
  }
  return number;
}

int sum_below(int end) {
  int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < end; i++) {
    try {
      sum += checked(i);
    } catch (const std::exception &) {
      sum += 100;
    }
  }
  return sum;
}

int main() {
  printf("passed %d\n", sum_below(4));
  fflush(stdout);
  printf("passed %d\n", sum_below(50));
}
