// What the text of one cell can mean.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "files/csv/rows.hpp"

namespace lamina::files::csv {

/// Facts about a cell, as bits. A column's are the union of its cells', and decide its type.
using Traits = uint32_t;

enum : Traits {
  kMissing = 1U << 0,
  kMissingValue = 1U << 1,  // missing among numbers and booleans, but text among text: `None`
  kWord = 1U << 2,          // text and nothing else
  kSheetError = 1U << 3,    // `#DIV/0!`

  // Of booleans and numbers. One that is quoted because it has the delimiter is neither.
  kBare = 1U << 4,
  kQuotedAsText = 1U << 5,

  kTrueOrFalse = 1U << 6,
  kYes = 1U << 7,
  kNo = 1U << 8,
  kY = 1U << 9,
  kN = 1U << 10,
  kT = 1U << 11,
  kF = 1U << 12,
  kBoolean = kTrueOrFalse | kYes | kNo | kY | kN | kT | kF,

  kNumber = 1U << 13,  // with one decimal mark or the other
  kCode = 1U << 14,    // as a number it would lose a leading zero, or a telephone number's plus
  kHasPoint = 1U << 15,
  kHasComma = 1U << 16,
  kNeedsPoint = 1U << 17,  // a number only if the decimal mark is a point
  kNeedsComma = 1U << 18,
  kRealWithPoint = 1U << 19,  // not an integer if the decimal mark is a point
  kRealWithComma = 1U << 20,
  kSpaced = 1U << 21,  // plain spaces group its digits, as they do in many codes

  // Of integers.
  kNegative = 1U << 22,
  kPastFloat64 = 1U << 23,  // float64 would round it
  kPastInt64 = 1U << 24,
  kPast64Bits = 1U << 25,

  kAccounting = 1U << 26  // `(5)` or `5-`, where no option says whether that is a number
};

Traits classify(const Cell& cell, const Dialect& dialect);

struct Number {
  double real = 0;
  uint64_t magnitude = 0;  // if it is whole
  bool negative = false;
  bool integer = false;  // written without a fraction or an exponent
  bool whole = false;    // at most zeros follow the decimal mark, and its magnitude fits 64 bits
  bool code = false;
  bool spaced = false;
};

/// Nothing if the text is no number with this decimal mark, or if it is past the range of float64.
std::optional<Number> read_number(std::string_view text, char decimal, const Dialect& dialect);

/// Also takes 0 and 1.
std::optional<bool> read_boolean(std::string_view text);

/// Whether float64 holds this integer.
constexpr bool fits_float64(uint64_t magnitude) {
  return magnitude == 0 || magnitude >> std::countr_zero(magnitude) < uint64_t{1} << 53;
}

/// Whether text is written, in quotes, after an apostrophe. A spreadsheet would otherwise run it as
/// a formula, or it would read back as a number, or lose an apostrophe of its own.
bool needs_apostrophe(std::string_view text, const Dialect& dialect);

/// The text that a cell stands for. It may be in `storage`.
std::string_view content(const Cell& cell, const Dialect& dialect, std::string& storage);

/// Whether it is Excel's `sep=;`, whose fifth character is the delimiter.
bool names_delimiter(std::string_view line);

/// Whether it is a word that heads a row of totals.
bool is_total_label(std::string_view text);

/// Whether a column's name can go without quotes, and still read back as that name.
bool is_plain_name(std::string_view name, const Dialect& dialect);
/// Likewise for a value of a text column.
bool is_plain_text(std::string_view text, const Dialect& dialect);

}  // namespace lamina::files::csv
