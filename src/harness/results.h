// One row of results, as a summary line and as CSV. docs/results.md defines the columns.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include "harness/case.h"
#include "harness/sampling.h"

namespace ladder {

enum class Status { kOk, kWrong, kFailed, kSkipped };

struct Row {
  std::string family, version, case_name, params, settings, rate_unit, precision, device;
  bool is_headline = false;
  Status status = Status::kOk;
  std::string note = {}, code_path = {};
  std::optional<size_t> workspace_bytes = {};
  std::optional<double> error = {}, tolerance = {};
  std::optional<Timing> kernel = {}, total = {};  // absent unless the version was correct and timed
  double rate = 0;
  Params metrics = {};
};

std::string format_summary(const Row& row);

class CsvFile {
 public:
  // Throws InvalidArgumentError if the file cannot be appended to, or is not a results file with
  // these metric columns. An existing file keeps its columns, so it can be of format 1.
  CsvFile(const std::string& path, const std::vector<std::string>& metric_columns);
  void append_row(const Row& row);

 private:
  void write_line(const std::string& line);

  std::string path_;
  std::vector<std::string> columns_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace ladder
