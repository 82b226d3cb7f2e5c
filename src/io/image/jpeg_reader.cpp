// GDAL reads the header, the mask and the sidecars. libjpeg decodes the pixels here, because GDAL
// stops before the end marker, where most corruption is detected, and reports only one warning.
// needs: gdal

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>
// jpeglib.h needs the standard headers first.
#include <jpeglib.h>
// The message codes depend on the version that jpeglib.h defines.
#include <jerror.h>

#include "io/image/gdal_raster.h"
#include "io/image/readers.h"
#include "io/input_file.h"
#include "io/message.h"

namespace io {
namespace {

class JpegRaster : public GdalRaster {
 public:
  JpegRaster(RasterInfo info, int first_channel)
      : GdalRaster(std::move(info), first_channel), file_(std::fopen(path.c_str(), "rb")) {
    if (!file_) throw_file_error(path, std::strerror(errno));
    decoder_.err = jpeg_std_error(&errors_);
    decoder_.client_data = this;
    errors_.error_exit = throw_decoding_error;
    errors_.emit_message = [](j_common_ptr decoder, int level) {
      if (level < 0 && !static_cast<JpegRaster*>(decoder->client_data)->is_warning_harmless())
        throw_decoding_error(decoder);
    };
    jpeg_create_decompress(&decoder_);
    decoder_.mem->max_memory_to_use = kMaxDecoderBytes;
    jpeg_stdio_src(&decoder_, file_.get());
    jpeg_read_header(&decoder_, TRUE);
    if (decoder_.image_height != rows || decoder_.image_width != cols ||
        decoder_.num_components != GDALGetRasterCount(gdal_dataset.get()))
      throw_file_error(path, "changed while it was being read");
    scanline_.resize(cols * decoder_.num_components);
  }

 private:
  void read_samples(char* samples, int64_t row_count) override {
    if (get_row() == 0) jpeg_start_decompress(&decoder_);
    const int64_t width = cols, plane_bytes = row_count * width, stride = decoder_.num_components;
    for (int64_t y = 0; y < row_count; ++y, samples += width) {
      JSAMPROW pixels = scanline_.data();
      jpeg_read_scanlines(&decoder_, &pixels, 1);
      for (int channel = 0; channel < (is_rgb ? 3 : 1); ++channel) {
        const JSAMPLE* source = pixels + get_first_channel() + channel;
        char* destination = samples + channel * plane_bytes;
        // With a constant stride the loop is vectorized.
        const auto copy_channel = [=](auto step) {
          for (int64_t x = 0; x < width; ++x) destination[x] = char(source[x * step]);
        };
        stride == 3 ? copy_channel(std::integral_constant<int, 3>()) : copy_channel(stride);
      }
    }
    if (get_row() + row_count == rows) jpeg_finish_decompress(&decoder_);
  }

  // Cameras write extra bytes in the header, and zeros before the end marker. After any other
  // warning libjpeg continues with invalid pixel values.
  bool is_warning_harmless() const {
    if (errors_.msg_code == JWRN_JPEG_EOF) return false;
    if (decoder_.input_scan_number == 0 || errors_.msg_code == JWRN_NOT_SEQUENTIAL) return true;
    if (errors_.msg_code != JWRN_EXTRANEOUS_DATA) return false;
    const std::string expected = std::string(errors_.msg_parm.i[0], '\0') + "\xFF\xD9";
    // The marker was the last input read, so it ends in the stdio source's buffer of 4096 bytes.
    const int64_t end = std::ftell(file_.get()), byte_count = std::ssize(expected) + 4096;
    return InputFile(path)
        .read_string(std::max<int64_t>(end - byte_count, 0), byte_count)
        .contains(expected);
  }

  [[noreturn]] static void throw_decoding_error(j_common_ptr decoder) {
    std::array<char, JMSG_LENGTH_MAX> error_message{};
    decoder->err->format_message(decoder, error_message.data());
    throw_file_error(static_cast<JpegRaster*>(decoder->client_data)->path,
                     std::string("cannot be decoded as JPEG: ") + error_message.data());
  }

  std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })> file_;
  jpeg_error_mgr errors_{};
  jpeg_decompress_struct decoder_{};
  std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> decoder_owner_{
      &decoder_, jpeg_destroy_decompress};
  std::vector<JSAMPLE> scanline_;
};

}  // namespace

std::unique_ptr<Raster> open_jpeg(RasterInfo info, int first_channel) {
  if (info.type.byte_count != 1)
    throw_file_error(info.path, "is a JPEG with more than 8 bits per sample; convert it to TIFF");
  return std::make_unique<JpegRaster>(std::move(info), first_channel);
}

}  // namespace io
