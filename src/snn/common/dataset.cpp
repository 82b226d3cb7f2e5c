#include "snn/common/dataset.h"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstring>
#include <filesystem>
#include <memory>

#include "io/message.h"
#include "kernels/support/errors.h"
#include "snn/common/network.h"

namespace snn {
namespace {

namespace fs = std::filesystem;
using ladder::format_text;

// The magic numbers of IDX files of bytes, with one dimension and with three.
enum class IdxKind : uint32_t { kLabels = 0x801, kImages = 0x803 };

// An IDX file is a magic number, the extent of each dimension, and the values.
class IdxFile {
 public:
  IdxFile(const std::string& path, IdxKind kind)
      : path_(path), item_bytes_(kind == IdxKind::kImages ? kPixels : 1) {
    constexpr int64_t kMaxItemCount = 10'000'000;
    if (path.empty()) {
      throw ladder::UnsupportedCaseError(
          "FashionMNIST was not found: install it with ./run.sh --setup, or pass --data DIR");
    }
    file_.reset(gzopen(path.c_str(), "rb"));
    if (!file_) io::throw_file_error(path, std::strerror(errno));
    if (const uint32_t magic = read_header_field(); magic != uint32_t(kind)) {
      io::throw_file_error(
          path, format_text("starts with 0x%08x; expected 0x%08x, an IDX file of %s", magic,
                            uint32_t(kind), kind == IdxKind::kImages ? "images" : "labels"));
    }
    item_count_ = read_header_field();
    if (item_count_ < 1 || item_count_ > kMaxItemCount) {
      io::throw_file_error(
          path, format_text("its header declares %" PRId64 " items; expected 1 to %" PRId64,
                            item_count_, kMaxItemCount));
    }
    if (kind == IdxKind::kLabels) return;
    const uint32_t height = read_header_field(), width = read_header_field();
    if (height != kImageSide || width != kImageSide)
      io::throw_file_error(path, format_text("has images of %ux%u; expected 28x28", height, width));
  }

  int64_t get_item_count() const { return item_count_; }

  // The buffer grows in chunks, so that a wrong count in the header causes no large allocation.
  std::vector<uint8_t> read_values() {
    constexpr size_t kChunkBytes = 8 << 20;
    const size_t total_bytes = item_count_ * item_bytes_;
    std::vector<uint8_t> values;
    for (size_t offset = 0; offset < total_bytes; offset = values.size()) {
      values.resize(std::min(offset + kChunkBytes, total_bytes));
      if (!read_bytes(&values[offset], values.size() - offset)) throw_length_error("truncated");
    }
    // Reading to the end of the file also makes zlib verify the checksum.
    if (uint8_t extra_byte = 0; read_bytes(&extra_byte, 1)) throw_length_error("too long");
    return values;
  }

 private:
  [[noreturn]] void throw_length_error(const char* defect) const {
    io::throw_file_error(
        path_, format_text("is %s; expected the %" PRId64 " items that its header declares", defect,
                           item_count_));
  }

  // Returns false if the file ends first.
  bool read_bytes(uint8_t* destination, size_t byte_count) {
    const int read_count = gzread(file_.get(), destination, unsigned(byte_count));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status != Z_OK) {
      io::throw_file_error(
          path_, status == Z_ERRNO ? std::strerror(errno) : "is a corrupt or incomplete gzip file");
    }
    return read_count == int(byte_count);
  }

  // A big-endian 32-bit integer.
  uint32_t read_header_field() {
    uint8_t bytes[4];
    if (!read_bytes(bytes, sizeof bytes))
      io::throw_file_error(path_, "is too short; expected an IDX header");
    return uint32_t{bytes[0]} << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
  }

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
  int64_t item_bytes_, item_count_ = 0;
};

// Returns an empty string if `directory` has neither NAME nor NAME.gz.
std::string find_idx_file(const fs::path& directory, const std::string& name) {
  for (const fs::path& path : {directory / name, directory / (name + ".gz")}) {
    if (std::error_code ignored; fs::is_regular_file(path, ignored)) return path;
  }
  return "";
}

std::vector<fs::path> get_search_directories(const fs::path& data_directory,
                                             const fs::path& weights_directory) {
  if (!data_directory.empty())
    return {data_directory, data_directory / "raw", data_directory / "FashionMNIST/raw"};
  const fs::path default_directory = "data/FashionMNIST/raw";
  return {default_directory, weights_directory / ".." / default_directory,
          weights_directory / "../../.." / default_directory, "/usr/share/datasets/fashion-mnist"};
}

}  // namespace

Dataset::Dataset(DatasetSplit split, const std::string& data_directory,
                 const std::string& weights_directory) {
  const std::string prefix = split == DatasetSplit::kTest ? "t10k" : "train";
  const std::string images_name = prefix + "-images-idx3-ubyte";
  const std::string labels_name = prefix + "-labels-idx1-ubyte";
  for (const fs::path& directory : get_search_directories(data_directory, weights_directory)) {
    images_path_ = find_idx_file(directory, images_name);
    if (!is_found()) continue;
    labels_path_ = find_idx_file(directory, labels_name);
    if (!labels_path_.empty()) return;
    io::throw_file_error(directory / labels_name,
                         "not found; expected it in the same directory as the images");
  }
  if (data_directory.empty()) return;
  io::throw_file_error(fs::path(data_directory) / images_name,
                       "not found; expected it in the --data directory, with or without .gz");
}

std::vector<uint8_t> Dataset::read_images() const {
  return IdxFile(images_path_, IdxKind::kImages).read_values();
}

std::vector<uint8_t> Dataset::read_labels() const {
  std::vector<uint8_t> labels = IdxFile(labels_path_, IdxKind::kLabels).read_values();
  const int64_t image_count = IdxFile(images_path_, IdxKind::kImages).get_item_count();
  if (std::ssize(labels) != image_count) {
    io::throw_file_error(labels_path_,
                         format_text("has %zu labels; expected %" PRId64 ", one for each image",
                                     labels.size(), image_count));
  }
  const auto invalid = std::ranges::find_if(labels, [](int label) { return label >= kClasses; });
  if (invalid == labels.end()) return labels;
  io::throw_file_error(labels_path_, format_text("label %td is %d; expected 0 to 9",
                                                 invalid - labels.begin() + 1, *invalid));
}

}  // namespace snn
