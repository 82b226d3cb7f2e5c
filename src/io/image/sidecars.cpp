// needs: gdal

#include "io/image/sidecars.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <regex>
#include <set>

#include "io/image/formats.h"
#include "io/image/gdal_library.h"
#include "io/message.h"
#include "io/name.h"

namespace io {
namespace {

namespace fs = std::filesystem;

// Returns the suffixes that follow the stem in the names of an image's sidecars. They and
// `extension` are lowercase.
std::set<std::string> list_sidecar_suffixes(const std::string& extension) {
  std::set<std::string> suffixes = {".wld", ".prj", ".tab", ".aux", ".rrd", ".rpb", "_rpc.txt"};
  for (const char* suffix : {".aux.xml", ".aux", ".xml", ".ovr", ".ovr.aux.xml", ".msk", ".msk.ovr",
                             ".msk.aux.xml", "w"})
    suffixes.insert(extension + suffix);
  if (extension.size() > 2) suffixes.insert({'.', extension[1], extension.back(), 'w'});  // .tfw
  return suffixes;
}

// Unrelated programs use these extensions too: .aux is also LaTeX's, and .tab a table's.
bool has_sidecar_content(const std::string& path) {
  const std::map<std::string, const char*> patterns = {{".aux", "^EHFA_HEADER_TAG"},
                                                       {".rrd", "^EHFA_HEADER_TAG"},
                                                       {".wld", R"(^\s*[-+.\d])"},
                                                       {".tab", R"(^!table[^]*"RASTER")"},
                                                       {".prj", R"(^\s*(\w+CR?S\[|Projection))"}};
  const auto pattern = patterns.find(get_extension(path));
  return pattern == patterns.end() ||
         std::regex_search(InputFile(path).read_string(0, 1024),
                           std::regex(pattern->second, std::regex::icase));
}

struct Sidecar {
  std::string path;
  bool is_shared;
};

// A sidecar that is named after the stem alone may belong to another file, and is then shared.
// GDAL ignores the case of a sidecar's name.
std::vector<Sidecar> find_sidecars(const fs::path& image,
                                   const std::vector<std::string>& input_paths) {
  const std::string stem = convert_to_lowercase(image.stem().string());
  const std::set<std::string> suffixes = list_sidecar_suffixes(get_extension(image));
  const auto get_suffix = [&](const fs::path& path) {
    return convert_to_lowercase(path.filename().string().substr(stem.size()));
  };
  std::vector<Sidecar> sidecars;
  std::set<std::string> shared_suffixes;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(image.parent_path(), error)) {
    const fs::path& path = entry.path();
    if (!convert_to_lowercase(path.filename().string()).starts_with(stem) ||
        is_same_file(path, image))
      continue;
    if (suffixes.contains(get_suffix(path))) {
      if (entry.is_regular_file(error) && has_sidecar_content(path))
        sidecars.push_back({path, false});
    } else if (convert_to_lowercase(path.stem().string()) == stem) {
      // An Esri binary grid is a directory.
      if (entry.is_directory(error) && !fs::exists(path / "hdr.adf", error)) continue;
      shared_suffixes.insert(".prj");  // vector formats have one too
      const auto is_this_file = [&](const std::string& input) { return is_same_file(input, path); };
      if (entry.is_directory(error) || has_image_extension(path) ||
          std::ranges::any_of(input_paths, is_this_file))
        shared_suffixes.merge(list_sidecar_suffixes(get_extension(path)));
    }
  }
  for (auto& [path, is_shared] : sidecars)
    is_shared =
        !path.starts_with(image.string() + ".") && shared_suffixes.contains(get_suffix(path));
  return sidecars;
}

// Whether `sidecar` is a world file that GDAL would apply to `image`, and that moves a pixel of
// `source` by more than half its size. It overrides the .aux.xml of a PNG, but not the tags of a
// TIFF.
bool is_conflicting_world_file(const std::string& sidecar, const std::string& image,
                               const RasterInfo& source) {
  const std::string extension = get_extension(sidecar);
  if (extension != ".wld" && !extension.ends_with('w')) return false;
  initialize_gdal();
  GeoTransform actual{};
  if (!GDALLoadWorldFile(sidecar.c_str(), actual.data())) return false;
  if (!source.geotransform) return true;
  return get_extension(image) == ".png" && !source.has_display_grid(actual);
}

}  // namespace

SidecarTransaction::SidecarTransaction(OutputFile& file, const RasterInfo& source,
                                       const WriterOptions& options)
    : file_(file) {
  if (file.is_stream()) return;
  // The image can be opened through a symbolic link or at its target, and each path has separate
  // sidecars.
  const fs::path path = fs::absolute(file.get_path());
  for (const fs::path& name : {path, fs::weakly_canonical(path)}) {
    for (const auto& [sidecar, is_shared] : find_sidecars(name, options.input_paths)) {
      if (!is_shared) {
        stale_paths_.push_back(sidecar);
      } else if (is_conflicting_world_file(sidecar, name, source)) {
        throw_file_error(sidecar, "may belong to another image, but would give " + file.get_path() +
                                      " incorrect coordinates; choose another output name");
      }
    }
  }
  for (const std::string& sidecar : stale_paths_) {
    for (const std::string& input : options.input_paths) {
      if (is_same_file(sidecar, input))
        throw_file_error(
            input, "would be removed as a stale sidecar of " + file.get_path() + "; rename one");
    }
  }
  if (!options.allows_overwrite && !stale_paths_.empty())
    throw_file_error(stale_paths_[0],
                     "would be read as a sidecar of " + file.get_path() +
                         "; choose another output name, or pass --overwrite to remove it");
  temporary_sidecar_.emplace(file.get_temporary_path() + ".aux.xml");
}

SidecarTransaction::~SidecarTransaction() {
  std::error_code error;
  if (temporary_sidecar_) fs::remove(temporary_sidecar_->get_path(), error);
}

void SidecarTransaction::commit_file() {
  file_.commit_file();
  for (const std::string& path : stale_paths_) fs::remove(path);
  if (!temporary_sidecar_ || !fs::exists(temporary_sidecar_->get_path())) return;
  // A copy, because the temporary file is beside a link's target, perhaps on another file system.
  fs::copy_file(temporary_sidecar_->get_path(), file_.get_path() + ".aux.xml",
                fs::copy_options::overwrite_existing);
}

}  // namespace io
