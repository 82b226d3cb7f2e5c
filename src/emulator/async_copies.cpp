#include "async_copies.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "access_checks.h"
#include "scheduler.h"

namespace emulator {
namespace {

struct AsyncCopy {
  void* destination;
  Site* write_site;
  size_t bytes, group_index;
  char data[16];
};

struct CopyQueue {
  std::vector<AsyncCopy> copies;
  size_t committed_group_count = 0;
};

CopyQueue& get_copy_queue() {
  static CopyQueue queues[kMaxBlockThreads];
  return queues[current_thread->rank];
}

}  // namespace

void start_async_copy(void* destination, const void* source, size_t bytes, size_t source_bytes) {
  // The call instruction has several bytes, so the preceding address identifies a second site.
  char* return_address = static_cast<char*>(__builtin_return_address(0));
  Site& write_site = get_site(return_address - 2, AccessKind::kWrite);
  if (source_bytes > 0)
    check_access(get_site(return_address, AccessKind::kRead), source, source_bytes, bytes);
  check_access(write_site, destination, bytes, bytes);
  CopyQueue& queue = get_copy_queue();
  AsyncCopy copy{destination, &write_site, bytes, queue.committed_group_count, {}};
  if (source_bytes > 0) std::memcpy(copy.data, source, source_bytes);
  queue.copies.push_back(copy);
  std::memset(destination, 0xff, bytes);
}

void commit_async_copies() { ++get_copy_queue().committed_group_count; }

void wait_for_async_copies(size_t max_pending_groups) {
  CopyQueue& queue = get_copy_queue();
  auto copy = queue.copies.begin();
  for (; copy != queue.copies.end() &&
         copy->group_index + max_pending_groups < queue.committed_group_count;
       ++copy) {
    check_uncounted_access(*copy->write_site, copy->destination, copy->bytes);
    std::memcpy(copy->destination, copy->data, copy->bytes);
  }
  queue.copies.erase(queue.copies.begin(), copy);
}

void discard_async_copies() { get_copy_queue().copies.clear(); }

}  // namespace emulator
