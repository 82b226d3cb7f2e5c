#include "harness/integrity.h"

#include <cstring>
#include <string_view>

#include "harness/text.h"

namespace ladder {
namespace {

// Neither 0 nor 0xff, which are what a version is most likely to pad its output with.
constexpr char kGuardValue = 0x5a;

Buffer make_slice(const Buffer& buffer, size_t offset, size_t bytes) {
  return {{buffer.host, buffer.on_host<char>() + offset},
          {buffer.device, buffer.on_device<char>() + offset},
          bytes};
}

// For each index this is a bijection, so a change to any one word changes the sum.
uint64_t hash_word(uint64_t word, uint64_t index) {
  const uint64_t product = (word + index * 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;
  return product ^ (product >> 29);
}

}  // namespace

uint64_t compute_checksum(const Buffer& buffer) {
  constexpr size_t kWordBytes = sizeof(uint64_t), kMinParallelBytes = 1 << 20;
  const char* bytes = buffer.on_host<char>();
  const size_t word_count = buffer.bytes / kWordBytes;
  uint64_t checksum = 0;
  std::memcpy(&checksum, bytes + word_count * kWordBytes, buffer.bytes % kWordBytes);
#pragma omp parallel for simd reduction(+ : checksum) if (parallel : buffer.bytes > \
                                                              kMinParallelBytes)
  for (size_t index = 0; index < word_count; ++index) {
    uint64_t word = 0;
    std::memcpy(&word, bytes + index * kWordBytes, kWordBytes);
    checksum += hash_word(word, index);
  }
  return checksum;
}

GuardedBuffer::GuardedBuffer(Device& device, size_t bytes) {
  const Buffer allocation = device.allocate_buffer(bytes + 2 * kGuardBytes);
  front_guard_ = make_slice(allocation, 0, kGuardBytes);
  array_ = make_slice(allocation, kGuardBytes, bytes);
  back_guard_ = make_slice(allocation, kGuardBytes + bytes, kGuardBytes);
  for (const Buffer& guard : {front_guard_, back_guard_}) {
    std::memset(guard.host.get(), kGuardValue, guard.bytes);
    device.upload_buffer(guard);
  }
}

std::string GuardedBuffer::find_out_of_bounds_write(Device& device, size_t element_bytes) const {
  if (std::string message = check_host_guards(element_bytes); !message.empty()) return message;
  device.download_buffer(front_guard_);
  device.download_buffer(back_guard_);
  device.synchronize_device();
  return check_host_guards(element_bytes);
}

std::string GuardedBuffer::check_host_guards(size_t element_bytes) const {
  const std::string_view front(front_guard_.on_host<char>(), kGuardBytes);
  const std::string_view back(back_guard_.on_host<char>(), kGuardBytes);
  if (const size_t offset = front.find_last_not_of(kGuardValue); offset != front.npos) {
    return format_text("wrote before the output, at index -%zu",
                       (kGuardBytes - 1 - offset) / element_bytes + 1);
  }
  if (const size_t offset = back.find_first_not_of(kGuardValue); offset != back.npos) {
    return format_text("wrote past the output of %zu element(s), at index %zu",
                       array_.bytes / element_bytes, (array_.bytes + offset) / element_bytes);
  }
  return {};
}

}  // namespace ladder
