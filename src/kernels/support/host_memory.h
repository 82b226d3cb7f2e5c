#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <memory>

#include "kernels/support/errors.h"
#include "kernels/support/workspace.h"

namespace ladder {

// Uninitialized memory that is aligned for a workspace. A large allocation gets huge pages where
// the system grants them, as NumPy's arrays do. Throws OutOfMemoryError.
inline std::shared_ptr<void> allocate_host(size_t bytes) {
  constexpr size_t kHugePageBytes = 2 << 20;
  void* memory = nullptr;
  if (posix_memalign(&memory, bytes < kHugePageBytes ? kWorkspaceAlignment : kHugePageBytes,
                     bytes)) {
    throw OutOfMemoryError(format_text("cannot allocate %zu bytes of host memory", bytes));
  }
  if (bytes >= kHugePageBytes) madvise(memory, bytes, MADV_HUGEPAGE);
  return {memory, std::free};
}

}  // namespace ladder
