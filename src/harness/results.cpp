#include "harness/results.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <vector>

#include "harness/text.h"

namespace ladder {
namespace {

constexpr char kFormat1Columns[] =
    "family,version,case,params,status,note,kernel_ms,kernel_p25_ms,kernel_p75_ms,total_ms,samples,"
    "rate,rate_unit,error,tolerance,total_p25_ms,total_p75_ms,settings,precision,headline";
constexpr char kFormat2Columns[] = "device,workspace_bytes,code_path";

std::string get_status_name(Status status) {
  constexpr const char* kNames[] = {"ok", "wrong", "failed", "skipped"};
  return kNames[static_cast<int>(status)];
}

// Quotes as RFC 4180 specifies. A spreadsheet would evaluate text that starts like a formula, so
// such text gets a leading apostrophe.
std::string escape_csv_field(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char character : text) quoted.append(character == '"' ? 2 : 1, character);
  return quoted + "\"";
}

// The row's fields by column name. An absent field is empty.
Params format_fields(const Row& row) {
  Params fields = {{"family", row.family},
                   {"version", row.version},
                   {"case", row.case_name},
                   {"params", row.params},
                   {"status", get_status_name(row.status)},
                   {"note", row.note},
                   {"rate_unit", row.rate_unit},
                   {"settings", row.settings},
                   {"precision", row.precision},
                   {"headline", row.is_headline ? "yes" : ""},
                   {"device", row.device},
                   {"code_path", row.code_path}};
  fields.insert(row.metrics.begin(), row.metrics.end());
  const auto set_number = [&](const std::string& column, double value) {
    fields[column] = format_text("%.6g", value);
  };
  const auto set_timing = [&](const std::string& prefix, const Timing& timing) {
    set_number(prefix + "_ms", timing.median);
    set_number(prefix + "_p25_ms", timing.p25);
    set_number(prefix + "_p75_ms", timing.p75);
  };
  if (row.kernel && row.total) {
    set_timing("kernel", *row.kernel);
    set_timing("total", *row.total);
    set_number("samples", row.kernel->sample_count);
    set_number("rate", row.rate);
  }
  if (row.error) set_number("error", *row.error);
  if (row.tolerance) set_number("tolerance", *row.tolerance);
  if (row.workspace_bytes) fields["workspace_bytes"] = std::to_string(*row.workspace_bytes);
  return fields;
}

}  // namespace

std::string format_summary(const Row& row) {
  std::vector<std::string> parts = {get_status_name(row.status)};
  if (row.kernel && row.total) {
    parts.push_back(format_text("%.4g ms (%.4g to %.4g, n=%d)", row.kernel->median, row.kernel->p25,
                                row.kernel->p75, row.kernel->sample_count));
    if (row.kernel->is_noisy()) parts.emplace_back("too noisy to rank");
    parts.push_back(format_text("%.4g %s", row.rate, row.rate_unit.c_str()));
    if (row.total->median != row.kernel->median) {
      parts.push_back(format_text("%.4g ms with copies%s", row.total->median,
                                  row.total->is_noisy() ? " (noisy)" : ""));
    }
  }
  if (row.error && row.tolerance) {
    parts.push_back(format_text("error %.2g of %.2g allowed", *row.error, *row.tolerance));
  }
  if (row.workspace_bytes > 0)
    parts.push_back(
        format_text("workspace %.4g MiB", double(row.workspace_bytes.value_or(0)) / (1 << 20)));
  return join_text({row.family + "/" + row.version, row.case_name, row.params}, " ") + ": " +
         join_text({join_text(parts, ", "), row.code_path, row.note}, "; ");
}

CsvFile::CsvFile(const std::string& path, const std::vector<std::string>& metric_columns)
    : path_(path), file_(std::fopen(path.c_str(), "a+"), std::fclose) {
  if (!file_) throw InvalidArgumentError(path + ": " + std::strerror(errno));
  const std::string metric_header = join_text(metric_columns, ",");
  const std::string header = join_text({kFormat1Columns, kFormat2Columns, metric_header}, ",");
  columns_ = split_text(header, ',');
  struct stat status;
  if (fstat(fileno(file_.get()), &status) != 0 || status.st_size == 0) {
    write_line(header);
    return;
  }
  char first_line[1024] = "";
  std::fseek(file_.get(), 0, SEEK_SET);
  // The search skips a byte order mark.
  const char* start = std::fgets(first_line, sizeof first_line, file_.get())
                          ? std::strstr(first_line, kFormat1Columns)
                          : nullptr;
  if (!start)
    throw InvalidArgumentError(path +
                               ": line 1 is not the header of a results file; name a new file");
  const std::string file_header(start, std::strcspn(start, "\r\n"));
  if (file_header != header && file_header != join_text({kFormat1Columns, metric_header}, ",")) {
    throw InvalidArgumentError(
        path + ": this family's rows have other columns than line 1; name a new file");
  }
  columns_ = split_text(file_header, ',');
  std::fseek(file_.get(), -1, SEEK_END);
  if (std::fgetc(file_.get()) != '\n') write_line("");
}

void CsvFile::append_row(const Row& row) {
  Params fields = format_fields(row);
  std::string line;
  for (const std::string& column : columns_) line += escape_csv_field(fields[column]) + ",";
  line.pop_back();
  write_line(line);
}

// Appends the entire line, or removes the part that was written before the error.
void CsvFile::write_line(const std::string& line) {
  const std::string text = line + "\r\n";
  const int descriptor = fileno(file_.get());
  for (size_t written_bytes = 0; written_bytes < text.size();) {
    const ssize_t count = ::write(descriptor, &text[written_bytes], text.size() - written_bytes);
    if (count < 0) {
      const std::string message = path_ + ": " + std::strerror(errno);
      const off_t line_start = lseek(descriptor, 0, SEEK_CUR) - off_t(written_bytes);
      const bool is_clean = written_bytes == 0 || ftruncate(descriptor, line_start) == 0;
      throw std::runtime_error(message + (is_clean ? "" : "; its last row is incomplete"));
    }
    written_bytes += count;
  }
}

}  // namespace ladder
