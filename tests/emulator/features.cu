// A correct program that uses the language features, intrinsics and runtime functions of CUDA
// courses. It must get the results that a GPU gets, and no diagnostic.

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#define EXPECT(condition) expect_true(condition, #condition, __LINE__)
#define LAUNCH_ONE_WARP(kernel, ...) kernel<<<1, 32>>>(__VA_ARGS__)

constexpr unsigned kAllLanes = 0xffffffff;

__device__ int initialized_table[3] = {1, 2, 3}, device_scalar = 7;
__constant__ float constant_table[4];
__managed__ int managed_counter;

__host__ __device__ void expect_true(bool condition, const char* text, int line) {
  if (!condition) printf("line %d: expected %s\n", line, text);
}

template <class T>
std::vector<T> download_array(const T* pointer, size_t count) {
  std::vector<T> values(count);
  cudaMemcpy(values.data(), pointer, count * sizeof(T), cudaMemcpyDeviceToHost);
  return values;
}

template <class T>
T* allocate_zeros(size_t count) {
  T* pointer = nullptr;
  EXPECT(cudaMalloc(&pointer, count * sizeof(T)) == cudaSuccess);
  cudaMemset(pointer, 0, count * sizeof(T));
  return pointer;
}

// ---- Syntax -------------------------------------------------------------------------------------

struct Offset {
  int value;
  __host__ __device__ int operator()(int x) const { return x + value; }
};

template <class T, class Function>
__global__ void __launch_bounds__(64, 2)
    fill_array(T* out, Function function, const T* in = nullptr);

template <class T, class Function>
__global__ void __launch_bounds__(64, 2) fill_array(T* out, Function function, const T* in) {
  out += threadIdx.x;  // a parameter belongs to one thread
  *out = function(in ? in[threadIdx.x] : T(threadIdx.x));
}

__device__ __noinline__ int compute_factorial(int n) {
  return n < 2 ? 1 : n * compute_factorial(n - 1);
}

__host__ __device__ constexpr int sum_integers(int n) {
  int sum = 0;
  for (int i = 1; i <= n; ++i) sum += i;
  return sum;
}
static_assert(sum_integers(4) == 10);

extern "C" __global__ void check_indices(int* counts) {
  const dim3 size = blockDim;
  const unsigned thread = (threadIdx.z * size.y + threadIdx.y) * size.x + threadIdx.x;
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  ++counts[block * size.x * size.y * size.z + thread];
  EXPECT(compute_factorial(4) == 24);
}

__global__ void check_loops(int zero) {
  int count = zero;
  if (zero == 0)
    for (int i = 0; i < 3; ++i) ++count;
  else
    count = -1;
  do {
    ++count;
  } while (count < 5);
  while (true) {
    if (++count < 7) continue;
    break;
  }
  EXPECT(count == 7 && sizeof "for (;;) x<<<1, 1>>>() __shared__ int y;" == 41);
}

void test_syntax() {
  int* values = allocate_zeros<int>(720);
  LAUNCH_ONE_WARP(fill_array, values, Offset{10});
  fill_array<int, Offset><<<1, (64 >> 1)>>>(values + 32, {100}, values);
  EXPECT(download_array(values, 64)[63] == 141);
  cudaMemset(values, 0, 720 * sizeof(int));
  check_indices<<<dim3(2, 3, 4), dim3(5, 3, 2)>>>(values);
  EXPECT(download_array(values, 720) == std::vector<int>(720, 1));
  values ? check_loops<<<1, 1>>>(0) : check_loops<<<1, 1>>>(1);
  cudaFree(values);
}

// ---- Intrinsics ---------------------------------------------------------------------------------

__global__ void check_warp_operations() {
  const int lane = threadIdx.x % warpSize;
  EXPECT(__shfl_sync(kAllLanes, lane, 3, 8) == lane / 8 * 8 + 3);
  EXPECT(__shfl_up_sync(kAllLanes, lane, 2, 16) == (lane % 16 < 2 ? lane : lane - 2));
  EXPECT(__shfl_down_sync(kAllLanes, lane + 0.5, 4) == (lane < 28 ? lane + 4.5 : lane + 0.5));
  EXPECT(__shfl_xor_sync(kAllLanes, float(lane), 5) == float(lane ^ 5));
  EXPECT(__ballot_sync(kAllLanes, lane % 2) == 0xaaaaaaaa);
  EXPECT(__any_sync(kAllLanes, lane == 9) && !__all_sync(kAllLanes, lane != 9));
  EXPECT(__match_any_sync(kAllLanes, lane / 4) == 0xfu << lane / 4 * 4);
#if __CUDA_ARCH__ >= 800
  EXPECT(__reduce_add_sync(kAllLanes, lane) == 496 && __reduce_min_sync(kAllLanes, -lane) == -31);
#endif
  const unsigned half_mask = lane < 16 ? 0xffff : 0xffff0000;
  EXPECT(__shfl_xor_sync(half_mask, lane, 8) == (lane ^ 8));
  EXPECT(__syncthreads_count(lane == 0) == 2);
  EXPECT(__syncthreads_or(threadIdx.x == 40) && !__syncthreads_and(threadIdx.x != 40));
  if (lane >= 20) return;
  EXPECT(__ballot_sync(kAllLanes, 1) == 0xfffff);
  if (lane < 4) EXPECT(__activemask() == 0xf);
}

__global__ void check_arithmetic() {
  EXPECT(__popc(0xf0f) == 8 && __clz(1) == 31 && __ffs(8) == 4 && __brev(1) == 0x80000000);
  EXPECT(__byte_perm(0x33221100, 0x77665544, 0x0527) == 0x00552277);
  EXPECT(__funnelshift_r(0x11223344, 0x55, 8) == 0x55112233);
  EXPECT(__funnelshift_l(0x11223344, 0x55, 8) == 0x5511);
  EXPECT(__dp4a(0x01ff0203, 0x02030405, 1) == 23 && __dp4a(0xffu, 2u, 0u) == 510);
  EXPECT(__dp2a_lo(0x00020003u, 0x09080504u, 1u) == 23);
  EXPECT(__dp2a_hi(0x00020003u, 0x09080504u, 1u) == 43);
  EXPECT(__umulhi(1u << 31, 6) == 3 && __float2int_rn(2.5f) == 2 && __float2uint_rz(-1) == 0);
  EXPECT(min(-1, 2) == -1 && max(1.5f, 2.0f) == 2 && abs(-1.5f) == 1.5f);
  EXPECT(__half2float(__float2half(2049)) == 2048 && fabsf(rsqrtf(4) - 0.5f) < 1e-6f);
  float result = 0;
  asm("fma.rn.f32 %0, %1, %2, %3;" : "=f"(result) : "f"(2.0f), "f"(3.0f), "f"(1.0f));
  EXPECT(result == 7);
}

__global__ void apply_atomics(unsigned* values) {
  atomicAdd(&values[0], 2);
  atomicMax(&values[1], threadIdx.x);
  atomicInc(&values[2], 9);
  atomicOr(&values[3], 1u << threadIdx.x % 8);
  atomicCAS(&values[4], 0, 5);
  atomicDec(&values[5], 9);
}

void test_intrinsics() {
  check_warp_operations<<<1, 64>>>();
  check_arithmetic<<<1, 1>>>();
  unsigned* values = allocate_zeros<unsigned>(6);
  apply_atomics<<<2, 32>>>(values);
  EXPECT(download_array(values, 6) == std::vector<unsigned>({128, 31, 4, 255, 5, 6}));
  cudaFree(values);
}

// ---- Communication that is not a data race ------------------------------------------------------

__global__ void exchange_through_shared_memory(int* flag) {
  __shared__ alignas(16) int first[64], second[2][32];
  __shared__ unsigned char bytes[64];
  extern __shared__ double dynamic_values[];
  const unsigned t = threadIdx.x;
  first[t] = t;
  bytes[t] = t;  // neighboring bytes of one word
  dynamic_values[t] = t;
  *flag = 1;  // the same value from every thread
  __syncwarp(t % 32 < 16 ? 0xffff : 0xffff0000);
  second[t / 32][t % 32] = first[t ^ 1];
  __syncwarp();
  EXPECT(second[t / 32][31 - t % 32] == int(t ^ 30));
  __syncthreads();
  EXPECT(bytes[63 - t] == 63 - t && dynamic_values[63 - t] == 63 - t);
}

__global__ void sum_in_last_block(int* partial_sums, unsigned* finished_count, int* total) {
  __shared__ bool is_last;
  if (threadIdx.x == 1) partial_sums[blockIdx.x] = blockIdx.x + 1;
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicAdd(finished_count, 1) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) atomicAdd(total, partial_sums[threadIdx.x]);
}

__global__ void count_under_lock(int* lock, int* count) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
  __threadfence();
  ++*count;
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void wait_for_later_warp(volatile int* flag) {
  if (threadIdx.x == 32) *flag = 1;
  while (threadIdx.x == 0 && *flag == 0) continue;
}

void test_communication() {
  int* values = allocate_zeros<int>(16);
  auto* finished_count = allocate_zeros<unsigned>(1);
  exchange_through_shared_memory<<<2, 64, 64 * sizeof(double)>>>(values);
  sum_in_last_block<<<8, 64>>>(values + 8, finished_count, values + 1);
  count_under_lock<<<3, 40>>>(values + 2, values + 3);
  wait_for_later_warp<<<1, 64>>>(values + 4);
  EXPECT(download_array(values, 5) == std::vector<int>({1, 36, 0, 120, 1}));
  cudaFree(values);
  cudaFree(finished_count);
}

// ---- The runtime API ----------------------------------------------------------------------------

__global__ void use_variables() {
  device_scalar += initialized_table[2] + int(constant_table[3]);
  ++managed_counter;
}

void test_variables() {
  const float value = 20;
  int result = 0;
  cudaMemcpyToSymbol(constant_table, &value, sizeof value, 3 * sizeof value);
  managed_counter = 1;
  use_variables<<<1, 1>>>();
  cudaMemcpyFromSymbol(&result, device_scalar, sizeof result);
  EXPECT(result == 30 && managed_counter == 2);
}

void test_pitched_memory() {
  std::vector<char> source(15), copy(15);
  std::iota(source.begin(), source.end(), 0);
  char* rows = nullptr;
  size_t pitch = 0;
  cudaMallocPitch(&rows, &pitch, 5, 3);
  cudaMemcpy2D(rows, pitch, source.data(), 5, 5, 3, cudaMemcpyHostToDevice);
  cudaMemcpy2D(copy.data(), 5, rows, pitch, 5, 3, cudaMemcpyDeviceToHost);
  EXPECT(copy == source);
  cudaFree(rows);
}

void test_streams() {
  int *device = allocate_zeros<int>(32), *pinned = nullptr, *mapped = nullptr;
  cudaHostAlloc(&pinned, 32 * sizeof(int), cudaHostAllocMapped);
  cudaHostGetDevicePointer(&mapped, pinned, 0);
  std::iota(pinned, pinned + 32, 0);
  cudaStream_t upload, compute;
  cudaEvent_t uploaded, finished;
  cudaStreamCreate(&upload);
  cudaStreamCreateWithFlags(&compute, cudaStreamNonBlocking);
  cudaEventCreate(&uploaded);
  cudaEventCreate(&finished);
  cudaMemcpyAsync(device, pinned, 32 * sizeof(int), cudaMemcpyHostToDevice, upload);
  cudaEventRecord(uploaded, upload);
  cudaStreamWaitEvent(compute, uploaded);
  fill_array<<<1, 32, 0, compute>>>(mapped, Offset{1}, device);
  cudaLaunchHostFunc(compute, [](void* data) { ++static_cast<int*>(data)[31]; }, pinned);
  cudaEventRecord(finished, compute);
  cudaEventSynchronize(finished);
  float milliseconds = 0;
  EXPECT(cudaEventElapsedTime(&milliseconds, uploaded, finished) == cudaSuccess);
  EXPECT(pinned[0] == 1 && pinned[31] == 33);
  cudaStreamDestroy(upload);
  cudaStreamDestroy(compute);
  cudaEventDestroy(uploaded);
  cudaEventDestroy(finished);
  cudaFreeHost(pinned);
  cudaFree(device);
}

__global__ void use_large_shared_memory() {
  extern __shared__ char large_array[];
  large_array[(60 << 10) - 1] = 1;
}

void test_device_queries() {
  cudaDeviceProp properties;
  EXPECT(cudaGetDeviceProperties(&properties, 0) == cudaSuccess && properties.warpSize == 32);
  cudaFuncSetAttribute(use_large_shared_memory, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       60 << 10);
  use_large_shared_memory<<<1, 1, 60 << 10>>>();
  void* pointer = nullptr;
  EXPECT(cudaMalloc(&pointer, size_t{1} << 50) == cudaErrorMemoryAllocation);
  EXPECT(cudaGetLastError() == cudaErrorMemoryAllocation);
  EXPECT(cudaPeekAtLastError() == cudaSuccess);
}

int main() {
  test_syntax();
  test_intrinsics();
  test_communication();
  test_variables();
  test_pitched_memory();
  test_streams();
  test_device_queries();
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  std::puts("finished");
}
