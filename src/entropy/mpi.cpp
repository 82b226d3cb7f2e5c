// Bands of rows on several processes, for a cluster: mpirun -n 4 out/entropy/mpi 2000 2000
//
// Builds on:  omp_simd
// Bottleneck: The cores and the memory of one node.
// Change:     Each rank holds a band of rows, and receives a halo of two rows from each neighbour
//             (common/mpi_band.h). With only --input A.npy --output B.npy, each rank also reads its
//             band and writes it with MPI-IO, so that none holds the full array
//             (common/mpi_files.h).
// Threads:    The ranks of a node divide its cores, and run the kernel of omp_simd.
// Memory:     One band and its halos for each rank. In a benchmark, rank 0 scatters the input and
//             gathers the output, which is not timed.
// needs: mpi io/raster kernels/entropy

#include <omp.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <memory>

#include "entropy/common/mpi_files.h"
#include "harness/options.h"
#include "io/name.h"
#include "io/raster/raster.h"

using namespace entropy;

// Rank 0 runs the harness, and broadcasts each of its steps as a command.
struct Command {
  enum Kind : uint8_t { kAllocate, kScatter, kCompute, kGather, kQuit } kind;
  int rows, cols;
};

class Worker {
 public:
  // Collective. Only rank 0 passes the arguments. Returns false after kQuit.
  bool run_command(Command command = {}, const Job* job = nullptr) {
    MPI_Bcast(&command, sizeof command, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (command.kind == Command::kAllocate) {
      band_ = std::make_unique<Band>(command.rows, command.cols);
      band_->allocate_arrays();
    }
    if (command.kind == Command::kScatter) scatter_input(job ? job->in : nullptr);
    if (command.kind == Command::kGather) gather_output(job ? job->out : nullptr);
    if (command.kind == Command::kCompute) {
      band_->exchange_and_compute();
      MPI_Barrier(MPI_COMM_WORLD);
    }
    return command.kind != Command::kQuit;
  }

 private:
  // MPI's counts are `int`, so the datatype of the transfer is one row.
  template <class Transfer>
  void transfer_rows(MPI_Datatype element_type, Transfer transfer) {
    std::vector<int> row_counts, first_rows;
    for (int rank = 0; rank < get_rank_count(); ++rank) {
      row_counts.push_back(band_->get_row_count(rank));
      first_rows.push_back(band_->get_first_row(rank));
    }
    MPI_Datatype row_type = nullptr;
    MPI_Type_contiguous(band_->cols, element_type, &row_type);
    MPI_Type_commit(&row_type);
    transfer(row_counts.data(), first_rows.data(), row_type);
    MPI_Type_free(&row_type);
  }

  void scatter_input(const uint8_t* input) {
    transfer_rows(MPI_BYTE, [&](const int* row_counts, const int* first_rows, MPI_Datatype type) {
      MPI_Scatterv(input, row_counts, first_rows, type, band_->get_local_input(),
                   band_->get_row_count(), type, 0, MPI_COMM_WORLD);
    });
    std::ranges::fill(band_->output, NAN);
  }

  void gather_output(float* output) {
    transfer_rows(MPI_FLOAT, [&](const int* row_counts, const int* first_rows, MPI_Datatype type) {
      MPI_Gatherv(band_->get_local_output(), band_->get_row_count(), type, output, row_counts,
                  first_rows, type, 0, MPI_COMM_WORLD);
    });
  }

  std::unique_ptr<Band> band_;
} worker;

class RootSolver : public ladder::Solver {
 public:
  explicit RootSolver(const Job& job) : job_(job) {
    const double total_bytes = double(job.rows) * job.cols * (1 + sizeof(float));
    ladder::require_host_memory(total_bytes / get_rank_count());
    send_command(Command::kAllocate);
  }
  void import_inputs() override { send_command(Command::kScatter); }
  void launch() override { send_command(Command::kCompute); }
  void export_output() override { send_command(Command::kGather); }
  std::string note() override { return std::to_string(get_rank_count()) + " rank(s)"; }

 private:
  void send_command(Command::Kind kind) { worker.run_command({kind, job_.rows, job_.cols}, &job_); }

  Job job_;
};

// Divides the cores of a node among its ranks, unless OMP_NUM_THREADS is set.
void set_thread_count() {
  MPI_Comm node = nullptr;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  const int cores_per_rank = std::max(int(sysconf(_SC_NPROCESSORS_ONLN)) / get_rank_count(node), 1);
  if (!std::getenv("OMP_NUM_THREADS"))
    omp_set_num_threads(std::min(cores_per_rank, omp_get_max_threads()));
  MPI_Comm_free(&node);
}

// Throws CollectiveError.
int run_rank(int argc, char** argv) {
  const ladder::Version version = ladder::on_cpu<Job, RootSolver>();
  ladder::Options options;
  run_collectively([&] {
    const auto sizes = ladder::parse_flags(argc, argv, ladder::make_flags(version, options));
    if (!options.help) ladder::finish_options(Job::problem().get_info(), argv[0], sizes, options);
  });
  const bool is_file_to_file = !options.help && !options.input_paths.empty() &&
                               io::get_extension(options.input_paths[0]) == ".npy" &&
                               io::get_extension(options.output_path) == ".npy" &&
                               options.csv_path.empty() && !options.print_output &&
                               !options.print_input;
  if (is_file_to_file) {
    filter_file(options.input_paths[0], options.output_path);
    return ladder::kExitCorrect;
  }
  if (get_rank() > 0) {
    while (worker.run_command()) {
    }
    return ladder::kExitCorrect;
  }
  const int exit_code = version.run(argc, argv);
  worker.run_command({Command::kQuit, 0, 0});
  return exit_code;
}

int main(int argc, char** argv) {
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);  // starts no daemon when run without mpirun
  int exit_code = 0, thread_support_level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &thread_support_level);
  set_thread_count();
  try {
    exit_code = run_rank(argc, argv);
  } catch (const CollectiveError& error) {
    exit_code = error.exit_code;
  } catch (const std::exception& error) {  // only on this rank, so the others would deadlock
    std::fprintf(stderr, "entropy/mpi: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, ladder::kExitFailed);
  }
  MPI_Finalize();
  return exit_code;
}
