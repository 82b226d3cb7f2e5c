// The processor that a version runs on. Through this, the harness treats the CPU and a GPU alike.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace ladder {

// The host's and the device's copy of one array. On the CPU, both are the same memory.
struct Buffer {
  std::shared_ptr<void> host, device;
  size_t bytes = 0;

  template <class T>
  T* on_host() const {
    return static_cast<T*>(host.get());
  }
  template <class T>
  T* on_device() const {
    return static_cast<T*>(device.get());
  }
  bool needs_copies() const { return host != device; }
};

class Device {
 public:
  virtual ~Device() = default;

  virtual bool detects_invalid_accesses() const { return false; }

  // Throws OutOfMemoryError if the device has separate memory, and less than `bytes` of it is free.
  virtual void require_memory(double /*bytes*/) {}
  virtual Buffer allocate_buffer(size_t bytes) = 0;
  // Sets every bit of the device's copy, which gives NaN in any floating-point format.
  virtual void poison_buffer(const Buffer& buffer) = 0;

  // Copies and launches are queued in order. synchronize_device() throws if one of them failed.
  virtual void upload_buffer(const Buffer&) {}
  virtual void download_buffer(const Buffer&) {}
  virtual void synchronize_device() {}
  // Delays the work that is queued next by about a millisecond.
  virtual void delay_queue() {}

  // Returns one sample of kernel_ms.
  virtual double measure_ms(const std::function<void()>& launch) = 0;
};

struct DeviceType {
  const char* name;                                   // the `device` column
  std::unique_ptr<Device> (*open)(int device_index);  // from --device
  bool can_measure_time = true;
};

}  // namespace ladder
