// Reading, checking and writing UTF-8.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace lamina {

/// Whether this is a Unicode scalar value: in range, and no surrogate.
constexpr bool is_code_point(char32_t code) {
  return code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
}

/// Decodes the character at `position` and returns its size, or 0 if it is not valid UTF-8.
inline size_t decode_utf8(std::string_view text, size_t position, char32_t& code) noexcept {
  const auto lead = static_cast<uint8_t>(text[position]);
  if (lead < 0x80) {
    code = lead;
    return 1;
  }
  const size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || size > text.size() - position) return 0;
  code = lead & (0xFFU >> (size + 1));
  for (size_t i = 1; i < size; ++i) {
    const auto next = static_cast<uint8_t>(text[position + i]);
    if ((next & 0xC0) != 0x80) return 0;
    code = code << 6 | (next & 0x3FU);
  }
  const bool shortest = size == 2 || code >= (size == 3 ? 0x800U : 0x10000U);
  return shortest && is_code_point(code) ? size : 0;
}

/// The offset of the first byte that is not valid UTF-8, or npos.
inline size_t find_invalid_utf8(std::string_view text) noexcept {
  size_t position = 0;
  while (position < text.size()) {
    uint64_t word = 0;
    if (text.size() - position >= sizeof word) {
      std::memcpy(&word, text.data() + position, sizeof word);
      if ((word & 0x8080808080808080U) == 0) {
        position += sizeof word;
        continue;
      }
    }
    char32_t code = 0;
    const size_t size = decode_utf8(text, position, code);
    if (size == 0) return position;
    position += size;
  }
  return std::string_view::npos;
}

inline void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const int size = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  text += static_cast<char>((0xFF00U >> size) | (code >> (6 * (size - 1))));
  for (int i = size - 2; i >= 0; --i) text += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
}

}  // namespace lamina
