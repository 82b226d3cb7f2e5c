// cp.async. The data arrives as late as the program allows, so a missing wait changes the result.
#pragma once

namespace emulator {

// Forgets the calling thread's pending copies.
void discard_async_copies();

}  // namespace emulator
