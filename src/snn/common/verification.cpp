#include "snn/common/verification.h"

#include <cinttypes>

#include "harness/text.h"

namespace snn {

ladder::VerificationResult verify_classes(std::span<const uint8_t> classes,
                                          std::span<const ReferencePrediction> expected) {
  ladder::VerificationResult result;
  int64_t tie_count = 0, tie_mismatch_count = 0;
  for (size_t i = 0; i < classes.size(); ++i) {
    tie_count += expected[i].is_near_tie;
    if (classes[i] == expected[i].class_index) continue;
    if (expected[i].is_near_tie && classes[i] < kClasses) {
      ++tie_mismatch_count;
      continue;
    }
    result.error += 1 / double(classes.size());
    if (!result.error_message.empty()) continue;
    result.error_message = ladder::format_text("the class of image %zu is %d but should be %d", i,
                                               classes[i], expected[i].class_index);
  }
  // One neuron that is always near the threshold puts every image near a tie. Rounding rarely changes
  // a class, so the number of these mismatches is limited too.
  if (const int64_t max_mismatch_count = 2 + tie_count / 20;
      result.error_message.empty() && tie_mismatch_count > max_mismatch_count) {
    result.error_message = ladder::format_text(
        "too many classes differ; the limit near a tie is %" PRId64, max_mismatch_count);
  }
  result.note = ladder::format_text("%" PRId64 " of the %" PRId64
                                    " images near a tie differ from the reference",
                                    tie_mismatch_count, tie_count);
  return result;
}

ladder::Params compute_metrics(std::span<const uint8_t> classes, std::span<const uint8_t> labels) {
  int64_t confusion[kClasses][kClasses] = {}, correct_count = 0;
  for (size_t i = 0; i < classes.size(); ++i) ++confusion[labels[i % labels.size()]][classes[i]];
  std::vector<std::string> rows;
  for (int label = 0; label < kClasses; ++label) {
    correct_count += confusion[label][label];
    std::vector<std::string> cells;
    for (const int64_t count : confusion[label]) cells.push_back(std::to_string(count));
    rows.push_back(ladder::join_text(cells, " "));
  }
  return {{"accuracy", ladder::format_text("%.6g", double(correct_count) / double(classes.size()))},
          {"confusion", ladder::join_text(rows, ";")}};
}

}  // namespace snn
