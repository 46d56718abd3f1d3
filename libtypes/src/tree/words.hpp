// The vocabulary that the parser, the printer and the constructors share.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "lamina/type.h"

namespace lamina {

/// Reserved words that begin no node of their own. The others go by their LAM_TAG_*.
enum : int32_t { kWordOf = 128, kWordVoid, kWordNA };

struct Word {
  std::string_view text;
  int32_t meaning = 0;
};

/// The first word of a meaning is the one that is printed.
inline constexpr auto kWords = std::to_array<Word>({
    {"bool", LAM_TAG_BOOL},
    {"int8", LAM_TAG_INT8},
    {"int16", LAM_TAG_INT16},
    {"int32", LAM_TAG_INT32},
    {"int64", LAM_TAG_INT64},
    {"uint8", LAM_TAG_UINT8},
    {"uint16", LAM_TAG_UINT16},
    {"uint32", LAM_TAG_UINT32},
    {"uint64", LAM_TAG_UINT64},
    {"intptr", LAM_TAG_INT64},
    {"uintptr", LAM_TAG_UINT64},
    {"size_t", LAM_TAG_UINT64},
    {"bfloat16", LAM_TAG_BFLOAT16},
    {"float16", LAM_TAG_FLOAT16},
    {"float32", LAM_TAG_FLOAT32},
    {"float64", LAM_TAG_FLOAT64},
    {"bcomplex32", LAM_TAG_BCOMPLEX32},
    {"complex32", LAM_TAG_COMPLEX32},
    {"complex64", LAM_TAG_COMPLEX64},
    {"complex128", LAM_TAG_COMPLEX128},
    {"char", LAM_TAG_CHAR},
    {"fixed_string", LAM_TAG_FIXED_STRING},
    {"fixed_bytes", LAM_TAG_FIXED_BYTES},
    {"string", LAM_TAG_STRING},
    {"bytes", LAM_TAG_BYTES},
    {"categorical", LAM_TAG_CATEGORICAL},
    {"ref", LAM_TAG_REF},
    {"fixed", LAM_TAG_FIXED_DIM},
    {"var", LAM_TAG_VAR_DIM},
    {"array", LAM_TAG_ARRAY_DIM},
    {"Any", LAM_TAG_ANY_KIND},
    {"Scalar", LAM_TAG_SCALAR_KIND},
    {"signed", LAM_TAG_SIGNED_KIND},
    {"unsigned", LAM_TAG_UNSIGNED_KIND},
    {"float", LAM_TAG_FLOAT_KIND},
    {"complex", LAM_TAG_COMPLEX_KIND},
    {"FixedString", LAM_TAG_FIXED_STRING_KIND},
    {"FixedBytes", LAM_TAG_FIXED_BYTES_KIND},
    {"of", kWordOf},
    {"void", kWordVoid},
    {"NA", kWordNA},
});

inline constexpr auto kEncodings = std::to_array<Word>({
    {"ascii", LAM_ENCODING_ASCII},
    {"A", LAM_ENCODING_ASCII},
    {"us-ascii", LAM_ENCODING_ASCII},
    {"utf8", LAM_ENCODING_UTF8},
    {"U8", LAM_ENCODING_UTF8},
    {"utf-8", LAM_ENCODING_UTF8},
    {"utf16", LAM_ENCODING_UTF16},
    {"U16", LAM_ENCODING_UTF16},
    {"utf-16", LAM_ENCODING_UTF16},
    {"utf32", LAM_ENCODING_UTF32},
    {"U32", LAM_ENCODING_UTF32},
    {"utf-32", LAM_ENCODING_UTF32},
    {"ucs2", LAM_ENCODING_UCS2},
    {"ucs-2", LAM_ENCODING_UCS2},
    {"ucs_2", LAM_ENCODING_UCS2},
});

/// How a meaning is printed, or "".
constexpr std::string_view spelling(const auto& words, int32_t meaning) {
  for (const Word& word : words) {
    if (word.meaning == meaning) return word.text;
  }
  return {};
}

constexpr size_t kWordSlots = 256;

constexpr size_t word_slot(std::string_view text) {
  const auto first = static_cast<uint8_t>(text.front());
  const auto last = static_cast<uint8_t>(text.back());
  return (first * 7U + last * 29U + text.size() * 53U) % kWordSlots;
}

/// An open hash table of positions in kWords, counted from 1.
inline constexpr auto kWordTable = [] {
  std::array<uint8_t, kWordSlots> table{};
  for (size_t i = 0; i < kWords.size(); ++i) {
    size_t slot = word_slot(kWords[i].text);
    while (table[slot] != 0) slot = (slot + 1) % kWordSlots;
    table[slot] = static_cast<uint8_t>(i + 1);
  }
  return table;
}();

/// The meaning of a reserved word, or 0 for any other text that is not empty.
constexpr int32_t reserved_word(std::string_view text) {
  for (size_t slot = word_slot(text); kWordTable[slot] != 0; slot = (slot + 1) % kWordSlots) {
    const Word& word = kWords[kWordTable[slot] - 1];
    if (word.text == text) return word.meaning;
  }
  return 0;
}

// <cctype> would depend on the locale.
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_name_start(char c) { return is_lower(c) || is_upper(c) || c == '_'; }
constexpr bool is_name_part(char c) { return is_name_start(c) || is_digit(c); }

/// Whether this can be written as a name without quotes.
constexpr bool is_bare_name(std::string_view text) {
  if (text.empty() || is_digit(text.front())) return false;
  for (const char c : text) {
    if (!is_name_part(c)) return false;
  }
  return reserved_word(text) == 0;
}

}  // namespace lamina
