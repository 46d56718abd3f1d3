#include "value/number_text.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "lamina/strided.h"
#include "value/scalar.hpp"

namespace lamina::core {
namespace {

using Buffer = std::array<char, 40>;

void append_chars(std::string& text, auto... arguments) {
  Buffer buffer;
  const char* end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), arguments...).ptr;
  text.append(buffer.data(), end - buffer.data());
}

/// The double with the fewest digits that rounds to the same value of a narrower type.
double simplest(int32_t tag, double value) {
  Buffer buffer;
  const auto reread = [&](auto... arguments) {
    const char* end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), arguments...).ptr;
    double result = 0;
    std::from_chars(buffer.data(), end, result);
    return result;
  };
  if (tag == LAM_TAG_FLOAT64) return value;
  if (tag == LAM_TAG_FLOAT32) {
    return reread(static_cast<float>(value), std::chars_format::scientific);
  }
  const lam_type* half = lam_type_primitive(tag, 0);
  const lam_type* wide = wide_type(Sort::kFloat);
  for (int precision = 0; precision < 5; ++precision) {
    const double candidate = reread(value, std::chars_format::scientific, precision);
    uint16_t bits = 0;
    double rounded = 0;
    lam_convert(half, &bits, 0, wide, &candidate, 0, 1);
    lam_convert(wide, &rounded, 0, half, &bits, 0, 1);
    if (rounded == value) return candidate;
  }
  return value;
}

}  // namespace

void append_float(std::string& text, int32_t tag, double value) {
  if (!std::isfinite(value)) {
    text += std::isnan(value) ? "nan" : value < 0 ? "-inf" : "inf";
    return;
  }
  value = simplest(tag, value);
  if (value != 0 && (std::abs(value) < 1e-4 || std::abs(value) >= 1e16)) {
    append_chars(text, value, std::chars_format::scientific);
    return;
  }
  append_chars(text, value, std::chars_format::fixed);
  if (value == std::trunc(value)) text += ".0";
}

void append_number(std::string& text, int32_t tag, const void* wide) {
  switch (sort_of(tag)) {
    case Sort::kInt: append_chars(text, load<int64_t>(wide)); break;
    case Sort::kUint: append_chars(text, load<uint64_t>(wide)); break;
    case Sort::kFloat: append_float(text, tag, load<double>(wide)); break;
    default: {
      const int32_t part = tag - LAM_TAG_BCOMPLEX32 + LAM_TAG_BFLOAT16;
      const auto [real, imaginary] = load<std::array<double, 2>>(wide);
      text += '(';
      append_float(text, part, real);
      if (std::isnan(imaginary) || !std::signbit(imaginary)) text += '+';
      append_float(text, part, imaginary);
      text += "j)";
    }
  }
}

}  // namespace lamina::core
