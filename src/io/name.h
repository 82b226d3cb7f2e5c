#pragma once

#include <string>
#include <string_view>

namespace io {

// Converts ASCII letters only, so that the result is independent of the locale.
inline std::string convert_to_lowercase(std::string_view text) {
  std::string lowercase(text);
  for (char& c : lowercase) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lowercase;
}

// Returns ".npy" for "out/Result.NPY", and an empty string if `path` has no extension.
inline std::string get_extension(const std::string& path) {
  const size_t dot_index = path.find_last_of("./");
  return dot_index != std::string::npos && path[dot_index] == '.'
             ? convert_to_lowercase(path.substr(dot_index))
             : "";
}

}  // namespace io
