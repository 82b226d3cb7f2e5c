// Filters one .npy file into another. Each rank reads, verifies and writes only its band.
#pragma once

#include <memory>

#include "entropy/common/mpi_band.h"
#include "entropy/common/mpi_collective.h"
#include "entropy/common/mpi_output.h"
#include "entropy/common/reference.h"
#include "harness/exit_code.h"
#include "harness/text.h"
#include "io/message.h"
#include "io/raster/array_raster.h"
#include "io/raster/samples.h"

namespace entropy {

// Reads the file's next `row_count` rows. `first_row` is the index of the first, for messages.
inline void read_rows(io::Raster& file, const std::string& path, int first_row, int row_count,
                      uint8_t* destination) {
  for (int y = first_row; y < first_row + row_count; ++y) {
    file.advance_row();
    io::visit_samples(file.type, [&, line = file.get_scanline(0)](auto samples) {
      const auto levels = io::ValueRange::make_integer_range(kLevels - 1);
      for (int x = 0; x < file.cols; ++x) {
        const auto value = double(samples.get_sample(line, x));
        if (!levels.contains_value(value))
          io::throw_file_error(path, ladder::format_text("index [%d, %d]: %g", y, x, value) +
                                         levels.format_range_error());
        *destination++ = uint8_t(value);
      }
    });
  }
}

// The halos as they are in the file, which are used only to verify the halo exchange.
struct ExpectedHalos {
  std::vector<uint8_t> above, below;

  bool matches_band(const Band& band) const {
    return std::equal(above.begin(), above.end(), band.input.begin()) &&
           std::equal(below.rbegin(), below.rend(), band.input.rbegin());
  }
};

inline ExpectedHalos read_band(io::Raster& file, const std::string& path, Band& band) {
  ExpectedHalos halos{std::vector<uint8_t>(size_t(band.get_top_halo_height()) * band.cols),
                      std::vector<uint8_t>(size_t(band.get_bottom_halo_height()) * band.cols)};
  const int top = band.get_first_row() - band.get_top_halo_height();
  file.skip_rows(top);
  read_rows(file, path, top, band.get_top_halo_height(), halos.above.data());
  read_rows(file, path, band.get_first_row(), band.get_row_count(), band.get_local_input());
  read_rows(file, path, band.get_first_row() + band.get_row_count(), band.get_bottom_halo_height(),
            halos.below.data());
  return halos;
}

// Returns the note of the verification. Throws if the band is incorrect.
inline std::string verify_band(const Band& band, const ExpectedHalos& halos) {
  ladder::VerificationResult result = verify_entropy(band.input.data(), band.output.data(),
                                                     band.get_height_with_halos(), band.cols, 1);
  if (!halos.matches_band(band))
    result.error_message = "a halo differs from the neighbouring rank's rows";
  if (result.error_message.empty())
    return result.note.empty() ? "" : "; in each band, " + result.note;
  throw std::runtime_error(
      ladder::format_text("incorrect result in the band of rank %d: ", get_rank()) +
      result.error_message);
}

// Throws CollectiveError.
inline void filter_file(const std::string& input_path, const std::string& output_path) {
  std::unique_ptr<io::OutputFile> file;  // on rank 0
  std::unique_ptr<io::Raster> raster;
  std::unique_ptr<Band> band;
  ExpectedHalos halos;
  run_collectively([&] {
    if (io::is_same_file(input_path, output_path))
      throw ladder::InvalidArgumentError("--output would overwrite " + input_path);
    if (get_rank() == 0) file = std::make_unique<io::OutputFile>(output_path);
    if (file && file->is_stream()) io::throw_file_error(output_path, "must be a regular file");
    raster = io::open_array_raster(input_path);
    band = std::make_unique<Band>(raster->rows, raster->cols);
    ladder::require_host_memory(double(band->get_height_with_halos()) * band->cols *
                                (1 + sizeof(float)));
    band->allocate_arrays();
    halos = read_band(*raster, input_path, *band);
  });
  MPI_Barrier(MPI_COMM_WORLD);
  const double elapsed_ms = ladder::measure_wall_ms([&] {
    band->exchange_and_compute();
    MPI_Barrier(MPI_COMM_WORLD);
  });

  std::string note;
  run_collectively([&] {
    if (band->get_row_count() > 0) note = verify_band(*band, halos);
  });
  write_bands(file.get(), output_path, raster->rows, *band);
  run_collectively([&] {
    if (!file) return;
    file->commit_file();
    std::printf("entropy/mpi %dx%d: ok, %.4g ms on %d rank(s)%s\n", int(raster->rows), band->cols,
                elapsed_ms, get_rank_count(), note.c_str());
  });
}

}  // namespace entropy
