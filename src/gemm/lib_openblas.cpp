// OpenBLAS's sgemm: the peer of omp.
//
// Builds on:  nothing
// Change:     One library call.
// Threads:    The library's own, one for each core.
// Memory:     The library's own packed copies of A and B.
// needs: openblas

#include <cblas.h>
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "gemm/common/problem.h"
#include "harness/exit_code.h"

using namespace gemm;

class OpenBlas : public ladder::Solver {
 public:
  explicit OpenBlas(const Job& job) : job_(job) {
    if (!uses_openmp_) ladder::unbind_thread();  // new pthreads inherit this thread's affinity
    openblas_set_num_threads(omp_get_max_threads());
  }

  // The harness's OpenMP threads would spin beside the library's. After the first call, this costs nothing.
  void rewind() override {
    if (!uses_openmp_) omp_pause_resource_all(omp_pause_soft);
  }

  void launch() override {
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, job_.m, job_.n, job_.k, 1, job_.a,
                job_.k, job_.b, job_.n, 0, job_.c, job_.n);
  }

  std::string get_code_path() override {
    return std::string("kernel for ") + openblas_get_corename();
  }

 private:
  Job job_;
  // An OpenMP build of the library runs on the harness's thread pool, as our versions do.
  const bool uses_openmp_ = openblas_get_parallel() == OPENBLAS_OPENMP;
};

// On a CPU newer than itself OpenBLAS falls back to a narrow kernel, and would be an unfair peer.
// Returns whether the environment changed.
bool select_widest_kernel() {
#if defined(__AVX512F__) || defined(__AVX2__)
  const std::string core = openblas_get_corename();
  const bool has_avx512 = __builtin_cpu_supports("avx512vl");
  const std::string suitable_cores =
      has_avx512 ? "SkylakeX Cooperlake SapphireRapids" : "Haswell Zen";
  if (std::getenv("OPENBLAS_CORETYPE") || suitable_cores.find(core) != std::string::npos)
    return false;
  setenv("OPENBLAS_CORETYPE", has_avx512 ? "SkylakeX" : "Haswell", 1);
  return true;
#else
  return false;
#endif
}

// With any of these variables, libgomp binds the main thread to one CPU set when it is loaded, and
// OpenBLAS's threads inherit that affinity. Returns whether the environment changed.
bool unset_binding_variables() {
  bool was_set = false;
  for (const char* name :
       {"OMP_PROC_BIND", "OMP_PROC_BIND_ALL", "OMP_PLACES", "GOMP_CPU_AFFINITY"}) {
    was_set |= std::getenv(name) != nullptr;
    unsetenv(name);
  }
  return was_set;
}

// The affinity that the process was started with, as by taskset. A function in .preinit_array runs
// before the constructor of any shared library.
cpu_set_t initial_affinity;
void save_initial_affinity() { sched_getaffinity(0, sizeof initial_affinity, &initial_affinity); }
[[gnu::used, gnu::section(".preinit_array")]] void (*const kPreinit)() = save_initial_affinity;

int main(int argc, char** argv) {
  // Both libraries read the environment when they are loaded, so a change requires a restart.
  const bool was_bound = unset_binding_variables();
  if (select_widest_kernel() || was_bound) {
    sched_setaffinity(0, sizeof initial_affinity, &initial_affinity);
    execv("/proc/self/exe", argv);
    std::perror("gemm/lib_openblas: cannot restart /proc/self/exe");
    return ladder::kExitFailed;
  }
  return ladder::on_cpu<Job, OpenBlas>().with_threads().run(argc, argv);
}
