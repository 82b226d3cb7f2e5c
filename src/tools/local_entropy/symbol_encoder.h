// Encodes pixel values as symbols: dense integers, one for each distinct value or bin.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <parallel/algorithm>
#include <vector>

namespace local_entropy {

// Equal-width bins from `low` to `high`. `high` belongs to the last bin, and values outside the
// range are clamped to the first or last bin.
struct Bins {
  int count;
  double low, high;

  // Multiplying before dividing keeps an integer that equals a bin edge in the correct bin. kScale
  // prevents overflow.
  uint32_t get_bin_index(double value) const {
    constexpr double kScale = 0x1p-18;
    const double fractional_bin_index =
        (value * kScale - low * kScale) * count / (high * kScale - low * kScale);
    return fractional_bin_index > 0 ? uint32_t(std::min(fractional_bin_index, count - 1.0)) : 0;
  }
};

// A tile's input values, including its halo. `columns` maps each column to an index into the rows,
// which implements the symmetric border.
template <class Value>
struct InputRegion {
  struct Row {
    const Value* values;
    const uint8_t* missing;
  };
  std::vector<Row> rows;
  std::vector<int> columns;
};

// A symbol is the rank of a key among the keys that occur in one region, which minimizes the symbol
// count. Entropy is invariant under a relabeling of the symbols.
class SymbolEncoder {
 public:
  template <class Value>
  void encode_region(const InputRegion<Value>& region, const std::optional<Bins>& bins) {
    if (bins)
      return encode_keys(region, bins->count, [local_bins = *bins](Value value) {
        return local_bins.get_bin_index(double(value));
      });
    if constexpr (sizeof(Value) <= 2) {
      encode_keys(region, 1 << 8 * sizeof(Value),
                  [](Value value) { return std::make_unsigned_t<Value>(value); });
    } else {
      encode_wide_values(region);
    }
  }

  const uint32_t* data() const { return symbols_.data(); }
  // The symbol count is also the symbol of a missing pixel.
  uint32_t get_symbol_count() const { return symbol_count_; }
  bool has_missing_pixels() const { return has_missing_pixels_; }

 private:
  template <class Value>
  void encode_wide_values(const InputRegion<Value>& region) {
    constexpr uint32_t kMaxKeyCount = 1 << 20;
    Value low = std::numeric_limits<Value>::max(), high = std::numeric_limits<Value>::lowest();
#pragma omp parallel for reduction(min : low) reduction(max : high)
    for (const auto& row : region.rows) {
      for (const int x : region.columns) {
        if (!row.missing[x])
          low = std::min(low, row.values[x]), high = std::max(high, row.values[x]);
      }
    }
    if (low > high || double(high) - double(low) < kMaxKeyCount) {
      return encode_keys(region, low > high ? 1 : uint32_t(high - low) + 1,
                         [=](Value value) { return uint32_t(value - low); });
    }
    const std::vector<Value> distinct_values = find_distinct_values(region);
    encode_keys(region, distinct_values.size(), [&](Value value) {
      return uint32_t(std::ranges::lower_bound(distinct_values, value) - distinct_values.begin());
    });
  }

  template <class Value>
  static std::vector<Value> find_distinct_values(const InputRegion<Value>& region) {
    std::vector<Value> values;
    for (const auto& row : region.rows) {
      for (const int x : region.columns) {
        if (!row.missing[x] && (values.empty() || values.back() != row.values[x]))
          values.push_back(row.values[x]);
      }
    }
    __gnu_parallel::sort(values.begin(), values.end());
    values.erase(std::ranges::unique(values).begin(), values.end());
    return values;
  }

  // get_key(value) must be less than `key_count`.
  template <class Value, class GetKey>
  void encode_keys(const InputRegion<Value>& region, uint32_t key_count, GetKey get_key) {
    const size_t column_count = region.columns.size();
    symbols_.resize(region.rows.size() * column_count);
    ranks_.assign(key_count + 1, 0);
#pragma omp parallel for firstprivate(key_count, get_key)
    for (size_t y = 0; y < region.rows.size(); ++y) {
      const auto [values, missing] = region.rows[y];
      uint32_t *destination = &symbols_[y * column_count], *is_key_present = ranks_.data();
      for (const int x : region.columns) {
        const uint32_t key = *destination++ = missing[x] ? key_count : get_key(values[x]);
        // Only the first occurrence stores, to avoid contention for the cache line.
        if (!__atomic_load_n(&is_key_present[key], __ATOMIC_RELAXED))
          __atomic_store_n(&is_key_present[key], 1, __ATOMIC_RELAXED);
      }
    }
    has_missing_pixels_ = ranks_.back();
    std::exclusive_scan(ranks_.begin(), ranks_.end(), ranks_.begin(), 0u);
    symbol_count_ = ranks_.back();
    if (symbol_count_ == key_count) return;
#pragma omp parallel for
    for (uint32_t& symbol : symbols_) symbol = ranks_[symbol];
  }

  std::vector<uint32_t> symbols_, ranks_;
  uint32_t symbol_count_ = 0;
  bool has_missing_pixels_ = false;
};

}  // namespace local_entropy
