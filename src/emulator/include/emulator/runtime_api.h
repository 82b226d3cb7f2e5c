// The part of the CUDA runtime API that is emulated. Enumerators have the Toolkit's values only where
// programs commonly print them.
#pragma once

#include <cstddef>
#include <utility>

#include "entry_points.h"

#define CUDART_VERSION 12000
#define CUDART_CB

// ---- Errors -------------------------------------------------------------------------------------

enum cudaError {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInitializationError = 3,
  cudaErrorCudartUnloading = 4,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorStubLibrary = 34,
  cudaErrorInsufficientDriver = 35,
  cudaErrorInvalidDeviceFunction = 98,
  cudaErrorNoDevice = 100,
  cudaErrorInvalidDevice = 101,
  cudaErrorNoKernelImageForDevice = 209,
  cudaErrorUnsupportedPtxVersion = 222,
  cudaErrorInvalidResourceHandle = 400,
  cudaErrorNotReady = 600,
  cudaErrorIllegalAddress = 700,
  cudaErrorLaunchFailure = 719,
  cudaErrorNotSupported = 801,
  cudaErrorStreamCaptureUnsupported = 900,
  cudaErrorUnknown = 999,
};
using cudaError_t = cudaError;

cudaError_t cudaGetLastError();
cudaError_t cudaPeekAtLastError();
const char* cudaGetErrorName(cudaError_t error);
const char* cudaGetErrorString(cudaError_t error);

// ---- The device ---------------------------------------------------------------------------------

// Each row: the attribute's name after "cudaDevAttr", the member of cudaDeviceProp, and its value.
#define EMULATOR_DEVICE_ATTRIBUTES(X)                                             \
  X(ComputeCapabilityMajor, major, LADDER_ARCH / 10)                              \
  X(ComputeCapabilityMinor, minor, LADDER_ARCH % 10)                              \
  X(MultiProcessorCount, multiProcessorCount, get_options().sm_count)             \
  X(WarpSize, warpSize, 32)                                                       \
  X(MaxThreadsPerBlock, maxThreadsPerBlock, 1024)                                 \
  X(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor, 2048)               \
  X(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor, 32)                   \
  X(MaxBlockDimX, maxThreadsDim[0], 1024)                                         \
  X(MaxBlockDimY, maxThreadsDim[1], 1024)                                         \
  X(MaxBlockDimZ, maxThreadsDim[2], 64)                                           \
  X(MaxGridDimX, maxGridSize[0], 2147483647)                                      \
  X(MaxGridDimY, maxGridSize[1], 65535)                                           \
  X(MaxGridDimZ, maxGridSize[2], 65535)                                           \
  X(MaxRegistersPerBlock, regsPerBlock, 65536)                                    \
  X(MaxRegistersPerMultiprocessor, regsPerMultiprocessor, 65536)                  \
  X(MaxSharedMemoryPerBlock, sharedMemPerBlock, kDefaultSharedLimit)              \
  X(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin, kOptInSharedLimit)      \
  X(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor, kSmSharedBytes) \
  X(TotalConstantMemory, totalConstMem, 65536)                                    \
  X(MaxPitch, memPitch, 2147483647)                                               \
  X(L2CacheSize, l2CacheSize, 1 << 20)                                            \
  X(ClockRate, clockRate, 1000000)                                                \
  X(MemoryClockRate, memoryClockRate, 1000000)                                    \
  X(GlobalMemoryBusWidth, memoryBusWidth, 64)                                     \
  X(AsyncEngineCount, asyncEngineCount, 2)                                        \
  X(GpuOverlap, deviceOverlap, 1)                                                 \
  X(ConcurrentKernels, concurrentKernels, 1)                                      \
  X(CanMapHostMemory, canMapHostMemory, 1)                                        \
  X(UnifiedAddressing, unifiedAddressing, 1)                                      \
  X(ManagedMemory, managedMemory, 1)                                              \
  X(ConcurrentManagedAccess, concurrentManagedAccess, 1)                          \
  X(PageableMemoryAccess, pageableMemoryAccess, 0)                                \
  X(CooperativeLaunch, cooperativeLaunch, 0)                                      \
  X(KernelExecTimeout, kernelExecTimeoutEnabled, 0)                               \
  X(TextureAlignment, textureAlignment, 512)                                      \
  X(ComputeMode, computeMode, 0)                                                  \
  X(Integrated, integrated, 0)                                                    \
  X(EccEnabled, ECCEnabled, 0)

#define EMULATOR_DECLARE_ATTRIBUTE(name, member, value) cudaDevAttr##name,
enum cudaDeviceAttr { EMULATOR_DEVICE_ATTRIBUTES(EMULATOR_DECLARE_ATTRIBUTE) };

struct cudaDeviceProp {
  char name[256];
  size_t totalGlobalMem, totalConstMem, memPitch, textureAlignment;
  size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
  int major, minor, multiProcessorCount, warpSize, maxThreadsDim[3], maxGridSize[3];
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
  int regsPerBlock, regsPerMultiprocessor, l2CacheSize, clockRate, memoryClockRate, memoryBusWidth;
  int asyncEngineCount, deviceOverlap, concurrentKernels, canMapHostMemory, unifiedAddressing;
  int managedMemory, concurrentManagedAccess, pageableMemoryAccess, cooperativeLaunch;
  int kernelExecTimeoutEnabled, computeMode, integrated, ECCEnabled;
};

constexpr int cudaCpuDeviceId = -1;
constexpr unsigned cudaDeviceScheduleAuto = 0, cudaDeviceScheduleBlockingSync = 4,
                   cudaDeviceMapHost = 8;

cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaRuntimeGetVersion(int* version);
inline cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }
inline cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
inline cudaError_t cudaDeviceReset() { return cudaDeviceSynchronize(); }
inline cudaError_t cudaSetDeviceFlags(unsigned) { return cudaSuccess; }

// ---- Streams and events -------------------------------------------------------------------------

using cudaEvent_t = struct CUevent_st*;
using cudaHostFn_t = void (*)(void*);
#define cudaStreamLegacy (cudaStream_t{})
constexpr unsigned cudaStreamDefault = 0, cudaStreamNonBlocking = 1;
constexpr unsigned cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags = 0);
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* user_data);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream = nullptr);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
// Returns NaN milliseconds, because the emulator's speed says nothing about a GPU's.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop);

inline cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}
inline cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}
inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags = cudaEventDefault) {
  return cudaEventCreateWithFlags(event, flags);
}
// Queued work has always completed, and a successful query is a synchronization.
inline cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }
inline cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

// ---- Graphs: no stream is ever capturing --------------------------------------------------------

using cudaGraph_t = struct CUgraph_st*;
using cudaGraphExec_t = struct CUgraphExec_st*;
enum cudaStreamCaptureStatus {
  cudaStreamCaptureStatusNone,
  cudaStreamCaptureStatusActive,
  cudaStreamCaptureStatusInvalidated
};
enum cudaStreamCaptureMode {
  cudaStreamCaptureModeGlobal,
  cudaStreamCaptureModeThreadLocal,
  cudaStreamCaptureModeRelaxed
};

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status);
inline cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                            unsigned long long* /*capture_id*/ = nullptr) {
  return cudaStreamIsCapturing(stream, status);
}
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode);
inline cudaError_t cudaGraphDestroy(cudaGraph_t) { return cudaErrorInvalidValue; }
inline cudaError_t cudaGraphExecDestroy(cudaGraphExec_t) { return cudaErrorInvalidValue; }

#define EMULATOR_DEFINE_UNSUPPORTED(name) \
  template <class... Arguments>           \
  cudaError_t name(const Arguments&...) { \
    emulator::exit_unsupported(#name);    \
  }
EMULATOR_DEFINE_UNSUPPORTED(cudaStreamBeginCapture)
EMULATOR_DEFINE_UNSUPPORTED(cudaStreamEndCapture)
EMULATOR_DEFINE_UNSUPPORTED(cudaGraphCreate)
EMULATOR_DEFINE_UNSUPPORTED(cudaGraphInstantiate)
EMULATOR_DEFINE_UNSUPPORTED(cudaGraphLaunch)
EMULATOR_DEFINE_UNSUPPORTED(cudaLaunchKernel)
EMULATOR_DEFINE_UNSUPPORTED(cudaLaunchCooperativeKernel)

// ---- Memory -------------------------------------------------------------------------------------

enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
enum cudaMemoryType {
  cudaMemoryTypeUnregistered,
  cudaMemoryTypeHost,
  cudaMemoryTypeDevice,
  cudaMemoryTypeManaged
};
enum cudaMemoryAdvise {
  cudaMemAdviseSetReadMostly,
  cudaMemAdviseSetPreferredLocation,
  cudaMemAdviseSetAccessedBy
};
struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
  void *devicePointer, *hostPointer;
};
constexpr unsigned cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2,
                   cudaHostAllocWriteCombined = 4, cudaMemAttachGlobal = 1;
constexpr unsigned cudaHostRegisterDefault = 0, cudaHostRegisterPortable = 1,
                   cudaHostRegisterMapped = 2;

namespace emulator {

cudaError_t allocate_memory(MemorySpace space, void** pointer, size_t bytes);
// Returns the address `offset` bytes into a __device__ or __constant__ variable.
void* get_symbol_address(const volatile void* symbol, size_t offset);

}  // namespace emulator

template <class T>
cudaError_t cudaMalloc(T** pointer, size_t bytes) {
  return emulator::allocate_memory(emulator::MemorySpace::kDevice, (void**)pointer, bytes);
}
template <class T>
cudaError_t cudaMallocAsync(T** pointer, size_t bytes, cudaStream_t) {
  return cudaMalloc(pointer, bytes);
}
template <class T>
cudaError_t cudaMallocPitch(T** pointer, size_t* pitch, size_t row_bytes, size_t row_count) {
  *pitch = (row_bytes + 511) / 512 * 512;
  return cudaMalloc(pointer, *pitch * row_count);
}
template <class T>
cudaError_t cudaMallocManaged(T** pointer, size_t bytes, unsigned /*flags*/ = 0) {
  return emulator::allocate_memory(emulator::MemorySpace::kManaged, (void**)pointer, bytes);
}
template <class T>
cudaError_t cudaMallocHost(T** pointer, size_t bytes, unsigned /*flags*/ = 0) {
  return emulator::allocate_memory(emulator::MemorySpace::kPinned, (void**)pointer, bytes);
}
template <class T>
cudaError_t cudaHostAlloc(T** pointer, size_t bytes, unsigned flags) {
  return cudaMallocHost(pointer, bytes, flags);
}

cudaError_t cudaFree(void* pointer);
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream);
cudaError_t cudaFreeHost(void* pointer);
cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags);
cudaError_t cudaHostUnregister(void* pointer);
cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* host_pointer, unsigned flags);
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer);
cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes);

template <class T>
cudaError_t cudaHostGetDevicePointer(T** device_pointer, void* host_pointer, unsigned flags) {
  return cudaHostGetDevicePointer((void**)device_pointer, host_pointer, flags);
}

// These are performance hints, which cannot change a result.
inline cudaError_t cudaMemPrefetchAsync(const void*, size_t, int, cudaStream_t = nullptr) {
  return cudaSuccess;
}
inline cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, int) { return cudaSuccess; }

cudaError_t cudaMemcpy2D(void* destination, size_t destination_pitch, const void* source,
                         size_t source_pitch, size_t row_bytes, size_t row_count,
                         cudaMemcpyKind kind);
cudaError_t cudaMemcpy2DAsync(void* destination, size_t destination_pitch, const void* source,
                              size_t source_pitch, size_t row_bytes, size_t row_count,
                              cudaMemcpyKind kind, cudaStream_t stream = nullptr);
cudaError_t cudaMemset2DAsync(void* destination, size_t pitch, int value, size_t row_bytes,
                              size_t row_count, cudaStream_t stream = nullptr);

EMULATOR_INLINE cudaError_t cudaMemcpy(void* destination, const void* source, size_t bytes,
                                       cudaMemcpyKind kind) {
  return cudaMemcpy2D(destination, bytes, source, bytes, bytes, 1, kind);
}
EMULATOR_INLINE cudaError_t cudaMemcpyAsync(void* destination, const void* source, size_t bytes,
                                            cudaMemcpyKind kind, cudaStream_t stream = nullptr) {
  return cudaMemcpy2DAsync(destination, bytes, source, bytes, bytes, 1, kind, stream);
}
EMULATOR_INLINE cudaError_t cudaMemsetAsync(void* destination, int value, size_t bytes,
                                            cudaStream_t stream = nullptr) {
  return cudaMemset2DAsync(destination, bytes, value, bytes, 1, stream);
}
cudaError_t cudaMemset2D(void* destination, size_t pitch, int value, size_t row_bytes,
                         size_t row_count);
EMULATOR_INLINE cudaError_t cudaMemset(void* destination, int value, size_t bytes) {
  return cudaMemset2D(destination, bytes, value, bytes, 1);
}

template <class T>
cudaError_t cudaGetSymbolAddress(void** pointer, const T& symbol) {
  *pointer = emulator::get_symbol_address(&symbol, 0);
  return cudaSuccess;
}
template <class T>
EMULATOR_INLINE cudaError_t cudaMemcpyToSymbol(const T& symbol, const void* source, size_t bytes,
                                               size_t offset = 0,
                                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return cudaMemcpy(emulator::get_symbol_address(&symbol, offset), source, bytes, kind);
}
template <class T>
EMULATOR_INLINE cudaError_t cudaMemcpyToSymbolAsync(const T& symbol, const void* source,
                                                    size_t bytes, size_t offset = 0,
                                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                                    cudaStream_t stream = nullptr) {
  return cudaMemcpyAsync(emulator::get_symbol_address(&symbol, offset), source, bytes, kind,
                         stream);
}
template <class T>
EMULATOR_INLINE cudaError_t cudaMemcpyFromSymbol(void* destination, const T& symbol, size_t bytes,
                                                 size_t offset = 0,
                                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return cudaMemcpy(destination, emulator::get_symbol_address(&symbol, offset), bytes, kind);
}
template <class T>
EMULATOR_INLINE cudaError_t cudaMemcpyFromSymbolAsync(void* destination, const T& symbol,
                                                      size_t bytes, size_t offset = 0,
                                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                                      cudaStream_t stream = nullptr) {
  return cudaMemcpyAsync(destination, emulator::get_symbol_address(&symbol, offset), bytes, kind,
                         stream);
}

// ---- Kernels ------------------------------------------------------------------------------------

enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize,
  cudaFuncAttributePreferredSharedMemoryCarveout
};
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1 };
constexpr int cudaSharedmemCarveoutMaxShared = 100;
struct cudaFuncAttributes {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, maxDynamicSharedSizeBytes;
};

enum cudaLaunchAttributeID {
  cudaLaunchAttributeIgnore,
  cudaLaunchAttributeProgrammaticStreamSerialization,
  cudaLaunchAttributeCooperative,
  cudaLaunchAttributeClusterDimension
};
struct cudaLaunchAttribute {
  cudaLaunchAttributeID id;
  union {
    int programmaticStreamSerializationAllowed, cooperative;
    uint3 clusterDim;
  } val;
};
struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
  cudaLaunchAttribute* attrs;
  unsigned numAttrs;
};

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel);
cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value);
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* block_count, const void* kernel,
                                                          int block_threads, size_t shared_bytes);

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel* kernel) {
  return cudaFuncGetAttributes(attributes, (const void*)kernel);
}
template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute((const void*)kernel, attribute, value);
}
inline cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return cudaSuccess; }
template <class Kernel>
cudaError_t cudaFuncSetCacheConfig(Kernel*, cudaFuncCache) {
  return cudaSuccess;
}
template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* block_count, Kernel* kernel,
                                                          int block_threads, size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(block_count, (const void*)kernel,
                                                       block_threads, shared_bytes);
}
template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* block_count, int* block_threads, Kernel*,
                                               size_t /*shared_bytes*/ = 0, int max_threads = 0) {
  *block_threads = max_threads > 0 && max_threads < 1024 ? max_threads : 1024;
  return cudaDeviceGetAttribute(block_count, cudaDevAttrMultiProcessorCount, 0);
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  for (unsigned i = 0; i < config->numAttrs; ++i) {
    if (config->attrs[i].id >= cudaLaunchAttributeCooperative)
      emulator::exit_unsupported("a cooperative launch or a thread block cluster");
  }
  kernel(std::forward<Arguments>(arguments)...);
  emulator::launch_kernel(config->gridDim, config->blockDim, config->dynamicSmemBytes,
                          config->stream);
  return cudaSuccess;
}
