// RAII owners of device memory, pinned memory, streams and events.
#pragma once

#include <memory>
#include <vector>

#include "kernels/cuda/runtime.cuh"

namespace ladder {

// Both throw OutOfMemoryError.
inline std::shared_ptr<void> allocate_device(size_t bytes) {
  void* memory = nullptr;
  check_cuda(cudaMalloc(&memory, bytes),
             format_text("cannot allocate %zu bytes of GPU memory", bytes).c_str());
  return {memory, cudaFree};
}

inline std::shared_ptr<void> allocate_pinned(size_t bytes) {
  void* memory = nullptr;
  check_cuda(cudaMallocHost(&memory, bytes),
             format_text("cannot pin %zu bytes of host memory", bytes).c_str());
  return {memory, cudaFreeHost};
}

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(size_t count) : memory_(allocate_device(count * sizeof(T))) {}
  T* get() const { return static_cast<T*>(memory_.get()); }

 private:
  std::shared_ptr<void> memory_;
};

// Device memory that grows to the largest request. Growing discards its contents.
class GrowableDeviceBuffer {
 public:
  template <class T>
  T* ensure_capacity(size_t count) {
    if (count * sizeof(T) > capacity_bytes_) {
      *this = {};  // frees the old memory first
      memory_ = allocate_device(count * sizeof(T));
      capacity_bytes_ = count * sizeof(T);
    }
    return static_cast<T*>(memory_.get());
  }

 private:
  std::shared_ptr<void> memory_;
  size_t capacity_bytes_ = 0;
};

template <class T>
DeviceArray<T> copy_to_device(const std::vector<T>& values) {
  const DeviceArray<T> array(values.size());
  CUDA_CHECK(
      cudaMemcpy(array.get(), values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return array;
}

template <class T>
std::vector<T> copy_to_host(const T* array, size_t count) {
  std::vector<T> values(count);
  CUDA_CHECK(cudaMemcpy(values.data(), array, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

// Owns a handle of CUDA or of one of its libraries, and converts to it.
template <class Handle, auto Destroy>
class UniqueHandle {
 public:
  UniqueHandle() = default;
  UniqueHandle(const UniqueHandle&) = delete;
  UniqueHandle& operator=(const UniqueHandle&) = delete;
  ~UniqueHandle() {
    if (handle_) Destroy(handle_);
  }
  operator Handle() const { return handle_; }

 protected:
  Handle handle_ = nullptr;
};

struct Stream : UniqueHandle<cudaStream_t, cudaStreamDestroy> {
  Stream() { CUDA_CHECK(cudaStreamCreate(&handle_)); }
};

struct Event : UniqueHandle<cudaEvent_t, cudaEventDestroy> {
  explicit Event(unsigned flags = cudaEventDisableTiming) {
    CUDA_CHECK(cudaEventCreateWithFlags(&handle_, flags));
  }
};

}  // namespace ladder
