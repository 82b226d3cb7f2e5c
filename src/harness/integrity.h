// Detects writes to memory that a version must not change: its input, and what surrounds its output.
#pragma once

#include <cstdint>
#include <string>

#include "harness/device.h"

namespace ladder {

// Of the host's copy. Changing, moving or swapping elements changes it.
uint64_t compute_checksum(const Buffer& buffer);

// An array between two guard regions, which hold a known byte on the host and on the device.
class GuardedBuffer {
 public:
  static constexpr size_t kGuardBytes = 64 << 10;

  GuardedBuffer(Device& device, size_t bytes);

  const Buffer& get_array() const { return array_; }

  // Describes the write that is nearest to the array; empty if both guards are intact.
  std::string find_out_of_bounds_write(Device& device, size_t element_bytes) const;

 private:
  std::string check_host_guards(size_t element_bytes) const;

  Buffer front_guard_, array_, back_guard_;
};

}  // namespace ladder
