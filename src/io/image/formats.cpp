#include "io/image/formats.h"

#include <algorithm>
#include <filesystem>
#include <regex>

#include "io/name.h"
#include "io/npy_header.h"

namespace io {
namespace {

using namespace std::string_view_literals;

struct Signature {
  const char* driver;
  std::string_view bytes;  // '?' matches any byte
};

constexpr Signature kSignatures[] = {
    {"GTiff", "II*\0"sv},
    {"GTiff", "MM\0*"sv},
    {"GTiff", "II+\0"sv},
    {"GTiff", "MM\0+"sv},
    {"PNG", "\x89PNG"},
    {"JPEG", "\xFF\xD8\xFF"},
    {"JP2OpenJPEG", "\0\0\0\x0CjP  "sv},
    {"JP2OpenJPEG", "\xFF\x4F\xFF\x51"},
    {"BMP", "BM?????????????\0\0\0"sv},
    {"GIF", "GIF8?a"},
    {"WEBP", "RIFF????WEBP"},
    {"HFA", "EHFA_HEADER_TAG"},
};

// An ENVI data file has no signature: NAME.hdr or NAME.EXTENSION.hdr describes it.
bool has_envi_header(const std::string& path) {
  for (const char* array_extension : {".csv", ".tsv", ".txt", ".npy"}) {
    if (get_extension(path) == array_extension) return false;
  }
  const std::string stem = std::filesystem::path(path).replace_extension();
  return std::ranges::any_of(std::array{stem + ".hdr", stem + ".HDR", path + ".hdr", path + ".HDR"},
                             [](const std::string& header_path) {
                               std::error_code error;
                               return std::filesystem::is_regular_file(header_path, error) &&
                                      InputFile(header_path).read_string(0, 4) == "ENVI";
                             });
}

}  // namespace

std::string identify_driver(const InputFile& file) {
  const std::string prefix = file.read_string(0, 1024);
  if (prefix.starts_with(kNpyMagic)) return "";
  for (const auto& [driver, bytes] : kSignatures) {
    const auto matches_byte = [](char expected, char actual) {
      return expected == '?' || expected == actual;
    };
    if (std::ranges::equal(bytes, std::string_view(prefix).substr(0, bytes.size()), matches_byte))
      return driver;
  }
  if (std::regex_search(prefix, std::regex(R"(^P[56]\s+[#\d])"))) return "PNM";
  // A header that GDAL rejects must match too: read as text, its nodata would be counted.
  if (std::regex_search(prefix, std::regex(R"([\r\n]\s*n(rows|cols)\s+\d)", std::regex::icase)) &&
      convert_to_lowercase(prefix).contains("llc")) {
    return "AAIGrid";
  }
  return has_envi_header(file.get_path()) ? "ENVI" : "";
}

bool may_be_array(const InputFile& file) {
  const std::string prefix = file.read_string(0, 1024);
  return prefix.starts_with(kNpyMagic) ||
         (!prefix.contains('\0') &&
          !std::regex_search(prefix, std::regex(R"(^(<|P\d\s+[#\d]|north:))")));
}

bool has_image_extension(const std::string& path) {
  constexpr std::string_view kExtensions =
      " .apng .arw .asc .avif .bil .bip .bmp .bsq .btf .cog .cr2 .cr3 .czi .dcm .dds .dib .dng"
      " .dt0 .dt1 .dt2 .ecw .envi .eps .ers .exr .fit .fits .flt .geotiff .gif .gpkg .grd .gtif"
      " .gtiff .gtx .hdr .heic .heif .hgt .ico .img .ims .j2c .j2k .jfif .jp2 .jpc .jpe .jpeg"
      " .jpf .jpg .jpx .jxl .kea .kmz .lif .lsm .mpo .mrc .nc .nd2 .ndpi .nef .nii .nrrd .ntf"
      " .orf .pam .pbm .pcx .pfm .pgm .pix .png .pnm .ppm .psd .ptif .qoi .qptiff .raf .ras .rst"
      " .rw2 .sdat .sgi .sid .stk .svg .svs .tf2 .tf8 .tga .tif .tiff .vrt .webp .xbm .xpm ";
  return kExtensions.contains(" " + get_extension(path) + " ");
}

}  // namespace io
