// A network's parameters, and the ten text files that hold them.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "kernels/snn/layer.h"

namespace snn {

using namespace ladder::snn;  // Geometry, Layer and the network's constants

// The network of the course template, for which students also have weights.
constexpr Architecture kTemplateArchitecture = {
    .layers = {{.channels = 1, .side = 28, .filters = 6, .kernel = 5, .stride = 1, .pool = 2},
               {.channels = 6, .side = 12, .filters = 16, .kernel = 5, .stride = 1, .pool = 2},
               {.channels = 16, .side = 4, .filters = 120, .kernel = 4, .stride = 1, .pool = 1},
               {.channels = 120, .side = 1, .filters = 84, .kernel = 1, .stride = 1, .pool = 1},
               {.channels = 84, .side = 1, .filters = 10, .kernel = 1, .stride = 1, .pool = 1}},
    .step_count = 8};

struct Network {
  std::array<Layer, kLayers> layers;
  bool is_template = false;

  const Architecture& get_architecture() const {
    return is_template ? kTemplateArchitecture : kMainArchitecture;
  }
};

// For each layer in order, the path of its weights and then the path of its biases.
std::vector<std::string> get_weight_paths(const std::string& weights_directory);

// Identifies the architecture by the files' element counts. Throws io::FileError.
Network read_network(const std::string& weights_directory);

// The same, with the weights of the dense layers rounded to float16.
Network read_half_network(const std::string& weights_directory);

}  // namespace snn
