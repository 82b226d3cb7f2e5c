// Loads the input of one thread of the packed kernel in aligned words, for any image width.
#pragma once

#include "kernels/cuda/runtime.cuh"
#include "kernels/entropy/window_5x5.h"

namespace ladder::entropy::packed {

constexpr int kColumnsPerThread = 4;

enum class Alignment {
  kRows,       // all input rows are aligned to 4 bytes, and all output rows to 16 bytes
  kInputBase,  // the first input row is aligned to 4 bytes
  kNone,
};

constexpr uint32_t kOutOfBoundsWord = 0xffffffff;  // four pixels that match no level

// For each of five rows, the 8 input bytes of a thread's four windows.
struct Batch {
  uint32_t levels[kSide][2];
};

// A batch as it is loaded: the 8 bytes of a row lie within three aligned words.
struct RawBatch {
  uint32_t words[kSide][3];
  unsigned byte_offset;  // its low 2 bits are the position of the first pixel in words[0][0]
};

// Advances down the image by one batch at a time. Loading and unpacking are separate, so that the
// kernel can overlap the latency of the loads with computation.
template <Alignment kAlignment>
class BatchLoader {
 public:
  __device__ BatchLoader(const LevelImage& image, int row, int col)
      : image_(image),
        index_(int64_t{row} * image.cols + col - kRadius),
        column_masks_{make_column_mask(col - kRadius), make_column_mask(col + kRadius)} {}

  // Rows above and below the image are loaded as kOutOfBoundsWord.
  __device__ RawBatch load_next() {
    constexpr int kMinIndex = kAlignment == Alignment::kNone ? 3 : 0;
    const int64_t pixel_count = int64_t{image_.rows} * image_.cols;
    RawBatch batch;
    if (index_ >= kMinIndex && index_ + int64_t{kSide - 1} * image_.cols + 12 <= pixel_count) {
      batch = gather_words([](const uint32_t* word) { return __ldg(word); });
    } else if constexpr (kAlignment == Alignment::kNone) {
      batch = gather_checked_bytes(pixel_count);
    } else {
      batch = gather_checked_words(pixel_count);
    }
    index_ += int64_t{kSide} * image_.cols;
    return batch;
  }

  __device__ Batch unpack_batch(const RawBatch& raw_batch) const {
    Batch batch;
#pragma unroll
    for (int slot = 0; slot < kSide; ++slot) {
      const unsigned byte_offset =
          kHasAlignedRows ? kRadius : raw_batch.byte_offset + slot * unsigned(image_.cols);
      const uint32_t* words = raw_batch.words[slot];
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        batch.levels[slot][i] = __funnelshift_r(words[i], words[i + 1], 8 * byte_offset);
        batch.levels[slot][i] |= column_masks_[i];
      }
    }
    return batch;
  }

 private:
  static constexpr bool kHasAlignedRows = kAlignment == Alignment::kRows;

  template <class LoadWord>
  __device__ RawBatch gather_words(LoadWord load_word) const {
    RawBatch batch;
    const uint8_t* input = image_.input + index_;
    batch.byte_offset = kAlignment == Alignment::kNone ? uintptr_t(input) : index_;
#pragma unroll
    for (int slot = 0; slot < kSide; ++slot, input += image_.cols) {
      const uint8_t* aligned_input =
          kHasAlignedRows ? input - kRadius
                          : reinterpret_cast<const uint8_t*>(uintptr_t(input) & ~uintptr_t{3});
#pragma unroll
      for (int i = 0; i < 3; ++i)
        batch.words[slot][i] = load_word(reinterpret_cast<const uint32_t*>(aligned_input) + i);
    }
    return batch;
  }

  // The last word of the image can be partial, so it is assembled from bytes.
  __device__ RawBatch gather_checked_words(int64_t pixel_count) const {
    const uint64_t tail_offset = pixel_count & ~int64_t{3};
    uint32_t tail_word = kOutOfBoundsWord;
#pragma unroll
    for (int i = 2; i >= 0; --i) {
      if (!kHasAlignedRows && tail_offset + i < uint64_t(pixel_count))
        tail_word = tail_word << 8 | image_.input[tail_offset + i];
    }
    return gather_words([&](const uint32_t* word) {
      const uint64_t offset = uintptr_t(word) - uintptr_t(image_.input);
      uint32_t value = !kHasAlignedRows && offset == tail_offset ? tail_word : kOutOfBoundsWord;
      if (offset < tail_offset) value = __ldg(word);
      return value;
    });
  }

  // Both the first and the last word of the image can be partial.
  __device__ RawBatch gather_checked_bytes(int64_t pixel_count) const {
    return gather_words([&](const uint32_t* word) {
      const uint64_t offset = uintptr_t(word) - uintptr_t(image_.input);
      uint32_t value = 0;
#pragma unroll 1
      for (int i = 3; i >= 0; --i)
        value = value << 8 | (offset + i < uint64_t(pixel_count) ? image_.input[offset + i] : 0xff);
      return value;
    });
  }

  // Has 0xff in the byte of each of the four columns from `col` that is outside the image.
  __device__ uint32_t make_column_mask(int col) const {
    uint32_t mask = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (unsigned(col + i) >= unsigned(image_.cols)) mask |= 0xffu << 8 * i;
    }
    return mask;
  }

  const LevelImage image_;
  int64_t index_;  // of the first pixel of the next batch
  const uint32_t column_masks_[2];
};

}  // namespace ladder::entropy::packed
