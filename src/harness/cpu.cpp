#include "harness/cpu.h"

#include <omp.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "kernels/support/host_memory.h"

namespace ladder {
namespace {

// The number on the first line of a system file that matches `pattern`; infinite if there is none.
double read_system_value(const char* path, const char* pattern) {
  double value = INFINITY;
  if (std::FILE* file = std::fopen(path, "r")) {
    char line[256];
    while (std::fgets(line, sizeof line, file) && std::sscanf(line, pattern, &value) != 1) {
    }
    std::fclose(file);
  }
  return value;
}

const cpu_set_t kAllowedCpus = [] {
  cpu_set_t cpus{};
  sched_getaffinity(0, sizeof cpus, &cpus);
  return cpus;
}();

void bind_thread(int index) {
  cpu_set_t thread_cpus{};
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &kAllowedCpus) && index-- == 0) CPU_SET(cpu, &thread_cpus);
  }
  sched_setaffinity(0, sizeof thread_cpus, &thread_cpus);
}

class Cpu : public Device {
 public:
  Buffer allocate_buffer(size_t bytes) override {
    const std::shared_ptr<void> memory = allocate_host(bytes);
    return {memory, memory, bytes};
  }

  void poison_buffer(const Buffer& buffer) override {
    std::memset(buffer.host.get(), 0xff, buffer.bytes);
  }

  double measure_ms(const std::function<void()>& launch) override {
    return measure_wall_ms(launch);
  }
};

}  // namespace

std::unique_ptr<Device> open_cpu(int /*device_index*/) { return std::make_unique<Cpu>(); }

void require_bytes(double required_bytes, double free_bytes, const char* memory_name) {
  if (required_bytes <= free_bytes) return;
  throw OutOfMemoryError(format_text("this size needs %.0f bytes of %s memory, and %.0f are free",
                                     required_bytes, memory_name, free_bytes));
}

void require_host_memory(double bytes) {
  const double available_bytes = 1024 * read_system_value("/proc/meminfo", "MemAvailable: %lf");
  const double container_bytes = read_system_value("/sys/fs/cgroup/memory.max", "%lf");
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  const double mapped_bytes = 1024 * read_system_value("/proc/self/status", "VmSize: %lf");
  const double unmapped_bytes =
      double(address_space.rlim_cur) - (std::isinf(mapped_bytes) ? 0 : mapped_bytes);
  require_bytes(bytes, std::min({available_bytes, container_bytes, unmapped_bytes}), "host");
}

double measure_wall_ms(const std::function<void()>& function) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  function();
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

void set_thread_count(int count) {
  omp_set_num_threads(count);
  if (std::getenv("OMP_PROC_BIND") || omp_get_proc_bind() != omp_proc_bind_false) return;
#pragma omp parallel
  count == CPU_COUNT(&kAllowedCpus) ? bind_thread(omp_get_thread_num()) : unbind_thread();
}

void unbind_thread() { sched_setaffinity(0, sizeof kAllowedCpus, &kAllowedCpus); }

Setting make_threads_setting() {
  constexpr int kMaxThreads = 4096;
  const int default_count = omp_get_max_threads();
  Setting setting = make_integer_setting("threads", "CPU threads; follows OMP_NUM_THREADS",
                                         default_count, kMaxThreads);
  for (int threads = 1; threads < default_count; threads *= 2)
    setting.swept_values.push_back(std::to_string(threads));
  return setting;
}

}  // namespace ladder
