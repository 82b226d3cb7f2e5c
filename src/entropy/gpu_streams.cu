// The tuned kernel on bands of rows, so that the copies and the kernel overlap.
//
// Builds on:  gpu_packed
// Bottleneck: The kernel is a small part of the end-to-end time. Nearly all of it is the upload
//             and then the download, although PCIe can transfer in both directions at once.
// Change:     Split the rows into bands, and give each stage a stream. The download is four times
//             as large as the upload, so it should start early and never stall: the first band is
//             small, and each is three times as tall as the previous one. The gain is in total_ms;
//             kernel_ms shows only the overhead of the additional launches.
// Threads:    As gpu_packed, with one launch for each band.
// Memory:     As gpu_packed. The host arrays are pinned, which asynchronous copies require.
// needs: kernels/entropy

#include <deque>

#include "entropy/common/problem.h"
#include "kernels/entropy/packed_plan.cuh"

using namespace entropy;

constexpr int64_t kFirstBandElements = 100'000;
constexpr int kGrowthFactor = 3;

struct Band {
  Band(int64_t begin_row, int64_t end_row) : begin(begin_row), end(end_row) {}
  int begin, end;
  ladder::Event uploaded, computed;
};

class StreamPipeline : public ladder::Pipeline {
 public:
  explicit StreamPipeline(const Job& job)
      : job_(job), plan_(ladder::entropy::make_5x5_shape(job.rows, job.cols)) {
    int64_t height = ladder::ceil_div(kFirstBandElements, job.cols);
    for (int64_t row = 0; row < job.rows; row += height, height *= kGrowthFactor) {
      bands_.emplace_back(row, std::min<int64_t>(row + height, job.rows));
    }
  }

  void launch() override {
    for (const Band& band : bands_) launch_band(band, cudaStream_t{});
  }

  void launch_with_copies() override {
    int upload_begin = 0;
    for (const Band& band : bands_) {
      const int upload_end = std::min(band.end + kRadius, job_.rows);
      copy_rows(job_.upload_to, job_.host_in, upload_begin, upload_end, upload_stream_);
      upload_begin = upload_end;
      CUDA_CHECK(cudaEventRecord(band.uploaded, upload_stream_));

      CUDA_CHECK(cudaStreamWaitEvent(compute_stream_, band.uploaded));
      launch_band(band, compute_stream_);
      CUDA_CHECK(cudaEventRecord(band.computed, compute_stream_));

      CUDA_CHECK(cudaStreamWaitEvent(download_stream_, band.computed));
      copy_rows(job_.host_out, job_.out, band.begin, band.end, download_stream_);
    }
  }

  std::string note() override { return "bands: " + std::to_string(bands_.size()); }
  std::string get_code_path() override { return plan_.get_code_path(); }

 private:
  void launch_band(const Band& band, cudaStream_t stream) const {
    plan_.launch_rows({job_.in, job_.out}, band.begin, band.end, stream);
  }

  template <class T>
  void copy_rows(T* destination, const T* source, int begin, int end, cudaStream_t stream) const {
    const size_t offset = size_t(begin) * job_.cols, count = size_t(end - begin) * job_.cols;
    CUDA_CHECK(cudaMemcpyAsync(destination + offset, source + offset, count * sizeof(T),
                               cudaMemcpyDefault, stream));
  }

  Job job_;
  ladder::entropy::PackedPlan plan_;
  std::deque<Band> bands_;
  ladder::Stream upload_stream_, compute_stream_, download_stream_;
};

int main(int argc, char** argv) { return ladder::on_gpu<Job, StreamPipeline>().run(argc, argv); }
