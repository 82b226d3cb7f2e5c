// The command-line options of local-entropy.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/raster/raster.h"

namespace local_entropy {

struct FilterOptions {
  std::string input_path, output_path;
  std::string mask_path;  // empty if there is none
  io::RasterSelection selection;
  bool allows_overwrite = false;
  std::string tiff_compression = "deflate";
  int window_size = 5;
  bool is_disk = false, is_symmetric = false;
  std::optional<int> bin_count;
  std::optional<std::pair<double, double>> range;

  enum class DeviceKind { kAuto, kCpu, kGpu } device_kind = DeviceKind::kAuto;
  int gpu_index = 0;

  std::vector<std::string> get_input_paths() const {
    return mask_path.empty() ? std::vector{input_path} : std::vector{input_path, mask_path};
  }
};

// Returns nullopt after printing the help text if --help is set. Throws
// ladder::InvalidArgumentError.
std::optional<FilterOptions> parse_options(int argc, char** argv);

}  // namespace local_entropy
