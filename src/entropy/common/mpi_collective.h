// Error handling for collective operations, so that no rank waits for one that has failed.
#pragma once

#include <mpi.h>

#include <climits>
#include <exception>
#include <functional>

#include "harness/exit_code.h"

namespace entropy {

inline int get_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

inline int get_rank_count(MPI_Comm communicator = MPI_COMM_WORLD) {
  int rank_count = 0;
  MPI_Comm_size(communicator, &rank_count);
  return rank_count;
}

// Thrown on every rank after any rank has failed.
struct CollectiveError {
  int exit_code;
};

// Runs `operation` on every rank. If it throws on any, the lowest of those ranks reports the error,
// and all ranks throw CollectiveError.
inline void run_collectively(const std::function<void()>& operation) {
  std::exception_ptr error;
  try {
    operation();
  } catch (...) {
    error = std::current_exception();
  }
  int failed_rank = error ? get_rank() : INT_MAX, exit_code = 0;
  MPI_Allreduce(MPI_IN_PLACE, &failed_rank, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (failed_rank == INT_MAX) return;
  if (failed_rank == get_rank())
    exit_code = ladder::run_guarded("entropy/mpi", [&]() -> int { std::rethrow_exception(error); });
  MPI_Bcast(&exit_code, 1, MPI_INT, failed_rank, MPI_COMM_WORLD);
  throw CollectiveError{exit_code};
}

}  // namespace entropy
