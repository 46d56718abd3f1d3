// NumPy's .npy files: a magic string, a version, a header that is a Python literal, and the data.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "files/format.hpp"

namespace lamina::files::npy {

inline constexpr std::string_view kMagic = "\x93NUMPY";

/// The numbers that both sides have. `code` is NumPy's kind and size, without the byte order.
struct Number {
  std::string_view code;
  int32_t tag;
};
inline constexpr Number kNumbers[] = {
    {"b1", LAM_TAG_BOOL},      {"i1", LAM_TAG_INT8},       {"i2", LAM_TAG_INT16},
    {"i4", LAM_TAG_INT32},     {"i8", LAM_TAG_INT64},      {"u1", LAM_TAG_UINT8},
    {"u2", LAM_TAG_UINT16},    {"u4", LAM_TAG_UINT32},     {"u8", LAM_TAG_UINT64},
    {"f2", LAM_TAG_FLOAT16},   {"f4", LAM_TAG_FLOAT32},    {"f8", LAM_TAG_FLOAT64},
    {"c8", LAM_TAG_COMPLEX64}, {"c16", LAM_TAG_COMPLEX128}};

/// The Python literals that a header can hold.
struct Literal {
  enum class Kind : uint8_t { kText, kInteger, kBool, kTuple, kList, kDict };
  Kind kind = Kind::kText;
  int64_t offset = 0;  // in the file
  std::string text;    // UTF-8
  int64_t number = 0;
  std::vector<Literal> items;  // a dict's keys and values take turns
};

/// Parses the header, which begins at `offset` in the file and is Latin-1 unless it is `utf8`.
Literal parse_header(std::string_view header, int64_t offset, bool utf8);
[[noreturn]] void bad_header(int64_t offset, std::string_view problem);

/// `text` as a Python string.
std::string quote(std::string_view text);

Array load(Input input, const Request& request);
void save(const Array& array, Output& output, const Request& request);

}  // namespace lamina::files::npy
