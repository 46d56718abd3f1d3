// What a fuzz target is, and the means by which it judges Lamina. See docs/testing.md.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/error.hpp"

namespace lamina::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
  /// Takes any bytes. Whatever it throws is a finding, except for std::bad_alloc.
  void (*run)(std::string_view input);
  /// Inputs to start from.
  Inputs (*seeds)();
};

// Named as in Fuzz.cmake.
extern const Target type_text, type_binary, buffer_format, csv, json, npy, lam, expression, calls;

/// Prepares the process for any target.
void set_up();
/// Runs one input, with a cap on each allocation. Returns what was wrong, if anything.
std::optional<std::string> find_fault(const Target& target, std::string_view input);

/// The texts of these keys in a file of tests/conformance, joined by NUL, for each case with any.
Inputs corpus_texts(const std::string& file, const std::vector<std::string>& keys);

/// Makes a finding unless the promise holds.
void expect(bool holds, std::string_view promise, std::string_view detail = {});

/// A refusal must be meant, readable, and have its place, if any, within `input_size` bytes.
void check_refusal(const Error& error, size_t input_size);

/// The result of a call that may refuse. The error of any other call is a finding.
auto attempt(const auto& call, size_t input_size = SIZE_MAX) -> std::optional<decltype(call())> {
  try {
    return call();
  } catch (const Error& error) {
    check_refusal(error, input_size);
    return std::nullopt;
  }
}

/// Removes and returns what comes before the first separator, or all. The separator goes too.
std::string_view take_until(std::string_view& text, std::string_view separator);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline constexpr std::string_view kNul{"\0", 1};

/// A binary type with the checksum that `body` needs.
std::string with_type_checksum(std::string_view body);

}  // namespace lamina::fuzz
