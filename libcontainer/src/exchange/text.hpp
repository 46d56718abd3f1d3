// Columns of strings or bytes, to and from offsets and one run of text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "exchange/mask.hpp"
#include "lamina/support/checked.hpp"

namespace lamina::exchange {

/// The longest value that lies in its slot.
inline constexpr int32_t kInlineText = 12;

struct PackedText {
  Block offsets;  // an int64 for each row and one more, from 0
  Block text;
};

/// Packs the `count` values that `each(visit)` passes to `visit`. It is called twice.
PackedText pack_values(int64_t count, const auto& each) {
  PackedText packed{Block::allocate(checked_mul(checked_add(count, 1), 8)), {}};
  auto* offset = packed.offsets.data<int64_t>();
  *offset = 0;
  each([&](std::string_view value) {
    offset[1] = checked_add(offset[0], std::ssize(value));
    ++offset;
  });
  packed.text = Block::allocate(*offset);
  char* end = packed.text.data<char>();
  each([&](std::string_view value) { end = std::copy(value.begin(), value.end(), end); });
  packed.text.freeze();
  return packed;
}

/// Packs a strided column of string or bytes. Rows that are not `live` are empty.
PackedText pack_text(const Array& column, const Mask& live);

/// The column of `dtype`, string or bytes without `?`, whose values lie in `text`, a read-only
/// block, which it shares unless they must be aligned. Rows that are not `live` are empty. The
/// offsets, which need no alignment, must be in order and within the text; the UTF-8 is checked.
template <class Offset>
Array unpack_text(const Type& dtype, const void* offsets, const Block& text, const Mask& live);

}  // namespace lamina::exchange
