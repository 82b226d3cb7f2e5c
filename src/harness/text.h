// String helpers. format_text() comes with kernels/support/errors.h.
#pragma once

#include <string>
#include <vector>

#include "kernels/support/errors.h"

namespace ladder {

std::vector<std::string> split_text(const std::string& text, char separator);

// Omits the parts that are empty.
std::string join_text(const std::vector<std::string>& parts, const std::string& separator);

// Adds quotes only if the shell would otherwise interpret a character.
std::string quote_for_shell(const std::string& argument);

}  // namespace ladder
