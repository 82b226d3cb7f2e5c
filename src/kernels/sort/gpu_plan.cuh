// The GPU sort: an LSD radix sort with 8-bit digits (onesweep.cuh).
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <string>

#include "kernels/sort/heuristics.h"
#include "kernels/sort/key_codec.h"
#include "kernels/sort/shape.h"
#include "kernels/support/workspace.h"

namespace ladder::sort {

class GpuPlan {
 public:
  // Selects the configuration for the current device.
  explicit GpuPlan(const Shape& shape);
  GpuPlan(const Shape& shape, const GpuConfig& config);

  size_t get_workspace_bytes() const { return layout_.get_total_bytes(); }
  std::string get_code_path() const;
  void launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const;

 private:
  template <class Tile>
  void launch_single_tile(const Key* input, Key* output, cudaStream_t stream) const;
  template <class Tile, class Count>
  void launch_onesweep(const Key* input, Key* output, void* workspace, cudaStream_t stream) const;

  Shape shape_;
  GpuConfig config_;
  unsigned histogram_block_count_ = 0;
  WorkspaceLayout layout_;
  WorkspaceArray<Key> alternate_buffer_;
  WorkspaceArray<std::byte> counters_, status_words_;  // their types depend on config_
};

}  // namespace ladder::sort
