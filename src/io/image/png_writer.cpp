// Writes an 8-bit gray PNG incrementally. GDAL's PNG driver can only copy a complete image,
// compresses at less than half this speed and omits the resolution, so it only adds the
// georeferencing.
// needs: gdal zlib

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <vector>

#include "io/image/files.h"
#include "io/image/georeferencing.h"
#include "io/image/sidecars.h"

namespace io {
namespace {

using namespace std::string_literals;

std::string encode_big_endian(uint32_t value) {
  return {char(value >> 24), char(value >> 16), char(value >> 8), char(value)};
}

// The data of a pHYs chunk: pixels per meter, or else only their aspect ratio.
std::string encode_resolution(const Resolution& resolution) {
  const std::map<std::string, double> units_per_meter = {
      {"inch", 1 / 0.0254}, {"m", 1},    {"cm", 1e2},       {"mm", 1e3}, {"micron", 1e6},
      {"um", 1e6},          {"µm", 1e6}, {"\\u00B5m", 1e6}, {"nm", 1e9}};
  const auto [x, y, unit] = resolution;
  const double scale = units_per_meter.contains(unit) ? units_per_meter.at(unit) : 0;
  const bool is_metric = std::min(x, y) * scale >= 1 && std::max(x, y) * scale <= INT32_MAX;
  const double factor = is_metric ? scale : 1e6 / std::max(x, y);
  return encode_big_endian(std::lround(x * factor)) + encode_big_endian(std::lround(y * factor)) +
         char(is_metric);
}

class PngWriter : public RasterWriter {
 public:
  PngWriter(OutputFile& file, const RasterInfo& source, const WriterOptions& options)
      : file_(file),
        source_(source),
        sidecars_(file, source, options),
        scale_(255 / options.white_point),
        levels_(source.get_display_width() + 1),
        scanline_(levels_.size()) {
    // An entropy image has few long matches, so Z_RLE, which does not search for them, compresses
    // as well as the default strategy.
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS, 8, Z_RLE) != Z_OK)
      throw std::bad_alloc();
    file.write_bytes("\x89PNG\r\n\x1a\n", 8);
    write_chunk("IHDR", encode_big_endian(source.get_display_width()) +
                            encode_big_endian(source.get_display_height()) + "\x08\0\0\0\0"s);
    if (const auto resolution = source.get_display_resolution())
      write_chunk("pHYs", encode_resolution(*resolution));
  }

  // The Sub filter stores each pixel's difference from the one to its left; levels_[0] stays 0.
  void write_rows(const float* values, int64_t row_count) override {
    constexpr Bytef kSubFilter = 1;
    const size_t image_width = levels_.size() - 1;
    for (; row_count > 0; --row_count, values += image_width) {
      std::transform(values, values + image_width, &levels_[1], [scale = scale_](float value) {
        return Bytef(value > 0 ? std::min(value * scale + 0.5F, 255.0F) : 0);  // NaN is black
      });
      scanline_[0] = kSubFilter;
      std::transform(levels_.begin() + 1, levels_.end(), levels_.begin(), &scanline_[1],
                     std::minus<Bytef>());
      stream_.next_in = scanline_.data();
      stream_.avail_in = scanline_.size();
      compress_input(Z_NO_FLUSH);
    }
  }

  void commit_file() override {
    compress_input(Z_FINISH);
    write_chunk("IEND", "");
    if (!file_.is_stream() && has_georeferencing(source_)) {
      Dataset dataset = open_dataset(file_.get_temporary_path(), "PNG");
      copy_georeferencing(source_, dataset.get());
      close_output_dataset(dataset, file_.get_path());
    }
    sidecars_.commit_file();
  }

 private:
  void write_chunk(std::string_view type, std::string_view data) {
    std::string chunk = encode_big_endian(data.size()).append(type).append(data);
    chunk += encode_big_endian(crc32(0, reinterpret_cast<Bytef*>(&chunk[4]), chunk.size() - 4));
    file_.write_bytes(chunk.data(), chunk.size());
  }

  void compress_input(int flush_mode) {
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(compressed_.data());
      stream_.avail_out = compressed_.size();
      deflate(&stream_, flush_mode);
      const size_t byte_count = compressed_.size() - stream_.avail_out;
      if (byte_count > 0) write_chunk("IDAT", {compressed_.data(), byte_count});
    } while (stream_.avail_out == 0);
  }

  OutputFile& file_;
  RasterInfo source_;
  SidecarTransaction sidecars_;
  float scale_;
  std::vector<Bytef> levels_, scanline_;
  std::vector<char> compressed_ = std::vector<char>(1 << 16);
  z_stream stream_{};
  std::unique_ptr<z_stream, decltype(&deflateEnd)> stream_owner_{&stream_, deflateEnd};
};

}  // namespace

std::unique_ptr<RasterWriter> open_png_writer(OutputFile& file, const RasterInfo& source,
                                              const WriterOptions& options) {
  return std::make_unique<PngWriter>(file, source, options);
}

}  // namespace io
