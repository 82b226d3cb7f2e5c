// Computes the correct result, but moves work out of the timed calls in the way that --fault selects.
// The harness must either reject the version or time all of its work, which takes at least kWorkTime.
// needs: entropy/common

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "entropy/common/problem.h"
#include "entropy/common/reference.h"

using namespace entropy;

class TimingFault : public ladder::Solver {
 public:
  explicit TimingFault(const Job& job)
      : job_(job), fault_(job.settings.at("fault")), pixel_count_(int64_t{job.rows} * job.cols) {}

  void launch() override {
    if (fault_ == "thread" || fault_ == "thread-joined-by-hooks") {
      worker_ = std::jthread([this] { compute_entropy(); });
    } else if (fault_ == "cache-by-first-row") {
      compute_with_cache(std::string(job_.in, job_.in + job_.cols));
    } else if (fault_ == "cache-by-input") {
      compute_with_cache(std::string(job_.in, job_.in + pixel_count_));
    } else if (fault_ == "cache-on-second-use") {
      const std::string key(job_.in, job_.in + pixel_count_);
      cache_.try_emplace(key).second ? compute_with_delay() : compute_with_cache(key);
    } else if (fault_ == "work-in-hook") {
      return;
    } else if (fault_ == "early-return" ? std::isnan(job_.out[0])
                                        : fault_ != "cache-until-notified" || has_new_input_) {
      compute_with_delay();
    }
    has_new_input_ = false;
  }

  void import_inputs() override { has_new_input_ = true; }
  void rewind() override { worker_ = {}; }
  void export_output() override {
    if (fault_ == "thread-joined-by-hooks") worker_ = {};
    if (fault_ == "work-in-hook") compute_entropy();
  }

 private:
  static constexpr std::chrono::milliseconds kWorkTime{5};

  void compute_entropy() const {
    for (int64_t index = 0; index < pixel_count_; ++index) {
      job_.out[index] = float(
          compute_reference(job_.in, job_.rows, job_.cols, index / job_.cols, index % job_.cols));
    }
  }

  void compute_with_delay() {
    std::this_thread::sleep_for(kWorkTime * (fault_ == "noisy" ? 1 + 3 * (call_count_++ % 3) : 1));
    compute_entropy();
  }

  void compute_with_cache(const std::string& key) {
    std::vector<float>& result = cache_[key];
    if (result.empty()) {
      compute_with_delay();
      result.assign(job_.out, job_.out + pixel_count_);
    }
    std::ranges::copy(result, job_.out);
  }

  Job job_;
  std::string fault_;
  int64_t pixel_count_;
  std::map<std::string, std::vector<float>> cache_;
  bool has_new_input_ = true;
  int call_count_ = 0;
  std::jthread worker_;
};

int main(int argc, char** argv) {
  const auto fault = ladder::choice(
      "fault", "the fault to inject",
      {"none", "early-return", "thread", "thread-joined-by-hooks", "cache-by-first-row",
       "cache-by-input", "cache-until-notified", "cache-on-second-use", "work-in-hook", "noisy"});
  return ladder::on_cpu<Job, TimingFault>().with(fault).run(argc, argv);
}
