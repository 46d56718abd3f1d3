// Cuts a large JSON document into small ones. Threads can then share the work, the parser's memory
// stays in the cache, and its limit of 4 GiB does not apply.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace lamina::files::json {

/// Thrown for text that is not JSON. check_document says why.
struct Malformed {};

inline constexpr size_t kPieceSize = size_t{256} << 10;

struct Piece {
  enum class Kind : uint8_t {
    kBeginList,
    kBeginObject,
    kEnd,
    kKey,      // `"key":`, before the beginning of a list or an object
    kItems,    // one or more items of a list, with the commas between them
    kMembers,  // likewise of an object
    kValue     // the whole document, or a whole object
  };
  Kind kind;
  std::string_view text;
};

/// The document is JSON if this returns and each piece's text is what its kind says.
std::vector<Piece> split_document(std::string_view document);

/// The closing quote of the string that `quote` opens, or `end`.
inline const char* string_end(const char* quote, const char* end) {
  const char* p = quote + 1;
  while (p < end && *p != '"') p += *p == '\\' ? 2 : 1;
  return p < end ? p : end;
}

}  // namespace lamina::files::json
