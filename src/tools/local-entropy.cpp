// Reads an image file, computes its local entropy with the tuned kernels, and writes the result.
// needs: io/image io/raster kernels/entropy tools/local_entropy

#include <cmath>
#include <cstdio>
#include <format>

#include "harness/exit_code.h"
#include "harness/text.h"
#include "io/image/files.h"
#include "io/name.h"
#include "io/raster/samples.h"
#include "tools/local_entropy/band_pipeline.h"
#include "tools/local_entropy/options.h"
#include "tools/local_entropy/value_statistics.h"

using namespace local_entropy;

constexpr int kDefaultBinCount = 256;

template <class Samples>
ValueStatistics scan_values(const FilterOptions& options) {
  ImageSource<Samples> source(io::open_raster(options.input_path, options.selection),
                              options.mask_path);
  const int64_t image_height = source.get_info().get_display_height();
  const int64_t image_width = source.get_info().get_display_width();
  std::vector<typename Samples::Value> values(image_width);
  std::vector<uint8_t> missing(image_width);
  std::vector<double> valid_values(image_width);
  ValueStatistics statistics;
  ProgressBar progress("finding the range", double(image_height));
  for (int64_t y = 0; y < image_height; progress.update_progress(double(++y))) {
    source.read_row(values.data(), missing.data());
    size_t valid_count = 0;
    for (int64_t x = 0; x < image_width; ++x) {
      valid_values[valid_count] = double(values[x]);
      valid_count += !missing[x];
    }
    statistics.add_values({valid_values.data(), valid_count});
  }
  return statistics;
}

// Returns nullopt if each distinct value is a symbol. This can require a pass over the file.
template <class Samples>
std::optional<Bins> select_bins(const FilterOptions& options) {
  using Value = Samples::Value;
  const int bin_count = options.bin_count.value_or(kDefaultBinCount);
  if (options.range) return Bins{bin_count, options.range->first, options.range->second};
  if (std::is_integral_v<Value> && !options.bin_count) return {};

  const ValueStatistics statistics = scan_values<Samples>(options);
  if (statistics.is_empty() || !(statistics.has_fractions() || options.bin_count)) return {};
  if (const auto outlier = statistics.find_collapsing_outlier(bin_count);
      outlier && !options.bin_count) {
    const std::string outlier_text = io::format_round_trip(Value(*outlier));
    io::throw_file_error(
        options.input_path,
        std::format("the outlier {0} maps nearly all other values to one of the {1} bins; exclude "
                    "it with --nodata {0}, or set the bins with --range LO:HI",
                    outlier_text, bin_count));
  }
  return Bins{bin_count, statistics.get_min(), statistics.get_max()};
}

// Returns the summary line.
template <class Samples>
std::string filter_file(const FilterOptions& options, std::unique_ptr<io::Raster> raster,
                        io::OutputFile& output) {
  const Window window(options.window_size, options.is_disk);
  ImageSource<Samples> source(std::move(raster), options.mask_path);
  const io::RasterInfo& info = source.get_info();
  const std::unique_ptr<FilterBackend> backend =
      select_backend(options, window, info.rows * info.cols);
  const std::optional<Bins> bins = select_bins<Samples>(options);
  BandPipeline<Samples> pipeline(source, window, options.is_symmetric, bins);

  const double symbol_count = bins ? bins->count : std::exp2(8 * info.type.byte_count);
  const auto max_bits =
      float(std::log2(std::max(std::min<double>(window.area, symbol_count), 2.0)));
  const std::unique_ptr<io::RasterWriter> writer = io::open_writer(
      output, info,
      {options.tiff_compression, max_bits, options.allows_overwrite, options.get_input_paths()});
  pipeline.filter_image(*backend, *writer);
  writer->commit_file();

  return ladder::join_text(
      {std::format("{}x{} {}", info.get_display_height(), info.get_display_width(),
                   info.type.get_name()),
       info.note, info.orientation.is_identity() ? "" : "orientation applied",
       options.mask_path.empty() ? "" : "masked by " + options.mask_path,
       bins ? std::format("{} equal bins from {:.9g} to {:.9g}", bins->count, bins->low, bins->high)
            : "each integer is a symbol",
       !bins && pipeline.is_saturated(kDefaultBinCount)
           ? std::format(
                 "most results are near the window's maximum: if that is noise, try --bins {}",
                 kDefaultBinCount)
           : "",
       std::format("{} of {}, {} border", options.is_disk ? "disk" : "square", window.side,
                   options.is_symmetric ? "symmetric" : "clipped"),
       io::get_extension(output.get_path()) == ".png"
           ? std::format("white is {:.3g} bits", max_bits)
           : "",
       backend->get_description()},
      "; ");
}

int run_tool(int argc, char** argv) {
  const std::optional<FilterOptions> options = parse_options(argc, argv);
  if (!options) return ladder::kExitCorrect;
  io::validate_output_name(options->output_path);
  io::OutputFile output(options->output_path, options->allows_overwrite
                                                  ? io::ExistingFilePolicy::kReplace
                                                  : io::ExistingFilePolicy::kReject);
  std::string summary;
  const double elapsed_ms = ladder::measure_wall_ms([&] {
    std::unique_ptr<io::Raster> raster = io::open_raster(options->input_path, options->selection);
    summary = io::visit_samples(raster->type, [&](auto samples) {
      return filter_file<decltype(samples)>(*options, std::move(raster), output);
    });
  });
  std::fprintf(output.is_stream() ? stderr : stdout, "%s; %.2f s\n",
               io::format_file_message(options->output_path, summary).c_str(), elapsed_ms / 1000);
  return ladder::kExitCorrect;
}

int main(int argc, char** argv) {
  return ladder::run_guarded("local-entropy", [&] { return run_tool(argc, argv); });
}
