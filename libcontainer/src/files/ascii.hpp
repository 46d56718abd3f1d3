// Letters and digits of ASCII, whatever the locale.
#pragma once

#include <algorithm>
#include <string_view>

namespace lamina::files {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_ascii(char c) { return (c & 0x80) == 0; }
constexpr char to_lower(char c) { return is_letter(c) ? static_cast<char>(c | 0x20) : c; }

constexpr bool equals_any_case(std::string_view left, std::string_view right) {
  return std::equal(left.begin(), left.end(), right.begin(), right.end(),
                    [](char a, char b) { return to_lower(a) == to_lower(b); });
}

constexpr bool starts_any_case(std::string_view text, std::string_view prefix) {
  return equals_any_case(text.substr(0, prefix.size()), prefix);
}

/// White space as JSON has it.
inline constexpr std::string_view kWhiteSpace = " \t\r\n";

constexpr std::string_view trimmed(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(kWhiteSpace) + 1);
  return text.substr(std::min(text.find_first_not_of(kWhiteSpace), text.size()));
}

}  // namespace lamina::files
