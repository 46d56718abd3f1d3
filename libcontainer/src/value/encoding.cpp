#include "value/encoding.hpp"

#include "lamina/support/utf8.hpp"
#include "tree/cursor.hpp"
#include "tree/misfit.hpp"

namespace lamina::core {
namespace {

int64_t unit_size(int32_t encoding) {
  if (encoding == LAM_ENCODING_UTF32) return 4;
  return encoding == LAM_ENCODING_UTF16 || encoding == LAM_ENCODING_UCS2 ? 2 : 1;
}

char32_t load_unit(const std::byte* data, int64_t unit, int64_t position) {
  const std::byte* at = data + position * unit;
  return unit == 1 ? load<uint8_t>(at) : unit == 2 ? load<uint16_t>(at) : load<uint32_t>(at);
}

}  // namespace

std::string_view decode_fixed(const Type& type, const std::byte* data, std::string& scratch) {
  const int32_t encoding = lam_type_encoding(type.get());
  const int64_t unit = unit_size(encoding);
  int64_t count = type.datasize() / unit;
  while (count > 0 && load_unit(data, unit, count - 1) == 0) --count;
  const auto refuse = [&](auto position) {
    fail(LAM_ERROR_VALUE, "code unit {} of a {} is not valid text", position, brief(type));
  };
  if (encoding == LAM_ENCODING_UTF8) {
    const std::string_view text(reinterpret_cast<const char*>(data), count);
    if (const size_t bad = find_invalid_utf8(text); bad != std::string_view::npos) refuse(bad);
    return text;
  }
  scratch.clear();
  for (int64_t i = 0; i < count; ++i) {
    char32_t code = load_unit(data, unit, i);
    if (encoding == LAM_ENCODING_UTF16 && code >> 10 == 0xD800 >> 10 && i + 1 < count) {
      const char32_t low = load_unit(data, unit, i + 1);
      if (low >> 10 != 0xDC00 >> 10) refuse(i);
      code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
      ++i;
    }
    if (!is_code_point(code) || (encoding == LAM_ENCODING_ASCII && code > 0x7F)) refuse(i);
    append_utf8(scratch, code);
  }
  return scratch;
}

void encode_fixed(const Type& type, std::string_view text, std::byte* data) {
  const int32_t encoding = lam_type_encoding(type.get());
  const int64_t unit = unit_size(encoding);
  const int64_t size = type.datasize();
  int64_t used = 0;
  const auto put = [&](char32_t value) {
    if (used == size) fail(LAM_ERROR_VALUE, "{} is too long for {}", brief(text), brief(type));
    if (data != nullptr && unit == 1) store(data + used, static_cast<uint8_t>(value));
    if (data != nullptr && unit == 2) store(data + used, static_cast<uint16_t>(value));
    if (data != nullptr && unit == 4) store(data + used, value);
    used += unit;
  };
  const char32_t largest = encoding == LAM_ENCODING_ASCII  ? 0x7F
                           : encoding == LAM_ENCODING_UCS2 ? 0xFFFF
                                                           : 0x10FFFF;
  for (size_t position = 0; position < text.size();) {
    char32_t code = static_cast<uint8_t>(text[position]);
    const size_t length = encoding == LAM_ENCODING_UTF8 ? 1 : decode_utf8(text, position, code);
    if (length == 0 || code > largest) {
      fail(LAM_ERROR_VALUE, "{} cannot be encoded as {}", brief(text), brief(type));
    }
    position += length;
    if (encoding == LAM_ENCODING_UTF16 && code > 0xFFFF) {
      put(0xD800 + ((code - 0x10000) >> 10));
      code = 0xDC00 + (code & 0x3FF);
    }
    put(code);
  }
  if (data != nullptr) std::memset(data + used, 0, size - used);
}

}  // namespace lamina::core
