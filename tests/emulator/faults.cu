// One faulty program for each diagnostic; the argument selects it. The comment "fault: NAME" marks the
// line that the report must name, and "other: NAME" the other access of a race.

#include <cassert>
#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

constexpr int kCount = 100, kThreads = 64;
constexpr size_t kBytes = kCount * sizeof(int);

__device__ int device_table[4];
__constant__ int constant_table[4];

__device__ int get_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void write_unguarded(int* out) {
  out[get_index()] = 1;  // fault: global-overflow, host-pointer, null-pointer, use-after-free
}

__global__ void read_previous(const int* in, int* out) {
  out[threadIdx.x] = in[int(threadIdx.x) - 1];  // fault: global-underflow
}

__global__ void copy_elements(const int* in, int* out) {
  out[threadIdx.x] = in[threadIdx.x];  // fault: uninitialized-global, stream-race
}

__global__ void overflow_shared(int* out) {
  __shared__ int first[kThreads], second[kThreads];
  int* pointer = first;
  pointer[threadIdx.x + 1] = second[threadIdx.x] = *out;  // fault: shared-overflow
}

__global__ void overflow_dynamic_shared() {
  extern __shared__ int values[];
  values[threadIdx.x] = 1;  // fault: dynamic-shared-overflow
}

__global__ void overflow_local(int* out) {
  int counts[8] = {};
  ++counts[threadIdx.x];  // fault: local-overflow
  out[threadIdx.x] = counts[0];
}

__global__ void load_misaligned(const int* in, int* out) {
  const int4 vector = *reinterpret_cast<const int4*>(in + 1);  // fault: misaligned
  *out = vector.x + vector.w;
}

__global__ void store_misaligned(int* out) {
  *reinterpret_cast<int4*>(out + 2) = {1, 2, 3, 4};  // fault: misaligned-store
}

__global__ void count_in_shared(int* out) {
  __shared__ int count;
  if (blockIdx.x == 0 && threadIdx.x == 0) count = 0;
  __syncthreads();
  atomicAdd(&count, *out);  // fault: uninitialized-shared
}

// The emulator's schedule gives the right result here, since each thread reads an earlier one's.
__global__ void read_without_barrier(int* out) {
  __shared__ int values[kThreads];
  values[threadIdx.x] = threadIdx.x;           // other: shared-race
  out[threadIdx.x] = values[threadIdx.x / 2];  // fault: shared-race
}

__global__ void read_before_write(int* out) {
  __shared__ int values[kThreads];
  values[threadIdx.x] = threadIdx.x;                  // fault: read-before-write
  if (threadIdx.x == 0) *out = values[kThreads - 1];  // other: read-before-write
}

__global__ void overwrite_without_barrier(int* out) {
  __shared__ int values[kThreads];
  values[threadIdx.x] = threadIdx.x;
  __syncthreads();
  const int next = values[(threadIdx.x + 1) % kThreads];  // other: write-after-read
  values[threadIdx.x] = next;                             // fault: write-after-read
  out[threadIdx.x] = next;
}

__global__ void use_warp_barrier_across_warps(int* out) {
  __shared__ int values[kThreads];
  values[threadIdx.x] = 1;  // other: warp-barrier-race
  __syncwarp();
  out[threadIdx.x] = values[0];  // fault: warp-barrier-race
}

__global__ void assume_lockstep(int* out) {
  __shared__ volatile int values[kThreads];
  values[threadIdx.x] = *out;
  __syncthreads();
  if (threadIdx.x >= 16) return;
  const int next = values[threadIdx.x + 1];  // other: volatile-race
  values[threadIdx.x] = next;                // fault: volatile-race
}

__global__ void add_without_atomic(int* sum) {
  if (threadIdx.x == 0) *sum += 1;  // fault: global-race
}

__global__ void write_different_values(int* out) {
  *out = threadIdx.x;  // fault: write-race
}

__global__ void read_during_atomics(int* sum) {
  atomicAdd(sum, 1);                               // other: atomic-race
  if (threadIdx.x == kThreads - 1) sum[1] = *sum;  // fault: atomic-race
}

__global__ void publish_without_fence(int* values) {
  values[1 + blockIdx.x] = 1;                            // other: missing-fence
  if (atomicAdd(values, 1) == 1) values[3] = values[1];  // fault: missing-fence
}

__global__ void exit_before_barrier() {
  if (threadIdx.x >= 40) return;
  __syncthreads();  // fault: barrier-after-exit
}

__global__ void use_different_barriers(int* out) {
  if (threadIdx.x < 32) {
    __syncthreads();  // other: different-barriers
    out[threadIdx.x] = 1;
  } else {
    __syncthreads();  // fault: different-barriers
  }
}

__global__ void shuffle_in_branch(int* out) {
  if (threadIdx.x < 16) out[threadIdx.x] = __shfl_xor_sync(~0u, 1, 1);  // fault: partial-warp
  __syncthreads();
}

__global__ void omit_lane_from_mask() {
  __syncwarp(0xffff);  // fault: lane-not-in-mask
}

__global__ void write_constant() {
  constant_table[0] = 1;  // fault: constant-write
}

__global__ void fail_assertion() {
  assert(threadIdx.x < 3);  // fault: failed-assertion
}

__global__ void wait_forever(const volatile int* flag) {
  while (*flag == 0) continue;  // fault: timeout
}

__global__ void __launch_bounds__(kThreads) do_nothing() {}

__global__ void use_inline_ptx(unsigned* out) {
  asm volatile("mov.u32 %0, %%smid;" : "=r"(*out));  // fault: inline-ptx
}

int* allocate_zeros() {
  int* pointer = nullptr;
  cudaMalloc(&pointer, kBytes);
  cudaMemset(pointer, 0, kBytes);
  return pointer;
}

int main(int, char** argv) {
  const std::string name = argv[1];
  std::vector<int> host(kCount);
  int *a = allocate_zeros(), *b = allocate_zeros();
  int *unwritten = nullptr, *pinned = nullptr, *managed = nullptr;
  cudaMalloc(&unwritten, kBytes);
  cudaMallocHost(&pinned, kBytes);
  cudaMallocManaged(&managed, kBytes);
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);

  if (name == "global-overflow") write_unguarded<<<2, kThreads>>>(a);
  if (name == "global-underflow") read_previous<<<1, kThreads>>>(a, b);
  if (name == "shared-overflow") overflow_shared<<<1, kThreads>>>(a);
  if (name == "dynamic-shared-overflow") overflow_dynamic_shared<<<1, kThreads, kThreads>>>();
  if (name == "local-overflow") overflow_local<<<1, kThreads>>>(a);
  if (name == "misaligned") load_misaligned<<<1, 1>>>(a, b);
  if (name == "misaligned-store") store_misaligned<<<1, 1>>>(a);
  if (name == "uninitialized-global") copy_elements<<<1, kThreads>>>(unwritten, b);
  if (name == "uninitialized-shared") count_in_shared<<<2, kThreads>>>(a);
  if (name == "shared-race") read_without_barrier<<<1, kThreads>>>(a);
  if (name == "read-before-write") read_before_write<<<1, kThreads>>>(a);
  if (name == "write-after-read") overwrite_without_barrier<<<1, kThreads>>>(a);
  if (name == "warp-barrier-race") use_warp_barrier_across_warps<<<1, kThreads>>>(a);
  if (name == "volatile-race") assume_lockstep<<<1, kThreads>>>(a);
  if (name == "global-race") add_without_atomic<<<2, kThreads>>>(a);
  if (name == "write-race") write_different_values<<<1, kThreads>>>(a);
  if (name == "atomic-race") read_during_atomics<<<1, kThreads>>>(a);
  if (name == "missing-fence") publish_without_fence<<<2, 1>>>(a);
  if (name == "barrier-after-exit") exit_before_barrier<<<1, kThreads>>>();
  if (name == "different-barriers") use_different_barriers<<<1, kThreads>>>(a);
  if (name == "partial-warp") shuffle_in_branch<<<1, kThreads>>>(a);
  if (name == "lane-not-in-mask") omit_lane_from_mask<<<1, 32>>>();
  if (name == "host-pointer") write_unguarded<<<1, kThreads>>>(host.data());
  if (name == "null-pointer") write_unguarded<<<1, kThreads>>>(nullptr);
  if (name == "constant-write") write_constant<<<1, 1>>>();
  if (name == "failed-assertion") fail_assertion<<<1, kThreads>>>();
  if (name == "timeout") wait_forever<<<1, 1>>>(a);
  if (name == "inline-ptx") use_inline_ptx<<<1, 1>>>(reinterpret_cast<unsigned*>(a));
  if (name == "use-after-free") {
    cudaFree(a);
    write_unguarded<<<1, kThreads>>>(a);
  }
  if (name == "stream-race") {
    cudaMemcpyAsync(a, pinned, kBytes, cudaMemcpyHostToDevice, streams[0]);  // other: stream-race
    copy_elements<<<1, kThreads, 0, streams[1]>>>(a, b);
  }

  if (name == "large-block") do_nothing<<<1, dim3(64, 32)>>>();         // fault: large-block
  if (name == "launch-bounds") do_nothing<<<1, 2 * kThreads>>>();       // fault: launch-bounds
  if (name == "empty-grid") do_nothing<<<0, kThreads>>>();              // fault: empty-grid
  if (name == "large-shared") do_nothing<<<1, kThreads, 64 << 10>>>();  // fault: large-shared
  if (name == "device-pointer") host[0] = a[3];                         // fault: device-pointer
  if (name == "device-variable") host[0] = device_table[1];             // fault: device-variable
  if (name == "device-memcpy") memcpy(host.data(), a, kBytes);          // fault: device-memcpy
  if (name == "copy-direction")
    cudaMemcpy(host.data(), a, kBytes, cudaMemcpyHostToDevice);  // fault: copy-direction
  if (name == "copy-overflow")
    cudaMemcpy(a + 1, host.data(), kBytes, cudaMemcpyHostToDevice);  // fault: copy-overflow
  if (name == "copy-uninitialized")
    cudaMemcpy(pinned, unwritten, kBytes, cudaMemcpyDeviceToHost);  // fault: copy-uninitialized
  if (name == "double-free") {
    cudaFree(a);
    cudaFree(a);  // fault: double-free
  }
  if (name == "early-read") {
    cudaMemcpyAsync(pinned, a, kBytes, cudaMemcpyDeviceToHost, streams[0]);  // other: early-read
    cudaStreamSynchronize(streams[1]);
    host[0] = pinned[5];  // fault: early-read
  }
  if (name == "early-write") {
    cudaMemcpyAsync(a, pinned, kBytes, cudaMemcpyHostToDevice, streams[0]);  // other: early-write
    pinned[5] = 1;                                                           // fault: early-write
  }
  if (name == "early-managed-read") {
    write_unguarded<<<1, kThreads>>>(managed);
    host[0] = managed[5];  // fault: early-managed-read
  }
  if (name == "graph")
    cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);  // fault: graph
  cudaDeviceSynchronize();
  std::printf("no fault: %d\n", host[0]);
}
