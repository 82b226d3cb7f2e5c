// Trains the spiking CNN on FashionMNIST's training set, and writes the weights of the epoch with the
// highest validation accuracy.
// needs: kernels/snn snn/common sm_75 zlib

#include <csignal>
#include <cstdio>
#include <deque>
#include <filesystem>

#include "harness/case.h"
#include "harness/cpu.h"
#include "harness/exit_code.h"
#include "harness/flags.h"
#include "harness/gpu.cuh"
#include "io/array.h"
#include "io/message.h"
#include "snn/common/dataset.h"
#include "tools/snn_train/trainer.cuh"

namespace fs = std::filesystem;
using ladder::format_text;
using namespace snn::training;

struct Options {
  Hyperparameters hyperparameters;
  std::string weights_directory, data_directory;
  int device_index = 0;
  bool overwrite = false, help = false;
};

// The default of the flag is the current value of `value`.
ladder::Flag make_real_flag(const std::string& name, const std::string& help, float& value,
                            double max_value) {
  return {name, "X", format_text("%s (default %g)", help.c_str(), value),
          [=, &value](const std::string& text) {
            value = ladder::parse_real(text, "--" + name, max_value);
          }};
}

std::vector<ladder::Flag> make_flags(Options& options) {
  using Text = const std::string&;
  constexpr int kMaxEpochCount = 100'000;
  Hyperparameters& hyperparameters = options.hyperparameters;
  return {{"data", "DIR", "the directory of the training set's IDX files, which may be gzipped",
           [&](Text directory) { options.data_directory = directory; }},
          {"overwrite", "", "replace existing weights in WEIGHTS_DIR",
           [&](Text) { options.overwrite = true; }},
          {"seed", "N",
           format_text("seed of the initial weights and the shuffles (default %d)",
                       int(hyperparameters.seed)),
           [&](Text text) {
             hyperparameters.seed = ladder::parse_integer(text, "--seed", 0, UINT64_MAX);
           }},
          {"epochs", "N",
           format_text("passes over the training set (default %d)", hyperparameters.epoch_count),
           [&](Text text) {
             hyperparameters.epoch_count =
                 ladder::parse_integer(text, "--epochs", 1, kMaxEpochCount);
           }},
          make_real_flag("rate", "AdamW's initial learning rate", hyperparameters.learning_rate, 1),
          make_real_flag("weight-decay", "AdamW's weight decay", hyperparameters.weight_decay, 1),
          make_real_flag("smoothing", "label smoothing", hyperparameters.label_smoothing, 1),
          make_real_flag("sharpness", "sharpness of the surrogate gradient",
                         hyperparameters.surrogate_sharpness, 100),
          make_real_flag("flips", "probability of a horizontal flip",
                         hyperparameters.flip_probability, 1),
          make_real_flag("shifts", "probability of a shift by up to one pixel",
                         hyperparameters.shift_probability, 1),
          ladder::make_device_flag(options.device_index),
          {"help", "", "this text", [&](Text) { options.help = true; }}};
}

// The ten weight files, followed by the training curve. Throws io::FileError if one of them exists,
// unless options.overwrite is set.
std::vector<std::string> get_output_paths(const Options& options) {
  std::vector<std::string> paths = snn::get_weight_paths(options.weights_directory);
  paths.push_back(fs::path(options.weights_directory) / "training.csv");
  for (const std::string& path : paths) {
    if (std::error_code ignored; !options.overwrite && fs::exists(path, ignored))
      io::throw_file_error(path, "exists; select another WEIGHTS_DIR, or pass --overwrite");
  }
  return paths;
}

// Writes all temporary files before it renames any, and ignores termination signals from then on, so
// that an interruption cannot leave a mixture of old and new files.
void write_results(const Options& options, const snn::Network& network,
                   const std::string& curve_csv) {
  std::deque<io::OutputFile> files;
  for (const std::string& path : get_output_paths(options)) files.emplace_back(path);
  for (int i = 0; i < 2 * snn::kLayers; ++i) {
    const std::vector<float>& values =
        i % 2 ? network.layers[i / 2].biases : network.layers[i / 2].weights;
    io::write_array(files[i], values.data(), {int64_t(values.size()), 1});
  }
  files.back().write_bytes(curve_csv.data(), curve_csv.size());
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
  for (io::OutputFile& file : files) file.commit_file();
}

void train_network(const Options& options) {
  const std::vector<std::string> paths = get_output_paths(options);
  const snn::Dataset dataset(snn::DatasetSplit::kTraining, options.data_directory,
                             options.weights_directory);
  const std::vector<uint8_t> labels = dataset.read_labels();
  if (labels.size() < Trainer::kMinImageCount) {
    throw ladder::InvalidArgumentError(format_text("training needs at least %d images, got %zu",
                                                   Trainer::kMinImageCount, labels.size()));
  }
  ladder::open_gpu(options.device_index);
  Trainer trainer(options.hyperparameters, dataset.read_images(), labels);
  if (std::error_code error; !fs::create_directories(options.weights_directory, error) && error)
    io::throw_file_error(options.weights_directory, error.message());
  // An unwritable path is reported before training, not after it.
  for (const std::string& path : paths) io::OutputFile{path};

  const int epoch_count = options.hyperparameters.epoch_count;
  std::string curve_csv = "epoch,loss,accuracy,validation_accuracy,seconds\r\n";
  EpochResult best_result{}, result{};
  int best_epoch = 0;
  double seconds = 0;
  for (int epoch = 1; epoch <= epoch_count; ++epoch) {
    seconds += ladder::measure_wall_ms([&] { result = trainer.run_epoch(epoch - 1); }) / 1000;
    if (result.validation_accuracy >= best_result.validation_accuracy) {
      best_result = result;
      best_epoch = epoch;
    }
    std::printf("epoch %d of %d: loss %.4f, accuracy %.4f, validation %.4f, %.1f s\n", epoch,
                epoch_count, result.loss, result.accuracy, result.validation_accuracy, seconds);
    std::fflush(stdout);
    curve_csv += format_text("%d,%.4f,%.4f,%.4f,%.2f\r\n", epoch, result.loss, result.accuracy,
                             result.validation_accuracy, seconds);
  }
  write_results(options, best_result.network, curve_csv);
  std::printf("wrote epoch %d to %s: accuracy %.4f on the %d validation images\n", best_epoch,
              options.weights_directory.c_str(), best_result.validation_accuracy,
              trainer.get_validation_count());
}

int run_program(int argc, char** argv) {
  Options options;
  const std::vector<ladder::Flag> flags = make_flags(options);
  const std::vector<std::string> arguments = ladder::parse_flags(argc, argv, flags);
  if (options.help) {
    std::puts(
        "Trains the spiking CNN on FashionMNIST, and writes the weights of the best epoch.\n");
    std::puts("Usage: snn-train WEIGHTS_DIR [options]\n");
    ladder::print_flags(flags);
    std::puts("\nExample: snn-train my-weights --epochs 50");
    std::puts("Exit codes: 0 done, 1 failed, 2 bad arguments or input, 77 no GPU or data set");
    return ladder::kExitCorrect;
  }
  if (arguments.size() != 1 || arguments[0].empty())
    throw ladder::InvalidArgumentError(
        "expected one argument, the output directory WEIGHTS_DIR; see --help");
  options.weights_directory = arguments[0];
  train_network(options);
  return ladder::kExitCorrect;
}

int main(int argc, char** argv) {
  return ladder::run_guarded("snn-train", [&] { return run_program(argc, argv); });
}
