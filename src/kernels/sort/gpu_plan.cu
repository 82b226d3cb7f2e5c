#include "kernels/sort/gpu_plan.cuh"

#include <algorithm>

#include "kernels/sort/onesweep.cuh"

namespace ladder::sort {
namespace {

using SmallTile = DigitTile<kSmallTile.thread_count, kSmallTile.items_per_thread>;
using MediumTile = DigitTile<kMediumTile.thread_count, kMediumTile.items_per_thread>;
using LargeTile = DigitTile<kLargeTile.thread_count, kLargeTile.items_per_thread>;
using Count32 = unsigned;
using Count64 = unsigned long long;

}  // namespace

GpuPlan::GpuPlan(const Shape& shape)
    : GpuPlan(shape, select_gpu_config(shape.key_count, get_sm_count())) {}

GpuPlan::GpuPlan(const Shape& shape, const GpuConfig& config) : shape_(shape), config_(config) {
  if (config.tile_count == 1) return;
  histogram_block_count_ =
      std::min(blocks_for(shape.key_count, 8 * kHistogramBlockSize), 2u * get_sm_count());
  const bool is_64_bit = config.has_64_bit_counts;
  alternate_buffer_ = layout_.add_array<Key>(shape.key_count);
  counters_ = layout_.add_array<std::byte>(is_64_bit ? sizeof(GlobalCounters<Count64>)
                                                     : sizeof(GlobalCounters<Count32>));
  status_words_ = layout_.add_array<std::byte>(kPassCount * config.tile_count * kRadix *
                                               (is_64_bit ? sizeof(Count64) : sizeof(Count32)));
}

std::string GpuPlan::get_code_path() const {
  return format_text("%s %dx%d%s", config_.tile_count == 1 ? "single tile" : "onesweep",
                     config_.tile.thread_count, config_.tile.items_per_thread,
                     config_.has_64_bit_counts ? " 64-bit" : "");
}

template <class Tile>
void GpuPlan::launch_single_tile(const Key* input, Key* output, cudaStream_t stream) const {
  const auto launch_kernel = [&]<class Codec>(Codec codec) {
    single_tile_kernel<Tile, Codec>
        <<<1, Tile::kThreadCount, 0, stream>>>(input, output, int(shape_.key_count), codec);
  };
  shape_.key_type == KeyType::kUint32 ? launch_kernel(IdentityCodec{})
                                      : launch_kernel(KeyCodec(shape_.key_type));
}

template <class Tile, class Count>
void GpuPlan::launch_onesweep(const Key* input, Key* output, void* workspace,
                              cudaStream_t stream) const {
  auto* counters = reinterpret_cast<GlobalCounters<Count>*>(counters_.get(workspace));
  auto* status_words = reinterpret_cast<Count*>(status_words_.get(workspace));
  auto* status_vectors = reinterpret_cast<uint4*>(status_words);
  const int64_t key_count = shape_.key_count, words_per_pass = config_.tile_count * kRadix;
  const int64_t status_vector_count = kPassCount * words_per_pass * sizeof(Count) / sizeof(uint4);
  const unsigned tile_count = config_.tile_count;
  const bool is_unsigned = shape_.key_type == KeyType::kUint32;
  const KeyCodec codec(shape_.key_type);

  CUDA_CHECK(cudaMemsetAsync(counters, 0, sizeof *counters, stream));
  if (is_unsigned && reinterpret_cast<uintptr_t>(input) % sizeof(uint4) == 0) {
    histogram_kernel<Count, IdentityCodec, /*kIsAligned=*/true>
        <<<histogram_block_count_, kHistogramBlockSize, 0, stream>>>(
            input, key_count, counters, status_vectors, status_vector_count, IdentityCodec{});
  } else {
    histogram_kernel<Count, KeyCodec, /*kIsAligned=*/false>
        <<<histogram_block_count_, kHistogramBlockSize, 0, stream>>>(
            input, key_count, counters, status_vectors, status_vector_count, codec);
  }

  // Only the first pass reads the input, and it writes the alternate buffer, so the input may be
  // the output. The keys stay encoded from the first pass's loads to the last pass's stores.
  const Key* source = input;
  for (int pass = 0; pass < kPassCount; ++pass) {
    check_launch();  // a pass without its predecessor would scatter out of bounds
    Key* destination = pass % 2 ? output : alternate_buffer_.get(workspace);
    const auto launch_pass = [&]<class Codec>(Codec input_codec, Codec output_codec) {
      onesweep_kernel<Tile, Count, Codec><<<tile_count, Tile::kThreadCount, 0, stream>>>(
          source, destination, key_count, pass, counters, status_words + pass * words_per_pass,
          input_codec, output_codec);
    };
    if (!is_unsigned && pass == 0) {
      launch_pass(codec, KeyCodec{});
    } else if (!is_unsigned && pass == kPassCount - 1) {
      launch_pass(KeyCodec{}, codec);
    } else {
      launch_pass(IdentityCodec{}, IdentityCodec{});
    }
    source = destination;
  }
}

void GpuPlan::launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const {
  const auto* input = static_cast<const Key*>(arguments.input);
  auto* output = static_cast<Key*>(arguments.output);
  if (config_.tile_count == 1) {
    if (config_.tile == kSmallTile) return launch_single_tile<SmallTile>(input, output, stream);
    if (config_.tile == kMediumTile) return launch_single_tile<MediumTile>(input, output, stream);
    return launch_single_tile<LargeTile>(input, output, stream);
  }
  if (config_.has_64_bit_counts)
    return launch_onesweep<LargeTile, Count64>(input, output, workspace, stream);
  if (config_.tile == kSmallTile)
    return launch_onesweep<SmallTile, Count32>(input, output, workspace, stream);
  launch_onesweep<LargeTile, Count32>(input, output, workspace, stream);
}

}  // namespace ladder::sort
