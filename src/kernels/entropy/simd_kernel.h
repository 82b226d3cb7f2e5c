// The CPU kernel for a 5x5 window and 16 levels. One vector holds the counts of one level for 16,
// 32 or 64 adjacent windows.
#pragma once

#include "kernels/entropy/window_5x5.h"

namespace ladder::entropy::simd {

void filter_image(const LevelImage& image, int max_thread_count);

}  // namespace ladder::entropy::simd
