// One rank's band of rows, with a halo of its neighbours' rows above and below.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <vector>

#include "entropy/common/mpi_collective.h"
#include "entropy/common/problem.h"
#include "kernels/entropy/cpu_plan.h"
#include "kernels/entropy/window_5x5.h"

namespace entropy {

class Band {
 public:
  // A band is at least as tall as a halo, so that each halo comes from one neighbour. If that gives
  // fewer bands than ranks, the remaining ranks have no rows.
  Band(int total_row_count, int column_count)
      : cols(column_count),
        total_row_count_(total_row_count),
        band_count_(std::clamp(total_row_count / kRadius, 1, get_rank_count())),
        rank_(get_rank()) {}

  int get_first_row(int rank) const {
    return int(int64_t{total_row_count_} * std::min(rank, band_count_) / band_count_);
  }
  int get_row_count(int rank) const { return get_first_row(rank + 1) - get_first_row(rank); }
  int get_first_row() const { return get_first_row(rank_); }
  int get_row_count() const { return get_row_count(rank_); }
  int get_top_halo_height() const { return rank_ > 0 && rank_ < band_count_ ? kRadius : 0; }
  int get_bottom_halo_height() const { return rank_ + 1 < band_count_ ? kRadius : 0; }
  int get_height_with_halos() const {
    return get_top_halo_height() + get_row_count() + get_bottom_halo_height();
  }

  void allocate_arrays() {
    input.resize(size_t(get_height_with_halos()) * cols);
    output.resize(input.size());
  }
  uint8_t* get_local_input() { return input.data() + size_t(get_top_halo_height()) * cols; }
  float* get_local_output() { return output.data() + size_t(get_top_halo_height()) * cols; }

  // The windows of the halo rows are clipped as at a border, and their results are not used.
  void exchange_and_compute() {
    if (get_row_count() == 0) return;
    const int rank_above = get_top_halo_height() ? rank_ - 1 : MPI_PROC_NULL;
    const int rank_below = get_bottom_halo_height() ? rank_ + 1 : MPI_PROC_NULL;
    for (int i = 0; i < kRadius; ++i) {
      exchange_row(i, rank_above, get_row_count() + i, rank_below);
      exchange_row(get_row_count() - kRadius + i, rank_below, i - kRadius, rank_above);
    }
    const ladder::entropy::CpuPlan plan(
        ladder::entropy::make_5x5_shape(get_height_with_halos(), cols));
    plan.launch({input.data(), output.data()}, nullptr);  // the 5x5 kernel needs no workspace
  }

  const int cols;
  std::vector<uint8_t> input;  // both include the halos
  std::vector<float> output;

 private:
  // The row indices are relative to the band's first row.
  void exchange_row(int send_row, int destination_rank, int receive_row, int source_rank) {
    const auto get_buffer = [&](int row, int rank) {
      return rank == MPI_PROC_NULL ? input.data() : get_local_input() + int64_t{row} * cols;
    };
    MPI_Sendrecv(get_buffer(send_row, destination_rank), cols, MPI_BYTE, destination_rank, 0,
                 get_buffer(receive_row, source_rank), cols, MPI_BYTE, source_rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }

  int total_row_count_, band_count_, rank_;
};

}  // namespace entropy
