// Multiplies a matrix by its transpose on the CPU.
#include <ladder/ladder.h>

#include <array>
#include <cstdio>
#include <cstdlib>

static void check_status(ladder_status status) {
  if (status == LADDER_SUCCESS) return;
  std::fprintf(stderr, "%s\n", ladder_get_last_error());
  std::exit(EXIT_FAILURE);
}

int main() {
  const std::array<float, 6> a = {1, 2, 3, 4, 5, 6};  // 2 x 3
  std::array<float, 4> c;                             // 2 x 2

  ladder_handle handle;
  check_status(ladder_create_handle(&handle, LADDER_DEVICE_CPU));
  check_status(ladder_sgemm(handle, /*transpose_a=*/0, /*transpose_b=*/1, /*m=*/2, /*n=*/2, /*k=*/3,
                            /*alpha=*/1, a.data(), /*lda=*/3, a.data(), /*ldb=*/3,
                            /*beta=*/0, c.data(), /*ldc=*/2));
  ladder_destroy_handle(handle);
  std::printf("%g %g\n%g %g\n", c[0], c[1], c[2], c[3]);
}
