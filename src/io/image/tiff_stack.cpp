// needs: gdal

#include "io/image/tiff_stack.h"

#include <cpl_conv.h>
#include <cpl_minixml.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <sstream>

#include "io/image/gdal_library.h"

namespace io {
namespace {

using enum TiffTag;

constexpr int kReducedImageFlag = 1, kMaskFlag = 4;  // of kSubfileType
constexpr int64_t kMaxAxisExtent = 1 << 20;          // so that a product of three cannot overflow

std::vector<TiffDirectory> read_directories(const InputFile& file) {
  std::vector<TiffDirectory> directories = {TiffDirectory(file)};
  std::set<int64_t> visited_offsets;
  while (const int64_t offset = directories.back().read_next_offset()) {
    if (!visited_offsets.insert(offset).second)
      throw_file_error(file.get_path(), "is corrupt: its TIFF directories form a cycle");
    directories.push_back(directories.back().read_directory(offset));
  }
  return directories;
}

bool is_full_mask(const TiffDirectory& directory) {
  return (directory.read_integer(kSubfileType, 0) & (kMaskFlag | kReducedImageFlag)) == kMaskFlag;
}

// Whether an image that is not marked as reduced is an overview of an image of `full_height` by
// `full_width` pixels. The pages of a scanned document differ by less.
bool is_overview_size(double height, double width, double full_height, double full_width) {
  return height < full_height && width < full_width &&
         2 * height * width <= full_height * full_width;
}

// Returns the indices of the directories that are neither masks nor overviews.
std::vector<int64_t> find_images(const std::vector<TiffDirectory>& directories) {
  const auto read_size = [](const TiffDirectory& directory) {
    return std::pair<double, double>(directory.read_integer(kHeight, 0),
                                     directory.read_integer(kWidth, 0));
  };
  const auto count_pixels = [&](const TiffDirectory& directory) {
    const auto [height, width] = read_size(directory);
    return height * width;
  };
  const auto [full_height, full_width] =
      read_size(*std::ranges::max_element(directories, {}, count_pixels));
  std::vector<int64_t> indices;
  for (int64_t index = 0; index < std::ssize(directories); ++index) {
    const auto [height, width] = read_size(directories[index]);
    const int64_t flags = directories[index].read_integer(kSubfileType, 0);
    const bool is_overview =
        is_overview_size(height, width, full_height, full_width) ||
        (flags & kReducedImageFlag && height * width < full_height * full_width);
    if (!(flags & kMaskFlag) && !is_overview) indices.push_back(index);
  }
  return indices.empty() ? std::vector<int64_t>{0} : indices;
}

int64_t parse_count(const char* text, int64_t min_value) {
  return std::clamp<int64_t>(std::strtoll(text, nullptr, 10), min_value, kMaxAxisExtent);
}

std::vector<const CPLXMLNode*> find_children(const CPLXMLNode* parent, std::string_view name) {
  std::vector<const CPLXMLNode*> children;
  for (const CPLXMLNode* child = parent->psChild; child != nullptr; child = child->psNext) {
    if (child->eType == CXT_Element && child->pszValue == name) children.push_back(child);
  }
  return children;
}

// The Pixels element of one OME image. Its planes are numbered in DimensionOrder.
class OmePixels {
 public:
  explicit OmePixels(const CPLXMLNode* node) : node_(node) {
    int64_t stride = 1;
    for (const char axis : std::string_view(CPLGetXMLValue(node, "DimensionOrder", "XYCZT"))) {
      if (!std::string_view("CZT").contains(axis) || strides_.contains(axis)) continue;
      strides_[axis] = stride;
      stride *= get_extent(axis);
    }
  }

  bool is_valid() const { return node_ != nullptr && strides_.size() == 3; }
  int64_t get_page_count() const { return get_extent('Z') * get_extent('T'); }

  // SizeC counts the samples of an RGB plane as three channels.
  int64_t get_extent(char axis) const {
    const int64_t size = read_count(node_, std::string("Size") + axis, 1);
    if (axis != 'C') return size;
    return std::max<int64_t>(size / read_count(node_, "Channel.SamplesPerPixel", 1), 1);
  }

  // Returns the index of the plane's directory, or -1 if it is not in the file with this UUID.
  int64_t find_directory(int64_t page, int64_t channel, std::string_view file_uuid) const {
    const int64_t stride = strides_.at('C');
    const int64_t plane = page % stride + stride * (channel + get_extent('C') * (page / stride));
    const std::vector<const CPLXMLNode*> ranges = find_children(node_, "TiffData");
    if (ranges.empty()) return plane;
    for (const CPLXMLNode* range : ranges) {
      int64_t index = plane;
      for (const auto& [axis, axis_stride] : strides_)
        index -= read_count(range, std::string("First") + axis, 0) * axis_stride;
      const bool has_ifd = CPLGetXMLNode(range, "IFD") != nullptr;
      const char* count = CPLGetXMLValue(range, "PlaneCount", has_ifd ? "1" : nullptr);
      if (index < 0 || (count != nullptr && index >= parse_count(count, 0))) continue;
      const std::string_view uuid = CPLGetXMLValue(range, "UUID", "");
      if (uuid.empty() || file_uuid.empty() || uuid == file_uuid)
        return read_count(range, "IFD", 0) + index;
    }
    return -1;
  }

  std::optional<Resolution> read_resolution() const {
    const double width = CPLAtof(CPLGetXMLValue(node_, "PhysicalSizeX", "0"));
    const double height = CPLAtof(CPLGetXMLValue(node_, "PhysicalSizeY", "0"));
    const std::string unit = CPLGetXMLValue(node_, "PhysicalSizeXUnit", "µm");
    if (!(width > 0 && height > 0) || unit != CPLGetXMLValue(node_, "PhysicalSizeYUnit", "µm"))
      return {};
    return Resolution{1 / width, 1 / height, unit == "µm" ? "micron" : unit};
  }

 private:
  static int64_t read_count(const CPLXMLNode* node, const std::string& path, int64_t min_value) {
    return parse_count(CPLGetXMLValue(node, path.c_str(), "0"), min_value);
  }

  const CPLXMLNode* node_;
  std::map<char, int64_t> strides_;
};

class PlaneSelector {
 public:
  PlaneSelector(const InputFile& file, RasterSelection selection, RasterInfo& info)
      : directories_(read_directories(file)),
        images_(find_images(directories_)),
        first_image_(directories_[images_[0]]),
        description_(first_image_.read_text(kDescription)),
        selection_(std::move(selection)),
        info_(info) {}

  TiffPlane select_plane() {
    // The first series of an OME file need not be its largest.
    const std::string xml = directories_[0].read_text(kDescription);
    const int64_t index = xml.contains("</OME>") || xml.contains(":OME>") ? select_ome_plane(xml)
                          : description_.starts_with("ImageJ=")
                              ? select_imagej_plane()
                              : select_image(count_tifffile_planes(), 1);
    const TiffDirectory& directory = directories_[index];
    if (directory.read_integer(kDepth, 1) > 1)
      throw_file_error(info_.path,
                       "is a volume with an ImageDepth tag; save it as a stack of pages");
    info_.orientation = directory.read_orientation();
    if (!info_.resolution) info_.resolution = directory.read_resolution();
    const std::optional<TiffDirectory> mask = find_mask(index);
    const bool is_default =
        index == 0 && (mask || std::ranges::none_of(directories_, is_full_mask));
    return {directory, mask, is_default, contiguous_index_, selection_};
  }

 private:
  // A mask follows its image.
  std::optional<TiffDirectory> find_mask(int64_t index) const {
    for (++index; index < std::ssize(directories_) && !std::ranges::binary_search(images_, index);
         ++index) {
      if (is_full_mask(directories_[index])) return directories_[index];
    }
    return {};
  }

  // Returns the index, among a page's `plane_count` planes, of the plane that contains the selected
  // channel.
  int64_t select_channel_plane(int64_t plane_count) {
    if (plane_count == 1) return 0;
    const int64_t sample_count =
        std::clamp<int64_t>(first_image_.read_integer(kSamplesPerPixel, 1), 1, kMaxAxisExtent);
    const int channel = info_.select_channels(selection_.channel, plane_count * sample_count, 0);
    selection_.channel = int(channel % sample_count);
    return channel / sample_count;
  }

  // The channels of a page are consecutive planes. ImageJ and tifffile may write a directory for
  // only the first plane, and do so past 4 GiB.
  int64_t select_image(int64_t plane_count, int64_t channel_count) {
    const int64_t channel = select_channel_plane(channel_count);
    const int64_t page = info_.select_page(selection_.page, plane_count / channel_count);
    const int64_t plane = page * channel_count + channel;
    if (plane_count <= std::ssize(images_)) return images_[plane];
    if (images_.size() > 1)
      throw_file_error(info_.path, "is truncated: it has fewer planes than its description states");
    contiguous_index_ = plane;
    return images_[0];
  }

  // As in {"shape": [5, 37, 45], "truncated": true}.
  int64_t count_tifffile_planes() const {
    if (!description_.starts_with('{') || !description_.contains(R"("truncated": true)"))
      return std::ssize(images_);
    std::istringstream shape(description_.substr(description_.find('[') + 1));
    double count = 1;
    for (double extent = 0; shape >> extent; shape.ignore()) count *= extent;
    for (const TiffTag tag : {kWidth, kHeight, kSamplesPerPixel})
      count /= double(std::max<int64_t>(first_image_.read_integer(tag, 1), 1));
    return count > 1 ? int64_t(std::min<double>(count, kMaxAxisExtent)) : 1;
  }

  int64_t select_imagej_plane() {
    const auto read_value = [&](const std::string& key) -> std::string {
      const size_t start = description_.find("\n" + key + "=");
      if (start == std::string::npos) return "";
      const std::string remainder = description_.substr(start + key.size() + 2);
      return remainder.substr(0, remainder.find('\n'));
    };
    if (const std::string unit = read_value("unit"); !unit.empty()) {
      info_.resolution = first_image_.read_resolution().value_or(Resolution{1, 1, ""});
      info_.resolution->unit = unit;
    }
    const int64_t plane_count = parse_count(read_value("images").c_str(), 0);
    const int64_t channel_count = parse_count(read_value("channels").c_str(), 1);
    if (plane_count <= 1) return select_image(std::ssize(images_), 1);
    return select_image(plane_count, plane_count % channel_count == 0 ? channel_count : 1);
  }

  // The pages of the file's images (series) are numbered consecutively.
  int64_t select_ome_plane(const std::string& xml) {
    initialize_gdal();  // for its error handler
    const CPLXMLTreeCloser tree(CPLParseXMLString(xml.c_str()));
    CPLStripXMLNamespace(tree.get(), nullptr, TRUE);
    const CPLXMLNode* root = CPLGetXMLNode(tree.get(), "=OME");
    if (root == nullptr) return select_image(std::ssize(images_), 1);
    std::vector<OmePixels> series;
    int64_t page_count = 0, full_size_page_count = 0, full_size_page = 0;
    for (const CPLXMLNode* image : find_children(root, "Image")) {
      const OmePixels pixels(CPLGetXMLNode(image, "Pixels"));
      if (!pixels.is_valid()) continue;
      if (!is_overview_size(double(pixels.get_extent('Y')), double(pixels.get_extent('X')),
                            double(first_image_.read_integer(kHeight, 0)),
                            double(first_image_.read_integer(kWidth, 0)))) {
        full_size_page = page_count;
        full_size_page_count += pixels.get_page_count();
      }
      series.push_back(pixels);
      page_count += pixels.get_page_count();
    }
    // A file of one plane may carry the description of the entire data set, or only refer to it.
    if (series.empty() || directories_.size() == 1 || (images_.size() == 1 && series.size() == 1)) {
      if (!series.empty()) info_.resolution = series[0].read_resolution();
      return select_image(std::ssize(images_), 1);
    }

    // A thumbnail or label is a series too, but does not make --page necessary.
    if (!selection_.page && full_size_page_count == 1) selection_.page = full_size_page;
    int64_t page = info_.select_page(selection_.page, page_count);
    auto pixels = series.begin();
    for (; page >= pixels->get_page_count(); ++pixels) page -= pixels->get_page_count();
    info_.resolution = pixels->read_resolution();
    const int64_t index = pixels->find_directory(
        page, select_channel_plane(pixels->get_extent('C')), CPLGetXMLValue(root, "UUID", ""));
    if (index < 0 || index >= std::ssize(directories_) ||
        directories_[index].read_integer(kSubfileType, 0) & (kReducedImageFlag | kMaskFlag))
      throw_file_error(
          info_.path,
          "does not contain that plane: it is in another file of the OME data set, or was not "
          "recorded");
    return index;
  }

  std::vector<TiffDirectory> directories_;
  std::vector<int64_t> images_;
  const TiffDirectory& first_image_;
  std::string description_;
  RasterSelection selection_;
  RasterInfo& info_;
  int64_t contiguous_index_ = 0;
};

}  // namespace

TiffPlane select_tiff_plane(const InputFile& file, const RasterSelection& selection,
                            RasterInfo& info) {
  return PlaneSelector(file, selection, info).select_plane();
}

}  // namespace io
