// Compares a version's predicted classes with the reference and with the labels.
#pragma once

#include <cstdint>
#include <span>

#include "harness/problem.h"
#include "snn/common/reference.h"

namespace snn {

// A class may differ from the reference only for an image that is near a tie.
ladder::VerificationResult verify_classes(std::span<const uint8_t> classes,
                                          std::span<const ReferencePrediction> expected);

// Returns the `accuracy` and `confusion` columns. The confusion matrix has a row for each label and a
// column for each predicted class. If there are more classes than labels, the labels repeat.
ladder::Params compute_metrics(std::span<const uint8_t> classes, std::span<const uint8_t> labels);

}  // namespace snn
