#include "io/raster/writer.h"

#include <filesystem>

#include "io/array.h"
#include "io/message.h"
#include "io/name.h"
#include "io/npy_header.h"

namespace io {
namespace {

class ArrayWriter : public RasterWriter {
 public:
  ArrayWriter(OutputFile& file, int64_t image_height, int64_t image_width)
      : file_(file),
        image_height_(image_height),
        image_width_(image_width),
        is_npy_(get_extension(file.get_path()) == ".npy") {
    if (!is_npy_) return;
    const std::string header = format_npy_header("<f4", {image_height, image_width});
    file.write_bytes(header.data(), header.size());
  }

  void write_rows(const float* values, int64_t row_count) override {
    is_npy_ ? file_.write_bytes(values, row_count * image_width_ * sizeof(float))
            : write_text_rows(file_, values, {image_height_, image_width_}, next_row_, row_count);
    next_row_ += row_count;
  }

  void commit_file() override { file_.commit_file(); }

 private:
  OutputFile& file_;
  int64_t image_height_, image_width_, next_row_ = 0;
  bool is_npy_;
};

void require_disk_space(OutputFile& file, uintmax_t byte_count) {
  if (file.is_stream()) return;
  std::error_code error;
  const uintmax_t available_bytes =
      std::filesystem::space(file.get_temporary_path(), error).available;
  if (error || byte_count <= available_bytes) return;
  throw_file_error(file.get_path(), "needs " + std::to_string(byte_count) +
                                        " bytes of disk space, but only " +
                                        std::to_string(available_bytes) + " are available");
}

}  // namespace

std::unique_ptr<RasterWriter> open_array_writer(OutputFile& file, int64_t image_height,
                                                int64_t image_width) {
  require_disk_space(file, image_height * image_width * sizeof(float));
  return std::make_unique<ArrayWriter>(file, image_height, image_width);
}

}  // namespace io
