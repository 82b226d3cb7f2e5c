#include "harness/block.h"

#include "harness/text.h"

namespace ladder {
namespace {

constexpr int kMaxBlockThreads = 1024, kMaxBlockZ = 64;

Sizes parse_block(const std::string& text, size_t dimension_count) {
  Sizes sides;
  int64_t thread_count = 1;
  for (const std::string& side_text : split_text(text, 'x')) {
    if (sides.size() == dimension_count) {
      throw InvalidArgumentError(
          format_text("--block %s: this version's blocks are %zuD", text.c_str(), dimension_count));
    }
    sides.push_back(
        static_cast<int64_t>(parse_integer(side_text, "a side of --block", 1, kMaxBlockThreads)));
    thread_count *= sides.back();
  }
  if (thread_count > kMaxBlockThreads) {
    throw InvalidArgumentError(
        format_text("--block %s: a block has at most %d threads", text.c_str(), kMaxBlockThreads));
  }
  sides.resize(dimension_count, 1);
  if (dimension_count == 3 && sides[2] > kMaxBlockZ) {
    throw InvalidArgumentError(
        format_text("--block %s: z is at most %d", text.c_str(), kMaxBlockZ));
  }
  return sides;
}

}  // namespace

Block get_block(const Params& settings) {
  const auto setting = settings.find("block");
  if (setting == settings.end()) return {};
  const Sizes sides = parse_block(setting->second, 3);
  return {unsigned(sides[0]), unsigned(sides[1]), unsigned(sides[2])};
}

Setting make_block_setting(const std::string& default_value,
                           const std::vector<std::string>& swept_values) {
  const size_t dimension_count = split_text(default_value, 'x').size();
  return {"block", "threads in a block", default_value, swept_values, [=](const std::string& text) {
            return format_sizes(parse_block(text, dimension_count));
          }};
}

Setting square_block_setting(const Sizes& sides) {
  std::vector<std::string> squares;
  for (const int64_t side : sides) squares.push_back(format_sizes(Sizes{side, side}));
  Setting setting = choice("block", "threads in a block", squares);
  setting.canonicalize = [canonicalize_choice = setting.canonicalize](const std::string& text) {
    return canonicalize_choice(text.find('x') == std::string::npos ? text + "x" + text : text);
  };
  return setting;
}

}  // namespace ladder
