// Fault reports, and the translation of instruction addresses to source lines.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "include/emulator/vector_types.h"

namespace emulator {

// For each return address, the "file:line" of the call and of each function that it is inlined in,
// innermost first. Lines of the emulator and of system headers are omitted.
std::vector<std::vector<std::string>> find_source_lines(std::span<void* const> return_addresses);
std::string find_source_line(void* return_address);

std::string format_index(uint3 index);
std::string format_hexadecimal(uint64_t value);

// Replaces each {} by the next argument. std::format would triple the emulator's compile time.
struct FormatArgument {
  std::string text;
  FormatArgument(const char* value) : text(value) {}
  FormatArgument(std::string value) : text(std::move(value)) {}
  FormatArgument(std::integral auto value) : text(std::to_string(value)) {}
};
std::string substitute_arguments(std::string pattern,
                                 std::initializer_list<FormatArgument> arguments);

[[gnu::cold, gnu::noinline]] std::string format_text(const char* pattern,
                                                     const auto&... arguments) {
  return substitute_arguments(pattern, {arguments...});
}

// Prints the fault with the calling source line, block and thread, and exits with status 1. For an
// instruction that is no longer on the call stack, pass its return address.
[[noreturn, gnu::cold]] void report_fault(const std::string& message, const std::string& advice,
                                          void* return_address = nullptr);

// Reports a crash in a kernel, and a block that exceeds the timeout, as faults.
void install_signal_handlers();

}  // namespace emulator
