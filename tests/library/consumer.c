/* A C99 program that calls every kernel of the installed library on the CPU, and checks that the
 * calls leave the process's state alone. With -DCOUNT_ALLOCATIONS and the linker's --wrap, it also
 * checks that a repeated call does not allocate. */
#define _GNU_SOURCE
#include <ladder/ladder.h>

#include <omp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                 \
  if (!(condition)) {                                                                    \
    fprintf(stderr, "line %d: %s; %s\n", __LINE__, #condition, ladder_get_last_error()); \
    exit(1);                                                                             \
  }

static long allocation_count;

#ifdef COUNT_ALLOCATIONS
void* __real_malloc(size_t bytes);
void* __wrap_malloc(size_t bytes) {
  __atomic_add_fetch(&allocation_count, 1, __ATOMIC_RELAXED);
  return __real_malloc(bytes);
}
int __real_posix_memalign(void** memory, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void** memory, size_t alignment, size_t bytes) {
  __atomic_add_fetch(&allocation_count, 1, __ATOMIC_RELAXED);
  return __real_posix_memalign(memory, alignment, bytes);
}
#endif

enum { kExtent = 400, kCount = kExtent * kExtent };

typedef struct {
  float ones[kCount], output[kCount];
  int32_t keys[kCount];
  uint8_t pixels[kCount];
} Arrays;

static void run_kernels(ladder_handle handle, Arrays* arrays) {
  const ladder_conv_shape shape = {2, 8, 100, 100, 8, 3, 1, 0};
  const float* ones = arrays->ones;
  float* output = arrays->output;
  for (int i = 0; i < kCount; ++i) {
    arrays->ones[i] = 1;
    arrays->keys[i] = -i;
    arrays->pixels[i] = (uint8_t)(i % 2);
  }
  CHECK(!ladder_sgemm(handle, 0, 1, kExtent, kExtent, kExtent, 1, ones, kExtent, ones, kExtent, 0,
                      output, kExtent));
  for (int i = 0; i < kCount; ++i) CHECK(output[i] == kExtent);
  CHECK(!ladder_conv2d(handle, &shape, ones, ones, output));
  for (int i = 0; i < 2 * 8 * 98 * 98; ++i) CHECK(output[i] == 8 * 3 * 3);
  CHECK(!ladder_sort_keys(handle, LADDER_INT32, arrays->keys, arrays->keys, kCount));
  for (int i = 0; i < kCount; ++i) CHECK(arrays->keys[i] == i + 1 - kCount);
  for (int window_size = 5; window_size <= 6; ++window_size) {
    memset(output, 0, sizeof arrays->output);
    CHECK(!ladder_compute_local_entropy(handle, arrays->pixels, 4, kExtent, kExtent, window_size,
                                        output));
    for (int i = 0; i < kCount; ++i) CHECK(output[i] > 0.9f && output[i] < 1.001f);
  }
}

typedef struct {
  int max_threads, is_dynamic, max_active_levels;
  cpu_set_t affinity;
  void (*signal_handlers[NSIG])(int);
} ProcessState;

static void read_process_state(ProcessState* state) {
  memset(state, 0, sizeof *state);
  state->max_threads = omp_get_max_threads();
  state->is_dynamic = omp_get_dynamic();
  state->max_active_levels = omp_get_max_active_levels();
  sched_getaffinity(0, sizeof state->affinity, &state->affinity);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action;
    if (!sigaction(number, NULL, &action)) state->signal_handlers[number] = action.sa_handler;
  }
}

int main(void) {
  static Arrays arrays[2];
  ladder_handle handle;
  CHECK(ladder_create_handle(&handle, -2) == LADDER_INVALID_ARGUMENT);
  CHECK(!ladder_create_handle(&handle, LADDER_DEVICE_CPU));
  for (int thread_count = 1; thread_count <= 3; thread_count += 2) {
    ProcessState before, after;
    omp_set_num_threads(thread_count);
    read_process_state(&before);
    run_kernels(handle, arrays);
    const long first_allocation_count = allocation_count;
    run_kernels(handle, arrays);
    CHECK(allocation_count == first_allocation_count);
    read_process_state(&after);
    CHECK(!memcmp(&before, &after, sizeof before));
  }
  ladder_destroy_handle(handle);

  /* Within a parallel region, a plan gets fewer threads than omp_get_max_threads(). */
#pragma omp parallel num_threads(2)
  {
    ladder_handle thread_handle;
    CHECK(!ladder_create_handle(&thread_handle, LADDER_DEVICE_CPU));
    run_kernels(thread_handle, &arrays[omp_get_thread_num()]);
    ladder_destroy_handle(thread_handle);
  }
#ifdef COUNT_ALLOCATIONS
  CHECK(allocation_count > 0);
#endif
  return 0;
}
