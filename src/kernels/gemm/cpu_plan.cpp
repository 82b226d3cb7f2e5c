#include "kernels/gemm/cpu_plan.h"

#include <omp.h>

#include <algorithm>

#include "kernels/gemm/cpu_microkernel.h"

namespace ladder::gemm {
namespace {

constexpr int kTaskRows = 2 * kMicrotileRows, kTaskCols = 256;  // a thread's unit of work
constexpr int kMaxPanelRows = 3072, kMaxPanelCols = 4096;       // what is packed at one time
constexpr double kMinParallelMultiplyAdds = 1e6;

// A part of the product. All threads of the team call each function that takes one.
struct Panel {
  int first_row, first_col, first_k;
  int row_count, col_count, k_count;
};

// Copies a `row_count` x `col_count` block of op(source), which starts at (first_row, first_col).
template <size_t kRowLength>
void copy_block(const Matrix<const float>& source, bool is_transposed, int first_row, int first_col,
                int row_count, int col_count, float (*destination)[kRowLength]) {
  if (is_transposed) {
    for (int col = 0; col < col_count; ++col) {
      const float* column = source.get_element_pointer(first_col + col, first_row);
      for (int row = 0; row < row_count; ++row) destination[row][col] = column[row];
    }
  } else {
    for (int row = 0; row < row_count; ++row)
      std::copy_n(source.get_element_pointer(first_row + row, first_col), col_count,
                  destination[row]);
  }
}

// The padding's results are never stored, but it is zeroed because subnormal values are slow.
void pack_b(const Matrix<const float>& b, bool is_transposed, const Panel& panel,
            MicropanelB* packed) {
#pragma omp for nowait
  for (int col = 0; col < panel.col_count; col += kMicrotileCols) {
    auto& values = packed[col / kMicrotileCols].values;
    const auto copy_columns = [&](int col_count) {
      copy_block(b, is_transposed, panel.first_k, panel.first_col + col, panel.k_count, col_count,
                 values);
    };
    if (col + kMicrotileCols <= panel.col_count) {
      copy_columns(kMicrotileCols);
    } else {
      std::memset(values, 0, panel.k_count * sizeof values[0]);
      copy_columns(panel.col_count - col);
    }
  }
}

void pack_a(const Matrix<const float>& a, bool is_transposed, const Panel& panel,
            MicropanelA* packed) {
#pragma omp for
  for (int row = 0; row < panel.row_count; row += kMicrotileRows) {
    auto& values = packed[row / kMicrotileRows].values;
    const int row_count = std::min(kMicrotileRows, panel.row_count - row);
    copy_block(a, is_transposed, panel.first_row + row, panel.first_k, row_count, panel.k_count,
               values);
    for (int i = row_count; i < kMicrotileRows; ++i) std::fill_n(values[i], panel.k_count, 0.0f);
  }
}

void multiply_panel(const MicropanelA* a, const MicropanelB* b, const Panel& panel,
                    const Matrix<float>& c, LinearCombination combine) {
#pragma omp for collapse(2) schedule(guided)
  for (int task_col = 0; task_col < panel.col_count; task_col += kTaskCols) {
    for (int task_row = 0; task_row < panel.row_count; task_row += kTaskRows) {
      for (int row = task_row; row < std::min(task_row + kTaskRows, panel.row_count);
           row += kMicrotileRows) {
        for (int col = task_col; col < std::min(task_col + kTaskCols, panel.col_count);
             col += kMicrotileCols) {
          const Matrix<float> microtile{
              c.get_element_pointer(panel.first_row + row, panel.first_col + col),
              std::min(kMicrotileRows, panel.row_count - row),
              std::min(kMicrotileCols, panel.col_count - col), c.leading_dimension};
          run_microkernel(a[row / kMicrotileRows], b[col / kMicrotileCols], panel.k_count,
                          microtile, combine);
        }
      }
    }
  }
}

void scale_matrix(const Matrix<float>& c, float beta) {
#pragma omp for
  for (int row = 0; row < c.rows; ++row) {
    float* values = c.get_element_pointer(row, 0);
    for (int col = 0; col < c.cols; ++col) values[col] = beta == 0 ? 0 : beta * values[col];
  }
}

}  // namespace

CpuPlan::CpuPlan(const Shape& shape)
    : shape_(shape),
      thread_count_(double(shape.m) * shape.n * std::max(shape.k, 1) > kMinParallelMultiplyAdds
                        ? omp_get_max_threads()
                        : 1),
      packed_a_(layout_.add_array<MicropanelA>(
          ceil_div(std::min(shape.m, kMaxPanelRows), kMicrotileRows))),
      packed_b_(layout_.add_array<MicropanelB>(
          ceil_div(std::min(shape.n, kMaxPanelCols), kMicrotileCols))) {}

void CpuPlan::launch(const Arguments& arguments, void* workspace) const {
  const Operands<float> operands = make_operands(shape_, arguments);
  const int m = shape_.m, n = shape_.n, k = shape_.k;
  if (k == 0) {
    if (arguments.beta == 1) return;
#pragma omp parallel num_threads(thread_count_)
    scale_matrix(operands.c, arguments.beta);
    return;
  }
  const int panel_k =
      int(ceil_div(k, ceil_div(k, kMaxPanelK)));  // equal parts, so that none is short
#pragma omp parallel num_threads(thread_count_)
  for (int first_col = 0; first_col < n; first_col += kMaxPanelCols) {
    for (int first_k = 0; first_k < k; first_k += panel_k) {
      for (int first_row = 0; first_row < m; first_row += kMaxPanelRows) {
        const Panel panel{first_row,
                          first_col,
                          first_k,
                          std::min(kMaxPanelRows, m - first_row),
                          std::min(kMaxPanelCols, n - first_col),
                          std::min(panel_k, k - first_k)};
        if (first_row == 0) pack_b(operands.b, shape_.transpose_b, panel, packed_b_.get(workspace));
        pack_a(operands.a, shape_.transpose_a, panel, packed_a_.get(workspace));
        multiply_panel(packed_a_.get(workspace), packed_b_.get(workspace), panel, operands.c,
                       {arguments.alpha, first_k == 0 ? arguments.beta : 1});
      }
    }
  }
}

}  // namespace ladder::gemm
