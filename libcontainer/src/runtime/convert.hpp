// Conversion of strided runs between number types, built from dense loops.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "lamina/type.h"
#include "runtime/loops.hpp"

namespace lamina {

static_assert(std::endian::native == std::endian::little);

/// By tag, the base 2 logarithm of a real type's size.
inline constexpr uint8_t kWidths[kRealTags] = {0, 0, 0, 1, 2, 3, 0, 1, 2, 3, 1, 1, 2, 3};

/// How bool or a number lies in memory.
struct Format {
  uint8_t tag = 0;    // of the value or, if it is complex, of each part; 0 if it is no number
  uint8_t width = 0;  // the base 2 logarithm of that type's size
  bool complex = false;
  bool swapped = false;

  static constexpr Format native(int32_t tag) noexcept {
    if (tag < LAM_TAG_BOOL || tag > LAM_TAG_COMPLEX128) return {};
    const bool complex = tag >= LAM_TAG_BCOMPLEX32;
    if (complex) tag += LAM_TAG_BFLOAT16 - LAM_TAG_BCOMPLEX32;
    return {static_cast<uint8_t>(tag), kWidths[tag], complex, false};
  }
  static Format of(const lam_type* type) noexcept {
    Format format = native(lam_type_tag(type));
    format.swapped = format.width > 0 && (lam_type_flags(type) & LAM_TYPE_BIG_ENDIAN) != 0;
    return format;
  }

  bool is_number() const noexcept { return tag != 0; }
  bool is_float() const noexcept { return tag >= LAM_TAG_BFLOAT16; }
  bool is_signed() const noexcept { return tag >= LAM_TAG_INT8 && tag <= LAM_TAG_INT64; }
  int64_t size() const noexcept { return int64_t{complex ? 2 : 1} << width; }
  Format part() const noexcept { return {tag, width, false, swapped}; }
};

/// Whether converting leaves the bytes as they are. Bools are made 0 or 1.
inline bool same_bytes(Format to, Format from) noexcept {
  return to.width == from.width && to.complex == from.complex && to.swapped == from.swapped &&
         to.tag != LAM_TAG_BOOL && from.tag != LAM_TAG_BOOL &&
         (to.tag == from.tag || (!to.is_float() && !from.is_float()));
}

/// A conversion between two formats, as a few dense steps over pieces that stay in the first cache.
/// Strides, byte order and complex parts are steps of their own, so no loop needs to know of them.
class Converter {
 public:
  Converter(Format to, Format from, int32_t target) noexcept;

  /// For a count above zero.
  void operator()(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
                  int64_t count) const noexcept;

 private:
  struct Step {
    Cast cast;
    int64_t parts;  // of each value
  };

  void add(Cast cast, bool both_parts) noexcept;
  void run_steps(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
                 int64_t count) const noexcept;

  Move gather_;
  Move scatter_;
  int64_t from_size_;  // of the real part alone, if the other is dropped
  int64_t to_size_;
  int step_count_ = 0;
  Step steps_[5];
};

}  // namespace lamina
