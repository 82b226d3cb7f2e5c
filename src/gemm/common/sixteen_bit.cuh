// The jobs of the versions with 16-bit operands.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "gemm/common/problem.h"

namespace gemm {

using Float16Job = JobIn<__half, Format::kFloat16>;
using Bfloat16Job = JobIn<__nv_bfloat16, Format::kBfloat16>;

}  // namespace gemm
