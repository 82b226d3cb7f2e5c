// GEMM: C = A B, where A is m x k, B is k x n, and all three are row-major with no padding.
#pragma once

#include <cstdint>

#include "gemm/common/operand.h"
#include "harness/version.h"

namespace gemm {

struct ProductShape {
  int m, n, k;
};

const ladder::Problem& get_problem(Format format);

// A version's arguments. The arrays are in the memory of the processor that it runs on.
template <class Operand, Format kFormat>
struct JobIn {
  explicit JobIn(const ladder::Context& context)
      : m(context.get_shape<ProductShape>().m),
        n(context.get_shape<ProductShape>().n),
        k(context.get_shape<ProductShape>().k),
        a(context.inputs[0].on_device<Operand>()),
        b(context.inputs[1].on_device<Operand>()),
        c(context.output.on_device<float>()),
        block(ladder::get_block(context.settings)),
        settings(context.settings) {}
  static const ladder::Problem& problem() { return get_problem(kFormat); }

  int m, n, k;
  const Operand *a, *b;
  float* c;
  ladder::Block block;
  ladder::Params settings;
};

using Job = JobIn<float, Format::kFloat32>;

}  // namespace gemm
