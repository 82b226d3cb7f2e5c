#include "snn/common/network.h"

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <filesystem>
#include <memory>

#include "harness/text.h"
#include "io/array.h"
#include "io/half.h"
#include "io/message.h"

namespace snn {
namespace {

using ladder::format_text;
using WeightFiles = std::vector<std::unique_ptr<io::ArrayReader>>;

int get_expected_count(const Architecture& architecture, size_t file_index) {
  const Geometry& layer = architecture.layers[file_index / 2];
  return file_index % 2 ? layer.filters : layer.filters * layer.terms();
}

int count_matching_files(const Architecture& architecture, const WeightFiles& files) {
  int match_count = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    match_count +=
        io::get_element_count(files[i]->get_shape()) == get_expected_count(architecture, i);
  }
  return match_count;
}

// Accepts a vector, or a matrix with one row for each filter. The element order of any other matrix
// is ambiguous.
std::vector<float> read_parameters(const io::ArrayReader& file, int expected_count,
                                   int filter_count) {
  const int64_t count = io::get_element_count(file.get_shape()), row_count = file.get_shape()[0];
  if (count != expected_count ||
      (row_count != count && row_count != filter_count && row_count != 1)) {
    const std::string actual = row_count == count ? std::to_string(count)
                                                  : format_text("%" PRId64 " lines of %" PRId64,
                                                                row_count, count / row_count);
    const std::string message = format_text("expected %d numbers, one per line, but found %s",
                                            expected_count, actual.c_str());
    const bool may_have_decimal_commas = row_count == expected_count && count == 2 * row_count;
    const std::string hint = may_have_decimal_commas ? "decimal commas are not supported" : "";
    io::throw_file_error(file.get_path(),
                         ladder::join_text({message, file.get_note(), hint}, "; "));
  }
  std::vector<float> values(count);
  file.read_values(values.data());
  const auto invalid = std::ranges::find_if_not(values, [](float x) { return std::isfinite(x); });
  if (invalid == values.end()) return values;
  io::throw_file_error(file.get_path(), format_text("number %td is %s; expected finite numbers",
                                                    invalid - values.begin() + 1,
                                                    std::isnan(*invalid) ? "NaN" : "infinite"));
}

}  // namespace

std::vector<std::string> get_weight_paths(const std::string& weights_directory) {
  std::vector<std::string> paths;
  for (const std::string layer_name : {"conv1", "conv2", "fc1", "fc2", "fc3"}) {
    for (const char* suffix : {".weight.txt", ".bias.txt"})
      paths.push_back(std::filesystem::path(weights_directory) / (layer_name + suffix));
  }
  return paths;
}

Network read_network(const std::string& weights_directory) {
  WeightFiles files;
  for (const std::string& path : get_weight_paths(weights_directory)) {
    if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
      io::throw_file_error(
          path, "not found; expected ten files, {conv1,conv2,fc1,fc2,fc3}.{weight,bias}.txt");
    }
    files.push_back(std::make_unique<io::ArrayReader>(path, io::LabelPolicy::kReadAsValues));
  }
  Network network;
  network.is_template = count_matching_files(kTemplateArchitecture, files) >
                        count_matching_files(kMainArchitecture, files);
  const Architecture& architecture = network.get_architecture();
  for (size_t i = 0; i < kLayers; ++i) {
    const Geometry& geometry = architecture.layers[i];
    const auto read_file = [&](size_t file_index) {
      return read_parameters(*files[file_index], get_expected_count(architecture, file_index),
                             geometry.filters);
    };
    network.layers[i] = {geometry, read_file(2 * i), read_file(2 * i + 1)};
  }
  return network;
}

Network read_half_network(const std::string& weights_directory) {
  constexpr size_t kFirstDenseLayer = 2;
  Network network = read_network(weights_directory);
  for (size_t i = kFirstDenseLayer; i < kLayers; ++i) {
    for (float& weight : network.layers[i].weights) {
      const float rounded = io::convert_from_half(io::convert_to_half(weight));
      if (std::isinf(rounded)) {
        io::throw_file_error(get_weight_paths(weights_directory)[2 * i],
                             format_text("the weight %g is too large for fp16", weight));
      }
      weight = rounded;
    }
  }
  return network;
}

}  // namespace snn
