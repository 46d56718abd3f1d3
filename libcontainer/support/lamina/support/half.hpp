// The 16-bit floats, one value at a time. Narrowing rounds to nearest, ties to even. A NaN keeps
// its sign and the top of its payload, and float16 conversions make it quiet as processors do.
// There are no branches to speak of, so compilers vectorise loops over these. They use nothing of
// C++'s library, so that generated device code can use them too.
#pragma once

#include <stdint.h>

namespace lamina {

constexpr float float_from_bfloat16(uint16_t bits) noexcept {
  return __builtin_bit_cast(float, uint32_t{bits} << 16);
}

constexpr uint16_t bfloat16_from_float(float value) noexcept {
  const auto bits = __builtin_bit_cast(uint32_t, value);
  const uint32_t rounded = bits + 0x7FFF + (bits >> 16 & 1);
  const uint32_t quiet = bits | 0x0040'0000;
  return static_cast<uint16_t>(((bits & 0x7FFF'FFFF) > 0x7F80'0000 ? quiet : rounded) >> 16);
}

constexpr float float_from_float16(uint16_t bits) noexcept {
  constexpr uint32_t kRebias = (127 - 15) << 23;
  const uint32_t magnitude = bits & 0x7FFFU;
  const auto subnormal = static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F;
  uint32_t result = (magnitude << 13) + kRebias;
  result = magnitude < 0x0400 ? __builtin_bit_cast(uint32_t, subnormal) : result;
  result |= magnitude >= 0x7C00 ? 0x7F80'0000U : 0;
  result |= magnitude > 0x7C00 ? 0x0040'0000U : 0;
  return __builtin_bit_cast(float, result | (bits & 0x8000U) << 16);
}

constexpr uint16_t float16_from_float(float value) noexcept {
  constexpr uint32_t kRebias = (127 - 15) << 23;
  const auto bits = __builtin_bit_cast(uint32_t, value);
  const uint32_t magnitude = bits & 0x7FFF'FFFF;
  // Floats just above one half are 2^-24 apart, as subnormal float16 values are.
  const uint32_t subnormal =
      __builtin_bit_cast(uint32_t, __builtin_bit_cast(float, magnitude) + 0.5F) - 0x3F00'0000;
  uint32_t result = (magnitude - kRebias + 0x0FFF + (magnitude >> 13 & 1)) >> 13;
  result = magnitude < __builtin_bit_cast(uint32_t, 0x1p-14F) ? subnormal : result;
  result = magnitude >= __builtin_bit_cast(uint32_t, 0x1p16F) ? 0x7C00 : result;
  result = magnitude > 0x7F80'0000 ? 0x7E00 | (magnitude >> 13 & 0x03FF) : result;
  return static_cast<uint16_t>(result | (bits >> 16 & 0x8000));
}

/// A float that rounds to the same float16 as `value` does. It is truncated, and its last bit
/// records whether anything was lost, so that the second rounding cannot see a false tie.
constexpr float float_rounded_to_odd(double value) noexcept {
  constexpr uint64_t kLost = (uint64_t{1} << (52 - 23)) - 1;
  const auto bits = __builtin_bit_cast(uint64_t, value);
  return static_cast<float>(__builtin_bit_cast(double, (bits | ((bits & kLost) + kLost)) & ~kLost));
}

}  // namespace lamina
