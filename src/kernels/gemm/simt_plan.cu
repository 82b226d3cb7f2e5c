#include "kernels/gemm/simt_plan.cuh"

#include "kernels/gemm/simt_kernel.cuh"
#include "kernels/gemm/skinny_kernel.cuh"

namespace ladder::gemm {

SimtPlan::SimtPlan(const Shape& shape) : shape_(shape) {
  if (is_skinny(shape)) {
    skinny_config_ = select_skinny_config(shape, get_sm_count());
    split_k_ = {shape.m, shape.n, shape.k, skinny_config_->split_k.partition_count, 1, layout_};
  } else {
    const KernelConfig config = select_simt_config(shape, get_sm_count());
    tile_size_ = config.tile_n;
    split_k_ = {shape.m, shape.n, shape.k, config.split_k.partition_count, tile_size_, layout_};
  }
}

std::string SimtPlan::get_code_path() const {
  return skinny_config_ ? "skinny kernel" : format_text("tiles of %dx%d", tile_size_, tile_size_);
}

void SimtPlan::launch(const Arguments& arguments, void* workspace, cudaStream_t stream) const {
  if (skinny_config_) {
    const auto launch_gemm =
        skinny_config_->is_k_contiguous ? launch_skinny_gemm<true> : launch_skinny_gemm<false>;
    return launch_gemm(shape_, *skinny_config_, arguments, split_k_, workspace, stream);
  }
  const auto launch_gemm = tile_size_ == 128  ? launch_simt_gemm<Accumulators128>
                           : tile_size_ == 64 ? launch_simt_gemm<Accumulators64>
                                              : launch_simt_gemm<Accumulators32>;
  launch_gemm(shape_, arguments, split_k_, workspace, stream, {});
}

}  // namespace ladder::gemm
