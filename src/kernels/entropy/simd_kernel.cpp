#include "kernels/entropy/simd_kernel.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/entropy/byte_vector.h"

namespace ladder::entropy::simd {
namespace {

// ---- c log2 c in bytes --------------------------------------------------------------------------

// c log2 c is a fixed-point number with 16 fractional bits, split into four digits that are summed
// separately. The three low digits have 5 bits and are 0 unless c >= 3, which holds for at most 8
// levels, so their sums fit in a byte. The sum of the top digit is at most 2 * 25 log2 25 = 232.
constexpr int kDigitCount = 4, kDigitBits = 5;
constexpr float kTermUnit = 1.0f / (1 << 16);

int compute_term(int count) {
  return count == 0 ? 0 : int(std::lround(count * std::log2(count) / kTermUnit));
}

int compute_digit(int count, int digit_index) {
  const int shifted_term = compute_term(count) >> kDigitBits * digit_index;
  return digit_index == kDigitCount - 1 ? shifted_term : shifted_term % (1 << kDigitBits);
}

constexpr int kLevelPairCount = kLevelCount / 2;

struct LookupTables {
  // Indexed by level: 1 for the pair's even level, 16 for its odd level, and otherwise 0.
  ByteVector increments[kLevelPairCount];
  ByteVector digits[kDigitCount];       // indexed by count % 16
  ByteVector corrections[kDigitCount];  // indexed by count - 15: the error of `digits` above 15
  int terms[kMaxCount + 1];

  LookupTables() {
    for (int pair = 0; pair < kLevelPairCount; ++pair) {
      increments[pair] = make_lookup_table(
          [=](int level) { return level / 2 == pair ? 1 << 4 * (level % 2) : 0; });
    }
    for (int d = 0; d < kDigitCount; ++d) {
      digits[d] = make_lookup_table([=](int count) { return compute_digit(count, d); });
      corrections[d] = make_lookup_table([=](int excess) {
        return excess == 0 ? 0 : compute_digit(15 + excess, d) - compute_digit(excess - 1, d);
      });
    }
    for (int count = 0; count <= kMaxCount; ++count) terms[count] = compute_term(count);
  }
};

// The priority initializes it before the constructors of a caller's global objects.
[[gnu::init_priority(101)]] const LookupTables kTables;

// ---- One tile -----------------------------------------------------------------------------------

constexpr int kFloatsPerCacheLine = 16;
constexpr int kTileWidth = 1024;
constexpr int kPaddedTileWidth = kTileWidth + kVectorBytes;  // includes the halo

class Tile {
 public:
  Tile(const LevelImage& image, int left)
      : image_(image), left_(left), width_(std::min(kTileWidth, image.cols - left)) {}

  void filter_rows(int top, int bottom) {
    for (int row = top - kRadius; row < top + kRadius; ++row) update_column_counts(row, false);
    for (int row = top; row < bottom; ++row) {
      update_column_counts(row + kRadius, row > top);
      sum_terms(row);
      write_row(row);
    }
  }

 private:
  // Copies the tile's part of a row, with its halo. Pixels outside the image become kZeroingIndex.
  void read_row(int row, uint8_t* levels) const {
    std::memset(levels, kZeroingIndex, round_up(width_ + 2 * kRadius, kVectorBytes));
    if (row < 0 || row >= image_.rows) return;
    const int begin = std::max(left_ - kRadius, 0);
    const int end = std::min(left_ + width_ + kRadius, image_.cols);
    std::memcpy(levels + (begin - left_ + kRadius),
                image_.input + int64_t{row} * image_.cols + begin, end - begin);
  }

  // Adds `row` to the column counts and, if `removes_row`, subtracts the row kSide above it.
  void update_column_counts(int row, bool removes_row) {
    alignas(ByteVector) uint8_t entering_row[kPaddedTileWidth], leaving_row[kPaddedTileWidth];
    read_row(row, entering_row);
    read_row(removes_row ? row - kSide : -1, leaving_row);
    for (int x = 0, end = width_ + 2 * kRadius; x < end; x += kVectorBytes) {
      const ByteVector entering = load_vector(entering_row + x);
      const ByteVector leaving = load_vector(leaving_row + x);
#pragma GCC unroll 8
      for (int pair = 0; pair < kLevelPairCount; ++pair) {
        const ByteVector increments = kTables.increments[pair];
        uint8_t* counts = column_counts_[pair] + x;
        store_vector(counts, load_vector(counts) + shuffle_bytes(increments, entering) -
                                 shuffle_bytes(increments, leaving));
      }
    }
  }

  // Sums each digit of c log2 c over the levels of each window.
  void sum_terms(int row) {
    const uint8_t* next_input =
        image_.input + int64_t{std::min(row + kSide, image_.rows - 1)} * image_.cols + left_;
    const float* output = image_.output + int64_t{row} * image_.cols + left_;
    for (int x = 0, end = width_; x < end; x += kVectorBytes) {
      // This loop is compute-bound, so it hides the memory latency of read_row and write_row.
      __builtin_prefetch(next_input + x);
      for (int i = 0; i < kVectorBytes; i += kFloatsPerCacheLine)
        __builtin_prefetch(output + x + i, 1);

      ByteVector sums[kDigitCount] = {}, max_counts = {};
#pragma GCC unroll 1  // unrolling spills registers
      for (const uint8_t* pair_counts : column_counts_) {
        // A sum of more than three columns could overflow 4 bits.
        const auto load_column = [=](int offset) { return load_vector(pair_counts + x + offset); };
        const ByteVector left_counts = load_column(0) + load_column(1) + load_column(2);
        const ByteVector right_counts = load_column(3) + load_column(4);
        const ByteVector even_counts = (left_counts & 15) + (right_counts & 15);
        const ByteVector odd_counts = (left_counts >> 4) + (right_counts >> 4);
        max_counts = select_max(max_counts, select_max(even_counts, odd_counts));
#pragma GCC unroll 4
        for (int d = 0; d < kDigitCount; ++d) {
          sums[d] += shuffle_bytes(kTables.digits[d], even_counts) +
                     shuffle_bytes(kTables.digits[d], odd_counts);
        }
      }
      // A table has 16 entries, but at most one level of a window has a count above 15.
      const ByteVector excess = select_max(max_counts, ByteVector{} + 15) - 15;
#pragma GCC unroll 4
      for (int d = 0; d < kDigitCount; ++d)
        store_vector(digit_sums_[d] + x, sums[d] + shuffle_bytes(kTables.corrections[d], excess));
    }
  }

  // The subtraction is in integers, so a window of one level gives exactly 0.
  float compute_entropy(int x, int pixel_count) const {
    const uint16_t low_digits = digit_sums_[0][x] + (digit_sums_[1][x] << kDigitBits);
    const uint16_t high_digits = digit_sums_[2][x] + (digit_sums_[3][x] << kDigitBits);
    return float(kTables.terms[pixel_count] - low_digits - (high_digits << 2 * kDigitBits)) *
           (kTermUnit / float(pixel_count));
  }

  // Writes the row as if every window had kSide columns, and then corrects the border columns.
  void write_row(int row) const {
    float* output = image_.output + int64_t{row} * image_.cols + left_;
    const int window_height = get_clipped_side(row, image_.rows), width = width_;
#pragma omp simd simdlen(kVectorBytes)
    for (int x = 0; x < width; ++x) output[x] = compute_entropy(x, window_height * kSide);
    for (const int col : {0, 1, image_.cols - 2, image_.cols - 1}) {
      const int x = col - left_;
      if (x >= 0 && x < width)
        output[x] = compute_entropy(x, window_height * get_clipped_side(col, image_.cols));
    }
  }

  const LevelImage& image_;
  const int left_, width_;
  // Two 4-bit counts per byte, over the window's rows. Index 0 is column left_ - kRadius.
  alignas(ByteVector) uint8_t column_counts_[kLevelPairCount][kPaddedTileWidth] = {};
  alignas(ByteVector) uint8_t digit_sums_[kDigitCount][kTileWidth];
};

// A narrow image would leave most vector lanes unused. Transposition does not change the window,
// so a band of rows is transposed with its halo, filtered, and transposed back.
constexpr int kMaxNarrowWidth = 40, kTransposedBandHeight = kTileWidth - 2 * kRadius;

void filter_transposed_band(const LevelImage& image, int top) {
  const int bottom = std::min(top + kTransposedBandHeight, image.rows);
  const int halo_top = std::max(top - kRadius, 0);
  const int row_count = std::min(bottom + kRadius, image.rows) - halo_top;
  uint8_t input[kMaxNarrowWidth * kTileWidth];
  float output[kMaxNarrowWidth * kTileWidth];
  for (int x = 0; x < image.cols; ++x) {
    for (int64_t y = 0; y < row_count; ++y)
      input[x * row_count + y] = image.input[(halo_top + y) * image.cols + x];
  }
  const LevelImage transposed{input, output, image.cols, row_count};
  Tile(transposed, 0).filter_rows(0, transposed.rows);
  for (int x = 0; x < image.cols; ++x) {
    for (int64_t y = top; y < bottom; ++y)
      image.output[y * image.cols + x] = output[x * row_count + y - halo_top];
  }
}

}  // namespace

// Each thread gets the same number of tiles, which are as tall as that allows.
void filter_image(const LevelImage& image, int max_thread_count) {
  constexpr int64_t kMinPixelsPerThread = 16384;
  constexpr int kMinBandHeight = 16;
  const int thread_count = int(std::min<int64_t>(
      max_thread_count, ceil_div(int64_t{image.rows} * image.cols, kMinPixelsPerThread)));
  // libgomp stops and restarts threads when the size of the team changes.
  const int team_size = thread_count > 1 ? max_thread_count : 1;
  if (image.cols <= kMaxNarrowWidth && image.rows > image.cols) {
#pragma omp parallel for num_threads(team_size)
    for (int top = 0; top < image.rows; top += kTransposedBandHeight)
      filter_transposed_band(image, top);
    return;
  }
  const int64_t tiles_per_band = ceil_div(image.cols, kTileWidth);
  const int64_t band_count = std::clamp(image.rows / kMinBandHeight, 1, thread_count);
#pragma omp parallel for collapse(2) schedule(static) num_threads(team_size)
  for (int64_t band = 0; band < band_count; ++band) {
    for (int64_t tile = 0; tile < tiles_per_band; ++tile) {
      Tile(image, int(tile * kTileWidth))
          .filter_rows(int(image.rows * band / band_count),
                       int(image.rows * (band + 1) / band_count));
    }
  }
}

}  // namespace ladder::entropy::simd
