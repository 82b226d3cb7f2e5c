// Reads a grid of numbers from text, as text editors and spreadsheets save it.
#pragma once

#include <cstdint>
#include <memory>

#include "io/input_file.h"
#include "io/values.h"

namespace io {

// The handling of numbers that may be labels (text_labels.h). Labels that are not rejected are
// reported in the note.
enum class LabelPolicy : uint8_t {
  kRejectBesideDecimals,
  kReadAsValues,  // for a caller that checks the element count, which any label would change
};

// Counts the rows; reading the values is a second pass. `file` must outlive the result.
std::unique_ptr<ArraySource> open_text_grid(const InputFile& file, LabelPolicy label_policy);

}  // namespace io
