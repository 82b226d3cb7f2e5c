#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

namespace ladder::api {

// The most recently used plans of one kernel. Plans own no device memory, so evicting one does not
// affect queued work or a captured graph.
template <class Shape, class Plan>
class PlanCache {
 public:
  static constexpr size_t kCapacity = 256;

  // A CPU plan depends on the thread count at its construction. The result is valid until the next
  // call.
  const Plan& get_plan(const Shape& shape, int thread_count) {
    const auto [position, is_new] = entries_.try_emplace({shape, thread_count}, shape);
    construction_count_ += is_new;
    position->second.last_use = ++use_count_;
    if (entries_.size() > kCapacity) {
      entries_.erase(std::ranges::min_element(
          entries_, {}, [](const auto& entry) { return entry.second.last_use; }));
    }
    return position->second.plan;
  }

  uint64_t get_construction_count() const { return construction_count_; }

 private:
  struct Entry {
    explicit Entry(const Shape& shape) : plan(shape) {}
    Plan plan;
    uint64_t last_use = 0;
  };

  std::map<std::pair<Shape, int>, Entry> entries_;
  uint64_t use_count_ = 0, construction_count_ = 0;
};

}  // namespace ladder::api
