// A Pipeline that copies to a mock device whose memory is separate from the host's, so that this part
// of the harness is tested without a GPU. --fault selects the fault to inject.
// needs: entropy/common

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>

#include "entropy/common/problem.h"
#include "entropy/common/reference.h"

using namespace entropy;

class MockDevice : public ladder::Device {
 public:
  ladder::Buffer allocate_buffer(size_t bytes) override {
    return {cpu_->allocate_buffer(bytes).host, cpu_->allocate_buffer(bytes).host, bytes};
  }
  void poison_buffer(const ladder::Buffer& buffer) override {
    std::memset(buffer.device.get(), 0xff, buffer.bytes);
  }
  void upload_buffer(const ladder::Buffer& buffer) override {
    std::memcpy(buffer.device.get(), buffer.host.get(), buffer.bytes);
  }
  void download_buffer(const ladder::Buffer& buffer) override {
    std::memcpy(buffer.host.get(), buffer.device.get(), buffer.bytes);
  }
  double measure_ms(const std::function<void()>& launch) override {
    return cpu_->measure_ms(launch);
  }

 private:
  std::unique_ptr<ladder::Device> cpu_ = ladder::open_cpu();
};

class CopyFault : public ladder::Pipeline {
 public:
  explicit CopyFault(const Job& job)
      : job_(job), fault_(job.settings.at("fault")), pixel_count_(int64_t{job.rows} * job.cols) {}

  void launch() override {
    if (fault_ == "early-return" && !std::isnan(job_.out[0])) return;
    std::vector<uint8_t> levels(job_.in, job_.in + pixel_count_);
    for (uint8_t& level : levels) level %= kLevels;  // the input may be poisoned
    for (int64_t index = 0; index < pixel_count_; ++index) {
      job_.out[index] = float(compute_reference(levels.data(), job_.rows, job_.cols,
                                                index / job_.cols, index % job_.cols));
    }
    if (fault_ == "modifies-input") std::fill_n(job_.upload_to, pixel_count_, 0);
    if (fault_ == "writes-before") job_.out[-2] = 0;
    if (fault_ == "writes-past") job_.out[pixel_count_ + 3] = 0;
  }

  void launch_with_copies() override {
    if (fault_ == "early-return-with-copies" && !std::isnan(job_.host_out[0])) return;
    if (fault_ != "no-upload") std::copy_n(job_.host_in, pixel_count_, job_.upload_to);
    launch();
    if (fault_ != "no-download") std::copy_n(job_.out, pixel_count_, job_.host_out);
    if (fault_ == "writes-past-host-output") job_.host_out[pixel_count_] = 0;
  }

 private:
  Job job_;
  std::string fault_;
  int64_t pixel_count_;
};

int main(int argc, char** argv) {
  const auto fault = ladder::choice(
      "fault", "the fault to inject",
      {"none", "no-upload", "no-download", "modifies-input", "writes-before", "writes-past",
       "writes-past-host-output", "early-return", "early-return-with-copies"});
  const auto open_device = [](int) -> std::unique_ptr<ladder::Device> {
    return std::make_unique<MockDevice>();
  };
  return ladder::make_version<Job>({.name = "gpu", .open = open_device},
                                   ladder::construct_solver<Job, CopyFault>)
      .with(fault)
      .run(argc, argv);
}
