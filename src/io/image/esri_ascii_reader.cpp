// GDAL reads the header and the sidecars. The values are parsed here, because GDAL reads a cell
// that is not a number as 0 and ignores extra cells.
// needs: gdal

#include <algorithm>
#include <cstring>
#include <format>
#include <utility>

#include "io/image/gdal_raster.h"
#include "io/image/readers.h"
#include "io/message.h"
#include "io/name.h"
#include "io/text_syntax.h"

namespace io {
namespace {

constexpr std::array<std::string_view, 10> kHeaderKeywords = {
    "ncols",     "nrows",    "xllcorner", "yllcorner", "xllcenter",
    "yllcenter", "cellsize", "dx",        "dy",        "nodata_value"};

// The format is a sequence of tokens; a row need not be one line.
class EsriAsciiRaster : public GdalRaster {
 public:
  explicit EsriAsciiRaster(RasterInfo info)
      : GdalRaster(std::move(info), 0), file_(path), lines_(file_) {
    if (rows * cols > file_.size() / 2) throw_count_error("fewer");
    for (advance_token(); std::ranges::count(kHeaderKeywords, convert_to_lowercase(token_)) > 0;
         advance_token())
      advance_token();  // the keyword's value
  }

 private:
  void read_samples(char* samples, int64_t row_count) override {
    for (int64_t i = 0; i < row_count * cols; ++i, advance_token()) {
      if (token_.empty()) throw_count_error("fewer");
      double value = 0;
      if (!parse_number(token_, false, value)) value = parse_decimal_comma();
      std::memcpy(&samples[i * sizeof value], &value, sizeof value);
    }
    if (get_row() + row_count == rows && !token_.empty()) throw_count_error("more");
  }

  // The token is empty at the end of the file.
  void advance_token() {
    const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
    if (rest_of_line_.empty() && lines_.advance_line()) rest_of_line_ = lines_.get_text();
    const auto start = std::ranges::find_if_not(rest_of_line_, is_blank);
    token_ = {start, std::find_if(start, rest_of_line_.end(), is_blank)};
    rest_of_line_ = {token_.end(), rest_of_line_.end()};
  }

  // ArcGIS writes the decimal mark of the user's locale.
  double parse_decimal_comma() const {
    std::string text(token_);
    std::ranges::replace(text, ',', '.');
    if (double value = 0; parse_number(text, false, value)) return value;
    throw_file_error(path, std::format("line {}: {} is not a number", lines_.get_line_number(),
                                       quote_and_truncate(token_)));
  }

  [[noreturn]] void throw_count_error(const std::string& comparison) const {
    throw_file_error(
        path, std::format("has {} values than nrows {} times ncols {}", comparison, rows, cols));
  }

  InputFile file_;
  LineReader lines_;
  std::string_view token_, rest_of_line_;
};

}  // namespace

std::unique_ptr<Raster> open_esri_ascii(RasterInfo info, const RasterSelection& selection) {
  const std::string prefix = convert_to_lowercase(InputFile(info.path).read_string(0, 16));
  if (std::ranges::none_of(kHeaderKeywords,
                           [&](auto keyword) { return prefix.starts_with(keyword); }))
    throw_file_error(info.path,
                     "has " + quote_and_truncate(prefix) +
                         " at its start; an Esri ASCII grid must start with its header, with no "
                         "title, whitespace or byte order mark");
  info.gdal_dataset = open_dataset(info.path, "AAIGrid");
  info.select_page(selection.page, 1);
  describe_dataset(info, selection);
  info.nodata_tolerance = 0;  // the values may be integers, though they are read as float64
  return std::make_unique<EsriAsciiRaster>(std::move(info));
}

}  // namespace io
