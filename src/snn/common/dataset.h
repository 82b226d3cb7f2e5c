// Finds and reads the IDX files of FashionMNIST, which may be gzipped.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace snn {

enum class DatasetSplit { kTraining, kTest };

class Dataset {
 public:
  // If `data_directory` is not empty, searches it, and throws io::FileError if it lacks the files.
  // Otherwise searches the default directories, two of which are relative to `weights_directory`.
  Dataset(DatasetSplit split, const std::string& data_directory,
          const std::string& weights_directory);

  bool is_found() const { return !images_path_.empty(); }
  std::vector<std::string> get_paths() const { return {images_path_, labels_path_}; }

  // Both throw ladder::UnsupportedCaseError unless is_found(), and io::FileError for a malformed
  // file.
  std::vector<uint8_t> read_images() const;
  std::vector<uint8_t> read_labels() const;

 private:
  std::string images_path_, labels_path_;
};

}  // namespace snn
