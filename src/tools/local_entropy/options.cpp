#include "tools/local_entropy/options.h"

#include <climits>
#include <cmath>
#include <cstdio>
#include <format>

#include "harness/case.h"
#include "harness/exit_code.h"
#include "harness/flags.h"
#include "harness/text.h"
#include "io/output_file.h"
#include "io/text_syntax.h"
#include "kernels/entropy/shape.h"

namespace local_entropy {
namespace {

using ladder::InvalidArgumentError;
using ladder::parse_integer;
using Text = const std::string&;

constexpr int kMaxBinCount = 65536, kMaxChannelIndex = 65535;

// Returns `value` in its canonical spelling. Throws InvalidArgumentError unless it is in `choices`.
std::string parse_choice(Text flag_name, Text value, const std::vector<std::string>& choices) {
  return ladder::choice(flag_name, "", choices).canonicalize(value);
}

std::pair<double, double> parse_range(Text text) {
  const std::vector<std::string> bounds = ladder::split_text(text, ':');
  double low = 0, high = 0;
  if (bounds.size() == 2 && io::parse_number(bounds[0], false, low) &&
      io::parse_number(bounds[1], false, high) && std::isfinite(low) && std::isfinite(high) &&
      low < high) {
    return {low, high};
  }
  throw InvalidArgumentError("--range must be LO:HI, two finite numbers with LO below HI, not '" +
                             text + "'");
}

void set_nodata(FilterOptions& options, Text text) {
  if (double unused = 0; !io::parse_number(text, false, unused))
    throw InvalidArgumentError("--nodata must be a number, not '" + text + "'");
  options.selection.nodata = text;
}

void set_device(FilterOptions& options, Text text) {
  using DeviceKind = FilterOptions::DeviceKind;
  options.device_kind = text == "auto"  ? DeviceKind::kAuto
                        : text == "cpu" ? DeviceKind::kCpu
                                        : DeviceKind::kGpu;
  if (options.device_kind != DeviceKind::kGpu || text == "gpu") return;
  options.gpu_index = int(parse_integer(text, "--device, if not auto, cpu or gpu,", 0, INT_MAX));
}

std::vector<ladder::Flag> make_flags(FilterOptions& options, bool& is_help_requested) {
  return {
      {"window", "N", "the window's width, 1 to 255 (default 5)",
       [&](Text text) {
         options.window_size =
             int(parse_integer(text, "--window", 1, ladder::entropy::kMaxWindowSize));
       }},
      {"shape", "NAME", "square (default), or disk for an odd width",
       [&](Text name) {
         options.is_disk = parse_choice("shape", name, {"square", "disk"}) == "disk";
       }},
      {"border", "NAME", "clip (default) excludes pixels outside the image; symmetric mirrors it",
       [&](Text name) {
         options.is_symmetric = parse_choice("border", name, {"clip", "symmetric"}) == "symmetric";
       }},
      {"bins", "N", "quantize to N equal bins (default: 256 for non-integer values)",
       [&](Text text) { options.bin_count = int(parse_integer(text, "--bins", 1, kMaxBinCount)); }},
      {"range", "LO:HI", "the range of the bins (default: that of the finite values)",
       [&](Text text) { options.range = parse_range(text); }},
      {"nodata", "V", "a value that is not counted (default: the file's nodata)",
       [&](Text text) { set_nodata(options, text); }},
      {"mask", "FILE", "an image or array of the same size; pixels where it is 0 are not counted",
       [&](Text path) { options.mask_path = path; }},
      {"channel", "N", "the channel to use, from 0 (default: grey, or the luma)",
       [&](Text text) {
         options.selection.channel = int(parse_integer(text, "--channel", 0, kMaxChannelIndex));
       }},
      {"page", "N", "the plane of a stack to use, from 0",
       [&](Text text) { options.selection.page = parse_integer(text, "--page", 0, INT_MAX); }},
      {"compress", "NAME", "for a .tif output: deflate (default), zstd or none",
       [&](Text name) {
         options.tiff_compression = parse_choice("compress", name, {"deflate", "zstd", "none"});
       }},
      {"overwrite", "", "replace OUT if it exists, and remove its stale sidecars",
       [&](Text) { options.allows_overwrite = true; }},
      {"device", "NAME", "auto (default), cpu, gpu, or a number from device-info",
       [&](Text text) { set_device(options, text); }},
      {"help", "", "print this help text", [&](Text) { is_help_requested = true; }}};
}

}  // namespace

std::optional<FilterOptions> parse_options(int argc, char** argv) {
  FilterOptions options;
  bool is_help_requested = false;
  const std::vector<ladder::Flag> flags = make_flags(options, is_help_requested);
  const std::vector<std::string> positional_arguments = ladder::parse_flags(argc, argv, flags);
  if (is_help_requested) {
    std::puts(
        "The Shannon entropy, in bits, of the window around each pixel.\n\n"
        "Usage: local-entropy IN OUT [options]\n\n"
        "IN is TIFF, PNG, JPEG, JPEG 2000, BMP, GIF, WebP, PNM, Esri ASCII, ENVI, HFA, .npy or "
        "text.\nOUT is float32 .npy or .tif, text, or an 8-bit .png.\n");
    ladder::print_flags(flags);
    std::puts(
        "\nExample: local-entropy photo.jpg texture.png --window 11 --shape disk\n"
        "Exit codes: 0 success, 1 failure, 2 invalid arguments or input, 77 no GPU for --device");
    return {};
  }
  if (positional_arguments.size() != 2) {
    throw InvalidArgumentError(std::format("expected two paths, IN and OUT, got {}; see --help",
                                           positional_arguments.size()));
  }
  options.input_path = positional_arguments[0];
  options.output_path = positional_arguments[1];
  for (const std::string& path : options.get_input_paths()) {
    if (io::is_same_file(path, options.output_path))
      throw InvalidArgumentError("OUT would overwrite " + path);
  }
  if (options.is_disk && options.window_size % 2 == 0)
    throw InvalidArgumentError(
        std::format("--window must be odd when --shape is disk, got {}", options.window_size));
  return options;
}

}  // namespace local_entropy
