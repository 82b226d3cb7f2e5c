#include <gtest/gtest.h>
#include <sys/stat.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <tuple>

#include "io/array.h"
#include "scratch.h"

namespace {

using namespace std::string_literals;
using Bytes = std::vector<uint8_t>;
using Floats = std::vector<float>;
using Cases = std::vector<std::pair<std::string, std::string>>;

Bytes read_bytes(const std::string& path) {
  const io::ArrayReader reader(path);
  Bytes values(io::get_element_count(reader.get_shape()));
  reader.read_values(values.data(), 15);
  return values;
}

Floats read_floats_with_policy(const std::string& path, io::LabelPolicy label_policy) {
  const io::ArrayReader reader(path, label_policy);
  Floats values(io::get_element_count(reader.get_shape()));
  reader.read_values(values.data());
  return values;
}

Floats read_floats(const std::string& path) {
  return read_floats_with_policy(path, io::LabelPolicy::kRejectBesideDecimals);
}

io::Shape read_shape(const std::string& path) { return io::ArrayReader(path).get_shape(); }

// Whether `read_file(path)` throws a FileError whose message starts with the path and
// `expected_prefix`.
template <class ReadFile>
testing::AssertionResult is_rejected(ReadFile read_file, const std::string& path,
                                     const std::string& expected_prefix) {
  try {
    read_file(path);
  } catch (const io::FileError& error) {
    if (std::string(error.what()).starts_with(path + ": " + expected_prefix)) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "expected " << expected_prefix << "\ngot " << error.what();
  }
  return testing::AssertionFailure() << "accepted; expected " << expected_prefix;
}

class ArrayFile : public testing::Test {
 protected:
  std::string write_input(const std::string& content) const {
    return scratch.write_file("input", content);
  }
  int generate_integer(int min_value, int max_value) {
    return std::uniform_int_distribution<int>(min_value, max_value)(generator);
  }

  Bytes generate_bytes(const io::Shape& shape, int max_value) {
    Bytes values(io::get_element_count(shape));
    for (uint8_t& value : values) value = generate_integer(0, max_value);
    return values;
  }

  Scratch scratch;
  std::mt19937 generator{1};
};

using TextInput = ArrayFile;
using NpyInput = ArrayFile;
using ArrayOutput = ArrayFile;

TEST_F(ArrayFile, ReportsTheTypeOfAnUnsupportedFile) {
  EXPECT_TRUE(is_rejected(read_shape, scratch.get_path("missing"), "cannot read: No such file"));
  EXPECT_TRUE(is_rejected(read_shape, scratch.get_path(""), "is a directory"));
  ASSERT_EQ(mkfifo(scratch.get_path("pipe").c_str(), 0600), 0);
  EXPECT_TRUE(is_rejected(read_shape, scratch.get_path("pipe"), "is a pipe"));
  EXPECT_TRUE(
      is_rejected(read_shape, scratch.write_file("a.NPY", "1 2\n"), "has the extension .npy but"));
  EXPECT_TRUE(is_rejected(read_shape, write_input(""), "is empty"));
  EXPECT_TRUE(is_rejected(read_shape, write_input("PK\3\4"), "is a zip archive (.npz"));
  EXPECT_TRUE(is_rejected(read_shape, write_input("\xFF\xFE\x31\0"s), "is UTF-16"));
  EXPECT_TRUE(is_rejected(read_shape, write_input("\x89PNG\r\n\0"s), "is a binary file"));
}

TEST_F(TextInput, ReadsEverySyntaxVariant) {
  const auto select_random = [&](const std::vector<std::string>& choices) {
    return choices[generator() % choices.size()];
  };
  for (int trial = 0; trial < 300; ++trial) {
    const io::Shape shape = {generate_integer(1, 6),
                             trial % 50 == 0 ? 30000 : generate_integer(1, 6)};
    const Bytes values = generate_bytes(shape, 15);
    const std::string separator = select_random({" ", "   ", "\t", ",", ", ", ";", " ; ", ",\t"});
    const std::string newline = select_random({"\n", "\r\n", "\r"});
    const std::string quote = select_random({"", "\""}), sign = select_random({"", "+"});
    const std::string decimals = select_random({"", ".0", ".000e+00"});
    std::string text =
        select_random({"", "\xEF\xBB\xBF"}) + select_random({"", "My grid", "# 1 2"}) + newline;
    for (size_t i = 0; i < values.size(); ++i) {
      text.append(quote).append(sign).append(std::to_string(values[i]));
      text.append(decimals).append(quote);
      const bool ends_row = (i + 1) % shape[1] == 0;
      text += ends_row ? select_random({"", " ", "\t", " # note", newline}) + newline : separator;
    }
    text.resize(text.size() - generate_integer(0, 1));
    SCOPED_TRACE(text.substr(0, 200));
    const std::string path = write_input(text);
    ASSERT_EQ(read_shape(path), shape);
    ASSERT_EQ(read_bytes(path), values);
    ASSERT_EQ(read_floats(path), Floats(values.begin(), values.end()));
  }
}

TEST_F(TextInput, ReportsSkippedLinesInTheNote) {
  for (const auto& [text, expected_note] : Cases{
           {"# comment\n\n5,6\n7,8\n", ""},
           {"x1,x2\n5,6\n7,8\n", "skipped 1 line above the numbers: 'x1,x2'"},
           {"Input for lab 2\n1st 2nd\n5 6\n7 8\n",
            "skipped 2 lines above the numbers: 'Input for lab 2'"},
           {"5;6\n7;8\n;\n;\n", "skipped empty cells from line 3 on"},
       }) {
    EXPECT_EQ(io::ArrayReader(write_input(text)).get_note(), expected_note);
    EXPECT_EQ(read_bytes(write_input(text)), (Bytes{5, 6, 7, 8})) << text;
  }
}

// Each grid has a label, and ends with a value, so that a suffix can make that a decimal.
struct LabeledGrid {
  std::string text, expected_message, expected_note;
};

std::vector<LabeledGrid> make_labeled_grids() {
  const auto make_header_case = [](const std::string& text, const std::string& header) {
    return LabeledGrid{text, "this line may be " + header,
                       "read line 1 as values, not as " + header};
  };
  const auto make_index_case = [](const std::string& text) {
    return LabeledGrid{text, "this column may be row numbers",
                       "read column 1 as values, not as row numbers"};
  };
  return {make_header_case("0\n5\n6", "column numbers"),
          make_header_case("0 1 2\n3 4 5\n9 8 7", "column numbers"),
          make_header_case("\"0\" \"1\"\n7 8", "column numbers"),
          make_header_case("1 2 3\n9 8 7", "column numbers"),
          make_header_case("3\n4\n5\n6", "the count of the values below"),
          make_header_case("2\n2\n9\n8\n7\n6", "the row count, above the column count"),
          make_header_case("3 2\n1 2\n3 4\n5 6", "the shape of the array below"),
          make_header_case("2 3\n1 2\n3 4\n5 6", "the shape of the array below"),
          make_header_case("2 1 3\n1 2 3\n4 5 6", "the shape of the array below"),
          make_index_case("0 7\n1 8"),
          make_index_case("1 7 7\n2 8 8\n3 9 9")};
}

std::string replace_spaces(std::string text, char separator) {
  std::ranges::replace(text, ' ', separator);
  return text;
}

TEST_F(TextInput, RejectsLabelsBesideDecimalsAndNotesThemAmongIntegers) {
  for (const LabeledGrid& grid : make_labeled_grids()) {
    for (const char separator : {' ', '\t', ',', ';'}) {
      const std::string text = replace_spaces(grid.text, separator);
      SCOPED_TRACE(text);
      EXPECT_EQ(io::ArrayReader(write_input(text)).get_note(), grid.expected_note);
      for (const char* suffix : {".5", ".0", "e-3"}) {
        EXPECT_TRUE(is_rejected(read_shape, write_input("# comment\n" + text + suffix),
                                "line 2, column 1: " + grid.expected_message));
      }
    }
  }
}

TEST_F(TextInput, ADecimalPointMarksALabelAsAValue) {
  for (const LabeledGrid& grid : make_labeled_grids()) {
    std::string text = grid.text + ".5";
    text.insert(text.find_first_of("0123456789") + 1, ".0");
    EXPECT_EQ(io::ArrayReader(write_input(text)).get_note(), "") << text;
    const Floats actual = read_floats(write_input(text));
    EXPECT_EQ(actual, read_floats_with_policy(write_input(grid.text + ".5"),
                                              io::LabelPolicy::kReadAsValues));
  }
}

TEST_F(TextInput, ReportsAHeaderThatMakesTheGridRagged) {
  for (const auto& [text, header] : Cases{
           {"4\n1.5 2.5 3.5 4.5\n", "the count of the values below"},
           {"5\n1,2\n3,4\n5\n", "the count of the values below"},
           {"4\n9\n8 7 6\n", "the count of the values below"},
           {"2\n1 2 3\n4 5 6\n", "the count of the rows below"},
           {"2\n3\n1 2 3\n4 5 6\n", "the row count, above the column count"},
           {"2 3\n1 2 3\n4 5 6\n", "the shape of the array below"},
           {"2 2\n1\n2\n3\n4\n", "the shape of the array below"},
           {"2 2\n1,2\n3,4\n", "the shape of the array below"},
           {"3 3\n1 2\n3 4\n5 6\n7 8\n9\n", "the shape of the array below"},
           {" 0 1\n0 5.5 6.5\n1 7.5 8.5\n", "column numbers"},
       }) {
    EXPECT_TRUE(is_rejected(read_floats, write_input(text),
                            "line 1, column 1: this line appears to be " + header));
  }
}

TEST_F(TextInput, FindsNoLabelsInOrdinaryGrids) {
  for (const char* text :
       {"0", "0 1 2 3", "3 1.5 2.5 3.5", "1\n2\n3\n4", "1\n2.5\n3.5", "4\n1.5\n2.5\n3.5",
        "1 2\n3 4", "1 2 3\n4 5 6\n7 8 9", "1 0.5\n2 0.25", "0 0.5\n1 1.5\n3 2.5",
        "5 0.5\n6 1.5\n7 2.5", "0 1 3\n0.5 1.5 2.5", "-2 -1\n0.5 1.5"}) {
    EXPECT_EQ(io::ArrayReader(write_input(text)).get_note(), "") << text;
  }
  EXPECT_EQ(read_floats(write_input("x,y\n0,1\n0.5,2\n")), (Floats{0, 1, 0.5, 2}));
}

TEST_F(TextInput, KeepsAnIndexColumnWhoseNameIsInAComment) {
  EXPECT_EQ(read_floats(write_input("#id,a\n0,0.5\n1,1.5\n")), (Floats{0, 0.5, 1, 1.5}));
  EXPECT_TRUE(is_rejected(read_floats, write_input("step,loss\n0,0.5\n1,1.5\n"),
                          "line 2, column 1: this column may be row numbers"));
}

TEST_F(TextInput, ReportsTheLineAndColumnOfAnError) {
  for (const auto& [text, expected_message] : Cases{
           {"1 2 3\n4 5\n", "line 2, column 3: this row has 2 values, but line 1 has 3"},
           {"1 2\r\n\r\n3 4 5\r\n", "line 3, column 3: this row has 3 values"},
           {"1,,3\n", "line 1, column 2: empty cell"},
           {"1\t2\t3\n4\t\t6\n", "line 2, column 2: empty cell"},
           {"1,2,\n3,4,5\n", "line 1, column 3: empty cell"},
           {"1,2\n,\n3,4\n", "line 2, column 1: a row of empty cells"},
           {"1 16\n", "line 1, column 2: '16' is not an integer from 0 to 15"},
           {"1 -1\n", "line 1, column 2: '-1' is not an integer"},
           {"1 2.5\n", "line 1, column 2: '2.5' is not an integer"},
           {"1 nan\n", "line 1, column 2: 'nan' is not an integer"},
           {"1 1e-999\n", "line 1, column 2: '1e-999' is not an integer"},
           {"1 +-0\n", "line 1, column 2: '+-0' is not a number"},
           {"1\n\x1b" + std::string(99, 'z'),
            "line 2, column 1: '\\x1b" + std::string(31, 'z') + "...' is not a number"},
           {"title\n# comment\n", "contains no numbers"},
       }) {
    EXPECT_TRUE(is_rejected(read_bytes, write_input(text), expected_message));
  }
}

TEST_F(TextInput, RejectsAmbiguousText) {
  for (const auto& [text, expected_message] : Cases{
           {"1 2 x 4\n5 6 7 8\n", "line 1, column 3: 'x' is not a number"},
           {"x 2\n3 4\n", "line 1, column 1: 'x' is not a number"},
           {"1O\n2\n", "line 1, column 1: '1O' is not a number"},
           {"NA,NA\n1,2\n", "line 1, column 1: 'NA' is not a number"},
           {"1,2\n#N/A,4\n", "line 2, column 1: '#N/A' is not a number"},
           {"north,1\nsouth,2\n", "line 1, column 1: 'north' is not a number"},
           {"1,5;2,5\n", "line 1, column 1: '1,5' is not a number (mixed separators"},
           {"1,5 2,5\n", "line 1, column 2: '5 2' is not a number (mixed separators"},
           {"1,5\t2,5\n", "line 1, column 2: '5\\x092' is not a number (mixed separators"},
           {"\"1,5\",\"2,5\"\n", "line 1, column 1: '1,5' is not a number (mixed separators"},
           {"1 2\n3,4\n", "line 2, column 1: '3,4' is not a number (mixed separators"},
           {",0,1\n0,5,6\n", "line 1, column 1: empty cell, as above a column of row numbers"},
           {",a,b\n0,5,6\n", "line 1, column 1: this column appears to contain row labels"},
           {"id,a\n1,5\n2,6\n", "line 1, column 1: this column appears to contain row labels"},
           {"V1 V2\n1 5 6\n2 7 8\n", "line 1, column 1: this column appears to contain row labels"},
       }) {
    EXPECT_TRUE(is_rejected(read_floats, write_input(text), expected_message));
  }
}

TEST_F(TextInput, ReadsTheLimitsOfFloat32) {
  using Limits = std::numeric_limits<float>;
  EXPECT_EQ(read_floats(write_input("-inf 3.4028235e38 1e-45 1e-60 1e-999 7.038531e-26")),
            (Floats{-INFINITY, Limits::max(), Limits::denorm_min(), 0, 0, 7.038531e-26F}));
  EXPECT_TRUE(std::isnan(read_floats(write_input("NaN"))[0]));
  for (const std::string overflowing_number : {"3.5e38", "-1e999"}) {
    EXPECT_TRUE(is_rejected(read_floats, write_input(overflowing_number),
                            "line 1, column 1: '" + overflowing_number + "' is too large"));
  }
}

std::string encode_npy(const std::string& dtype, const std::string& shape, const std::string& data,
                       bool is_fortran_order = false, char version = 1) {
  const std::string dictionary = "{'descr': " + dtype +
                                 ", 'fortran_order': " + (is_fortran_order ? "True" : "False") +
                                 ", 'shape': (" + shape + "), }\n";
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(dictionary.size());
  return "\x93NUMPY"s + version + '\0' + length + dictionary + data;
}

template <class T>
std::string encode_value(double value) {
  const T stored = static_cast<T>(value);
  return {reinterpret_cast<const char*>(&stored), sizeof stored};
}

Bytes convert_to_fortran_order(const Bytes& values, const io::Shape& shape) {
  Bytes reordered(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    size_t remainder = i, fortran_index = 0;
    for (size_t axis = shape.size(); axis-- > 0; remainder /= shape[axis]) {
      fortran_index = fortran_index * shape[axis] + remainder % shape[axis];
    }
    reordered[fortran_index] = values[i];
  }
  return reordered;
}

TEST_F(NpyInput, ReadsEveryDtypeInEveryOrder) {
  const std::vector<std::pair<std::string, std::string (*)(double)>> dtypes = {
      {"u1", encode_value<uint8_t>},  {"i1", encode_value<int8_t>},
      {"u2", encode_value<uint16_t>}, {"i2", encode_value<int16_t>},
      {"u4", encode_value<uint32_t>}, {"i4", encode_value<int32_t>},
      {"u8", encode_value<uint64_t>}, {"i8", encode_value<int64_t>},
      {"b1", encode_value<bool>},     {"f4", encode_value<float>},
      {"f8", encode_value<double>}};
  const std::vector<io::Shape> multi_tile_shapes = {{4001, 130}, {2, 40000}, {70, 60, 3}};
  for (size_t trial = 0; trial < 300; ++trial) {
    const auto& [code, encode] = dtypes[trial % dtypes.size()];
    const bool is_large = trial < multi_tile_shapes.size();
    const bool is_big_endian = generate_integer(0, 1) == 1,
               is_fortran_order = is_large || generate_integer(0, 1) == 1;
    io::Shape shape(generate_integer(1, 4));
    for (int64_t& extent : shape) extent = generate_integer(1, 6);
    if (is_large) shape = multi_tile_shapes[trial];

    const Bytes values = generate_bytes(shape, code == "b1" ? 1 : 15);
    std::string data, extents;
    for (const uint8_t value :
         is_fortran_order ? convert_to_fortran_order(values, shape) : values) {
      std::string bytes = encode(value);
      if (is_big_endian) std::ranges::reverse(bytes);
      data += bytes;
    }
    for (const int64_t extent : shape) extents += std::to_string(extent) + ",";
    const std::string dtype = (is_big_endian ? "'>" : "'<") + code + "'";
    const std::string path = write_input(encode_npy(dtype, extents, data, is_fortran_order,
                                                    static_cast<char>(generate_integer(1, 3))));
    SCOPED_TRACE(testing::Message()
                 << dtype << " (" << extents << ") fortran=" << is_fortran_order);
    ASSERT_EQ(read_shape(path), shape);
    ASSERT_EQ(read_bytes(path), values);
    ASSERT_EQ(read_floats(path), Floats(values.begin(), values.end()));
  }
}

TEST_F(NpyInput, ReadsFloat16) {
  const std::string data = "\x3c\x00\xc1\x00\x00\x01\x7b\xff\xfc\x00\x7e\x00"s;
  Floats values = read_floats(write_input(encode_npy("'>f2'", "6,", data)));
  EXPECT_TRUE(std::isnan(values.back()));
  values.pop_back();
  EXPECT_EQ(values, (Floats{1, -2.5, 0x1p-24, 65504, -INFINITY}));
}

TEST_F(NpyInput, ReadsAScalarAndReportsTrailingBytes) {
  const io::ArrayReader reader(write_input(encode_npy("'|u1'", "", "abc")));
  EXPECT_EQ(reader.get_shape(), io::Shape{1});
  EXPECT_EQ(reader.get_note(), "skipped 2 bytes after the array");
}

TEST_F(NpyInput, ReportsTheIndexOfAnOutOfRangeValue) {
  std::string data(600, '\0');
  data[301] = 16;
  EXPECT_TRUE(is_rejected(read_bytes, write_input(encode_npy("'|u1'", "2, 300", data)),
                          "index [1, 1]: 16 is not"));
  EXPECT_TRUE(is_rejected(read_bytes, write_input(encode_npy("'|u1'", "2, 300", data, true)),
                          "index [1, 150]: 16"));
  EXPECT_TRUE(is_rejected(read_bytes, write_input(encode_npy("'|i1'", "1,", "\xff")),
                          "index [0]: -1 is not"));
  EXPECT_TRUE(is_rejected(read_floats,
                          write_input(encode_npy("'<f8'", "1,", encode_value<double>(1e300))),
                          "index [0]: 1e+300 is too large for float32"));
}

TEST_F(NpyInput, ConstructorRejectsAnInvalidHeader) {
  for (const auto& [content, expected_message] : Cases{
           {encode_npy("'<c8'", "1,", "12345678"), "has dtype '<c8'"},
           {encode_npy("[('a', '<i4')]", "1,", "1234"), "has a structured dtype"},
           {encode_npy("'|u1'", "3, 0", "123"), "is empty: its shape (3, 0)"},
           {encode_npy("'|u1'", "-1,", "1"), "the .npy header is malformed at '-1"},
           {encode_npy("'|u1'", "1 1", "1"), "the .npy header is malformed"},
           {encode_npy("'|u1'", "2, 4611686018427387904, 2", "1234"), "is truncated: its shape"},
           {encode_npy("'|u1'", "1,", "1", false, 4), "is .npy version 4"},
       }) {
    EXPECT_TRUE(is_rejected(read_shape, write_input(content), expected_message));
  }
}

TEST_F(NpyInput, ConstructorRejectsEveryTruncation) {
  const std::string content = encode_npy("'<i2'", "2, 2", "12345678");
  for (size_t length = 6; length < content.size(); ++length) {
    EXPECT_TRUE(is_rejected(read_shape, write_input(content.substr(0, length)), "is truncated"));
  }
}

void write_floats(const std::string& path, const Floats& values, const io::Shape& shape) {
  io::OutputFile output_file(path);
  io::write_array(output_file, values.data(), shape);
  output_file.commit_file();
}

TEST_F(ArrayOutput, RoundTripsBitForBit) {
  for (const char* name : {"a.npy", "a.csv", "a.tsv", "a.txt"}) {
    for (int trial = 0; trial < 5; ++trial) {
      const io::Shape shape = {generate_integer(1, 200), generate_integer(1, 200)};
      Floats values(io::get_element_count(shape));
      for (float& value : values) {
        value = std::bit_cast<float>(uint32_t(generator()));
        if (std::isnan(value)) value = -0.0F;
      }
      write_floats(scratch.get_path(name), values, shape);
      ASSERT_EQ(read_shape(scratch.get_path(name)), shape);
      const Floats actual = read_floats(scratch.get_path(name));
      ASSERT_EQ(std::memcmp(actual.data(), values.data(), values.size() * sizeof(float)), 0)
          << name;
    }
  }
}

// Small grids of small integers, with a few other values, often resemble every kind of label.
TEST_F(ArrayOutput, TextThatResemblesLabelsRoundTrips) {
  const Floats other_values = {0.5F, -0.0F, -3, 1e5F, 1e-9F, INFINITY};
  const std::vector<std::string> names = {"a.txt", "a.csv", "a.tsv"};
  int marked_count = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    const int row_count = generate_integer(1, 6), column_count = generate_integer(1, 4);
    const io::Shape shape = {row_count, column_count};
    const Bytes integers = generate_bytes(shape, 4);
    Floats values(integers.begin(), integers.end());
    const int first_label = generate_integer(0, 1), label_kind = generate_integer(0, 3);
    for (int i = 0; label_kind == 0 && i < column_count; ++i) values[i] = float(first_label + i);
    for (int i = 0; label_kind == 1 && i < row_count; ++i)
      values[i * column_count] = float(first_label + i);
    if (generate_integer(0, 3) > 0)
      values[generate_integer(0, row_count * column_count - 1)] =
          other_values[generate_integer(0, 5)];

    const std::string& name = names[generate_integer(0, 2)];
    const std::string path = scratch.get_path(name);
    io::OutputFile output(path);
    for (int row = 0, band_height = generate_integer(1, 6); row < row_count; row += band_height) {
      io::write_text_rows(output, &values[row * column_count], shape, row,
                          std::min(band_height, row_count - row));
    }
    output.commit_file();
    SCOPED_TRACE(scratch.read_file(name));
    marked_count += scratch.read_file(name).contains(".0");
    const io::ArrayReader reader(path);
    ASSERT_EQ(reader.get_shape(), shape);
    ASSERT_EQ(reader.get_note(), "");
    ASSERT_NO_THROW(reader.reject_ambiguous_commas());
    ASSERT_EQ(read_floats(path), values);

    for (const io::Values printed : {io::Values(values.data()), io::Values(integers.data())}) {
      std::FILE* stream = std::fopen(path.c_str(), "w");
      ASSERT_NE(stream, nullptr);
      io::print_array(stream, printed, shape);
      std::fclose(stream);
      ASSERT_EQ(read_shape(path), shape);
    }
    ASSERT_EQ(read_bytes(path), integers);
  }
  EXPECT_GT(marked_count, 1000);
}

TEST_F(ArrayOutput, AddsADecimalPointOnlyWhereItIsNeeded) {
  for (const auto& [values, shape, expected] :
       std::vector<std::tuple<Floats, io::Shape, std::string>>{
           {{2, 0.5, 7}, {3, 1}, "2.0\n0.5\n7\n"},
           {{0, 1, 5, 6}, {2, 2}, "0.0 1\n5 6\n"},
           {{3, 0.5, 7}, {3, 1}, "3\n0.5\n7\n"},
           {{0, 0, 0, 0.5}, {2, 2}, "0 0\n0 0.5\n"},
           {{0, 1, 2}, {3}, "0 1 2\n"},
       }) {
    write_floats(scratch.get_path("a.txt"), values, shape);
    EXPECT_EQ(scratch.read_file("a.txt"), expected);
  }
}

TEST_F(ArrayOutput, TheExtensionSelectsTheFormat) {
  std::string header =
      "\x93NUMPY\1\0\x76\0{'descr': '<f4', 'fortran_order': False, 'shape': (2,), }"s;
  header.resize(127, ' ');
  for (const auto& [name, content] : Cases{
           {"a.CSV", "0.1,2\n"},
           {"a.tsv", "0.1\t2\n"},
           {"a", "0.1 2\n"},
           {"a.Npy", header + '\n' + encode_value<float>(0.1) + encode_value<float>(2)},
       }) {
    write_floats(scratch.get_path(name), {0.1F, 2}, {2});
    EXPECT_EQ(scratch.read_file(name), content);
  }
  EXPECT_TRUE(is_rejected([](const std::string& path) { io::check_array_name(path); }, "a.PNG",
                          "cannot write .png files"));
  EXPECT_TRUE(is_rejected([](const std::string& path) { io::check_array_name(path); }, "a.npy.gz",
                          "cannot write .gz files"));
  EXPECT_NO_THROW(io::check_array_name("plots.png/result"));
}

TEST_F(ArrayOutput, PrintsOneRowPerLine) {
  std::FILE* stream = std::fopen(scratch.get_path("printed").c_str(), "w");
  ASSERT_NE(stream, nullptr);
  io::print_array(stream, Floats{0.0F, -0.0F, 1.234567F, -20}.data(), {2, 1, 2});
  io::print_array(stream, Bytes{0, 15, 255}.data(), {3});
  std::fclose(stream);
  EXPECT_EQ(scratch.read_file("printed"), "0.00000 -0.00000\n1.23457 -20.00000\n0 15 255\n");
}

}  // namespace
