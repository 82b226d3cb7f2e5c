#include "counters.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <ranges>
#include <string>
#include <vector>

#include "diagnostics.h"
#include "scheduler.h"

namespace emulator {

bool is_counting = false;

namespace {

constexpr unsigned kSectorBytes = 32, kBankCount = 32, kBankBytes = 4, kVectorWords = 4;
constexpr size_t kMaxPendingRequests = 1 << 20, kPrintedLineCount = 5;

struct Request {
  unsigned lane_mask = 0, bytes = 0;
  bool is_shared = false;
  std::array<uintptr_t, kLaneCount> addresses;
};

struct Counters {
  uint64_t global_requests = 0, sectors = 0, shared_requests = 0, wavefronts = 0, lanes = 0;

  void add_counts(const Counters& other) {
    global_requests += other.global_requests;
    sectors += other.sectors;
    shared_requests += other.shared_requests;
    wavefronts += other.wavefronts;
    lanes += other.lanes;
  }
  uint64_t get_cost() const { return sectors + wavefronts; }
};

// Within one loop iteration, each lane's nth access at a site belongs to the nth request.
struct IterationRequests {
  std::vector<unsigned> request_indices;
  std::array<unsigned, kLaneCount> access_counts = {};
};

// The running warp's requests at one site.
struct PendingRequests {
  std::vector<Request> requests;
  std::map<uint64_t, IterationRequests> by_iteration_id;
};

[[gnu::init_priority(101)]] std::vector<PendingRequests> pending_by_site;
[[gnu::init_priority(101)]] std::vector<unsigned> pending_sites;
size_t pending_request_count = 0;
// By kernel name and site index.
[[gnu::init_priority(101)]] std::map<std::pair<const char*, unsigned>, Counters> site_counters;

// Returns the distinct units of `unit_bytes` in which the accesses of the lanes in `mask` start.
std::span<uintptr_t> find_distinct_units(const Request& request, unsigned mask, unsigned unit_bytes,
                                         std::array<uintptr_t, kLaneCount>& units) {
  auto end = units.begin();
  for (mask &= request.lane_mask; mask != 0; mask &= mask - 1)
    *end++ = request.addresses[std::countr_zero(mask)] / unit_bytes;
  std::sort(units.begin(), end);
  return {units.begin(), std::unique(units.begin(), end)};
}

bool do_lane_pairs_share_addresses(const Request& request, int lane_distance) {
  return std::ranges::all_of(std::views::iota(0, kLaneCount), [&](int lane) {
    const int partner = lane ^ lane_distance;
    return !(request.lane_mask >> lane & request.lane_mask >> partner & 1) ||
           request.addresses[lane] == request.addresses[partner];
  });
}

// A wavefront serves one word of each bank. Accesses of 8 and 16 bytes are served for each half and
// quarter of the warp, or for twice as many lanes if pairs of them share an address.
unsigned count_wavefronts(const Request& request) {
  const unsigned unit_bytes = std::max(request.bytes, kBankBytes);
  const unsigned units_per_wavefront = kBankCount * kBankBytes / unit_bytes;
  unsigned group_size = units_per_wavefront, wavefront_count = 0;
  if (group_size < kLaneCount &&
      (do_lane_pairs_share_addresses(request, 1) || do_lane_pairs_share_addresses(request, 2)))
    group_size *= 2;
  for (unsigned first = 0; first < kLaneCount; first += group_size) {
    std::array<uintptr_t, kLaneCount> units;
    std::array<unsigned, kBankCount> bank_loads = {};
    const unsigned mask = ~0u >> (kLaneCount - group_size) << first;
    for (const uintptr_t unit : find_distinct_units(request, mask, unit_bytes, units))
      ++bank_loads[unit % units_per_wavefront];
    wavefront_count += std::ranges::max(bank_loads);
  }
  return wavefront_count;
}

// Whether each lane's next four accesses are the words of one aligned 16-byte vector in shared memory.
// nvcc merges such stores when it unrolls the loop.
bool is_shared_vector(std::span<const Request> requests) {
  const Request& first = requests.front();
  if (requests.size() < kVectorWords || !first.is_shared || first.bytes != kBankBytes) return false;
  for (unsigned word = 0; word < kVectorWords; ++word) {
    if (requests[word].lane_mask != first.lane_mask) return false;
    for (unsigned mask = first.lane_mask; mask != 0; mask &= mask - 1) {
      const int lane = std::countr_zero(mask);
      const uintptr_t vector_address =
          first.addresses[lane] & -uintptr_t{kVectorWords * kBankBytes};
      if (requests[word].addresses[lane] != vector_address + word * kBankBytes) return false;
    }
  }
  return true;
}

Counters count_request(const Request& request) {
  const uint64_t lanes = std::popcount(request.lane_mask);
  if (request.is_shared)
    return {.shared_requests = 1, .wavefronts = count_wavefronts(request), .lanes = lanes};
  std::array<uintptr_t, kLaneCount> sectors;
  return {.global_requests = 1,
          .sectors = find_distinct_units(request, ~0u, kSectorBytes, sectors).size(),
          .lanes = lanes};
}

// ---- Printing -----------------------------------------------------------------------------------

double get_ratio(uint64_t count, uint64_t request_count) {
  return request_count == 0 ? 0 : double(count) / double(request_count);
}

void print_counters(const char* indent, const Counters& counters) {
  using Row = std::pair<const char*, double>;
  const auto& [global_requests, sectors, shared_requests, wavefronts, lanes] = counters;
  std::printf("%sglobal_requests: %lu\n", indent, global_requests);
  std::printf("%sshared_requests: %lu\n", indent, shared_requests);
  for (const auto& [name, value] :
       {Row{"global_sectors_per_request", get_ratio(sectors, global_requests)},
        Row{"shared_wavefronts_per_request", get_ratio(wavefronts, shared_requests)},
        Row{"active_lanes_per_request", get_ratio(lanes, global_requests + shared_requests)}})
    std::printf("%s%s: %.1f\n", indent, name, value);
}

void print_costliest_lines(const std::map<std::string, Counters>& line_counters) {
  std::multimap<uint64_t, std::string, std::greater<>> lines_by_cost;
  for (const auto& [line, counters] : line_counters)
    lines_by_cost.emplace(counters.get_cost(), line);
  for (const auto& [cost, line] : lines_by_cost | std::views::take(kPrintedLineCount)) {
    const Counters& counters = line_counters.at(line);
    const auto& [global_requests, sectors, shared_requests, wavefronts, lanes] = counters;
    std::printf("  %s: ", line.c_str());
    if (global_requests > 0) {
      std::printf("%lu global requests of %.1f sectors, ", global_requests,
                  get_ratio(sectors, global_requests));
    }
    if (shared_requests > 0) {
      std::printf("%lu shared requests of %.1f wavefronts, ", shared_requests,
                  get_ratio(wavefronts, shared_requests));
    }
    std::printf("%.1f active lanes\n", get_ratio(lanes, global_requests + shared_requests));
  }
}

void print_profile() {
  std::vector<void*> addresses;
  for (const auto& key : site_counters | std::views::keys)
    addresses.push_back(get_site(key.second).return_address);
  const auto source_lines = find_source_lines(addresses);
  std::map<std::string, std::map<std::string, Counters>> kernels;
  auto lines = source_lines.begin();
  for (const auto& [key, counters] : site_counters) {
    kernels[key.first][lines->empty() ? "an unknown line" : lines->front()].add_counts(counters);
    ++lines;
  }
  Counters total;
  for (const auto& [name, line_counters] : kernels) {
    Counters kernel_total;
    for (const Counters& counters : line_counters | std::views::values)
      kernel_total.add_counts(counters);
    std::printf("kernel %s\n", name.c_str());
    print_counters("  ", kernel_total);
    print_costliest_lines(line_counters);
    total.add_counts(kernel_total);
  }
  std::puts("all kernels");
  print_counters("", total);
}

}  // namespace

void enable_counters() {
  is_counting = true;
  std::atexit(print_profile);
}

uint64_t get_iteration_id() noexcept { return current_thread ? current_thread->iteration_id : 0; }

void set_iteration_id(uint64_t id) noexcept {
  if (current_thread) current_thread->iteration_id = id;
}

void count_access(const Site& site, MemorySpace space, uintptr_t address, size_t bytes,
                  size_t alignment) {
  if (space == MemorySpace::kConstant) return;
  if (site.index >= pending_by_site.size()) pending_by_site.resize(site.index + 1);
  auto& [requests, by_iteration_id] = pending_by_site[site.index];
  if (requests.empty()) pending_sites.push_back(site.index);
  auto& [request_indices, access_counts] = by_iteration_id[current_thread->iteration_id];
  const unsigned lane = current_thread->rank % kLaneCount;
  for (size_t offset = 0; offset < bytes; offset += alignment) {
    if (access_counts[lane] == request_indices.size()) {
      request_indices.push_back(requests.size());
      requests.emplace_back();
      ++pending_request_count;
    }
    Request& request = requests[request_indices[access_counts[lane]++]];
    request.lane_mask |= 1u << lane;
    request.bytes = alignment;
    request.is_shared = space == MemorySpace::kShared;
    request.addresses[lane] = address + offset;
  }
  if (pending_request_count > kMaxPendingRequests) count_pending_requests();
}

void count_pending_requests() {
  for (const unsigned site_index : pending_sites) {
    auto& [requests, by_iteration_id] = pending_by_site[site_index];
    Counters& counters = site_counters[{grid.kernel.name, site_index}];
    const bool is_store = get_site(site_index).kind == AccessKind::kWrite;
    for (size_t i = 0; i < requests.size(); ++i) {
      const bool is_vector = is_store && is_shared_vector(std::span(requests).subspan(i));
      if (is_vector) requests[i].bytes *= kVectorWords;
      counters.add_counts(count_request(requests[i]));
      if (is_vector) i += kVectorWords - 1;
    }
    requests.clear();
    by_iteration_id.clear();
  }
  pending_sites.clear();
  pending_request_count = 0;
}

}  // namespace emulator
