#include "tools/local_entropy/mask.h"

#include <format>
#include <vector>

#include "io/image/files.h"
#include "tools/local_entropy/image_source.h"

namespace local_entropy {
namespace {

// The reader's message would suggest --channel or --page, which apply to the image.
std::unique_ptr<io::Raster> open_mask_raster(const std::string& path) {
  try {
    return io::open_raster(path, {});
  } catch (const io::SelectionError&) {
    io::throw_file_error(path,
                         "has several channels or pages; --mask needs a single gray or RGB image");
  }
}

}  // namespace

MaskFunction open_mask(const std::string& path, const io::RasterInfo& image) {
  std::unique_ptr<io::Raster> raster = open_mask_raster(path);
  const int64_t mask_height = raster->get_display_height(),
                mask_width = raster->get_display_width();
  if (mask_height != image.get_display_height() || mask_width != image.get_display_width()) {
    io::throw_file_error(
        path, std::format("is {}x{}, but --mask must be the image's size, {}x{}", mask_height,
                          mask_width, image.get_display_height(), image.get_display_width()));
  }
  if (const auto transform = raster->get_display_geotransform();
      transform && !image.has_display_grid(*transform))
    io::throw_file_error(
        path, "is georeferenced to another grid than the image; resample the --mask to it");

  return io::visit_samples(raster->type, [&]<class Samples>(Samples) -> MaskFunction {
    return [source = std::make_shared<ImageSource<Samples>>(std::move(raster), ""),
            values = std::vector<typename Samples::Value>(mask_width),
            is_missing = std::vector<uint8_t>(mask_width)](uint8_t* __restrict missing) mutable {
      source->read_row(values.data(), is_missing.data());
      for (size_t x = 0; x < values.size(); ++x) missing[x] |= is_missing[x] | (values[x] == 0);
    };
  });
}

}  // namespace local_entropy
