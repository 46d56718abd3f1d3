// Errors that show their place in a text.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "lamina/support/guard.hpp"
#include "lamina/support/utf8.hpp"

namespace lamina {

/// Appends text that is safe on a terminal, whatever its bytes, and returns the number of
/// characters: a tab becomes a space, and other controls and invalid UTF-8 become U+FFFD.
inline size_t append_printable(std::string& out, std::string_view text) {
  size_t characters = 0;
  for (size_t position = 0; position < text.size(); ++characters) {
    char32_t code = 0;
    const size_t size = decode_utf8(text, position, code);
    if (size != 0 && (code == '\t' || code == '\f')) code = ' ';
    const bool control = code < 0x20 || (code >= 0x7F && code < 0xA0);
    append_utf8(out, size == 0 || control ? U'\uFFFD' : code);
    position += std::max<size_t>(size, 1);
  }
  return characters;
}

/// The start of the character that holds the byte at `position`.
inline size_t character_start(std::string_view text, size_t position) noexcept {
  for (int i = 0; i < 3 && position > 0 && position < text.size(); ++i, --position) {
    if ((text[position] & 0xC0) != 0x80) break;
  }
  return position;
}

/// A user's text for a message: printable, and cut short if it is long.
inline std::string excerpt(std::string_view text, size_t limit = 60) {
  std::string out;
  const bool cut = text.size() > limit;
  append_printable(out, cut ? text.substr(0, character_start(text, limit)) : text);
  if (cut) out += "...";
  return out;
}

/// The cause with the line and column of a byte offset, then that line and a caret:
///
///     expected a type, found '*' (line 1, column 5)
///       3 * * int8
///           ^
///
/// Lines and columns count from 1, columns in characters. A long line is elided around the place.
[[gnu::cold]] inline std::string with_caret(std::string_view cause, std::string_view text,
                                            size_t offset) {
  constexpr size_t kContext = 60;
  offset = std::min(offset, text.size());
  const std::string_view before = text.substr(0, offset);
  const size_t line_start = before.rfind('\n') + 1;  // npos + 1 is 0
  const auto line = 1 + std::count(before.begin(), before.end(), '\n');
  const auto column = 1 + std::count_if(before.begin() + static_cast<ptrdiff_t>(line_start),
                                        before.end(), [](char c) { return (c & 0xC0) != 0x80; });

  const bool cut = offset - line_start > kContext;
  const size_t first = cut ? character_start(text, offset - kContext) : line_start;
  std::string shown = cut ? "  ..." : "  ";
  size_t indent = shown.size();
  indent += append_printable(shown, before.substr(first));
  const std::string_view after = text.substr(offset, kContext + 1);
  shown += excerpt(after.substr(0, after.find_first_of("\r\n")), kContext);
  return fmt::format("{} (line {}, column {})\n{}\n{}^", cause, line, column, shown,
                     std::string(indent, ' '));
}

/// Throws an Error of one of the LAM_ERROR_* kinds that has the offset and shows the place.
[[noreturn, gnu::cold, gnu::noinline]] inline void fail_at(int32_t kind, std::string_view cause,
                                                           std::string_view text, size_t offset) {
  throw Error(kind, with_caret(cause, text, offset), LAM_CODE_NONE, static_cast<int64_t>(offset));
}

}  // namespace lamina
