// The dot product of two float32 vectors that start in host memory. The kernel takes a fraction of
// the time of the upload, so versions are ranked by their end-to-end time.
#pragma once

#include <cstdint>

#include "harness/version.h"

namespace dot {

// A version's arguments. `a`, `b` and `out` are in the memory of the device that it runs on.
struct Job {
  explicit Job(const ladder::Context& context);
  static const ladder::Problem& problem();

  int64_t n;
  const float *a, *b;
  float *out, *host_out;
  ladder::Params settings;
};

}  // namespace dot
