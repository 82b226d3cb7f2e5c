// Local entropy of an image of 1 to 16 bits: for each pixel, the Shannon entropy in bits of the
// square window around it. Only the pixels inside the image are counted.
#pragma once

#include <cstdint>

#include "harness/version.h"
#include "kernels/entropy/fixed_point.h"
#include "kernels/entropy/task.h"
#include "kernels/entropy/window.h"

namespace image {

using ladder::entropy::entropy_of;
using ladder::entropy::Tables;
using ladder::entropy::Task;
using ladder::entropy::Window;

// The argument of a version. The arrays are in the memory of the device that the version runs on.
struct Job {
  explicit Job(const ladder::Context& context);
  static const ladder::Problem& problem();

  // Returns visit(task), with uint8_t pixels for up to 8 bits and uint16_t pixels for more.
  template <class Visit>
  auto with_task(Visit visit) const {
    const ladder::entropy::Shape shape{rows, cols, window.side, bits};
    return bits <= 8 ? visit(ladder::entropy::make_task<uint8_t>(shape, {in, out}))
                     : visit(ladder::entropy::make_task<uint16_t>(shape, {in, out}));
  }

  int rows, cols;
  Window window;
  int bits;
  const void* in;
  float* out;
};

}  // namespace image
