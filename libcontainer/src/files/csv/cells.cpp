#include "files/csv/cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "files/ascii.hpp"
#include "files/text.hpp"

namespace lamina::files::csv {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool take(std::string_view& text, std::string_view prefix) {
  const bool found = !prefix.empty() && text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool is_among(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return equals_any_case(text, word); });
}

/// Removes the brackets or the trailing minus of a negative amount.
bool take_accounting_sign(std::string_view& text) {
  const bool bracketed = text.size() > 2 && text.front() == '(' && text.back() == ')';
  if (!bracketed && (text.size() < 2 || text.back() != '-')) return false;
  text = trimmed(text.substr(bracketed ? 1 : 0, text.size() - (bracketed ? 2 : 1)));
  return true;
}

void take_currency(std::string_view& text) {
  for (const std::string_view sign : {"$", "€", "£", "¥", "₹"}) {
    if (!take(text, sign) && text.ends_with(sign)) text.remove_suffix(sign.size());
  }
  take(text, "\u00A0");
  if (text.ends_with("\u00A0")) text.remove_suffix(2);
  text = trimmed(text);
}

/// The thousands mark that the text begins with, or none.
std::string_view group_mark(std::string_view text, char decimal, const Dialect& dialect) {
  if (dialect.thousands) return text.starts_with(*dialect.thousands) ? *dialect.thousands : "";
  for (const std::string_view mark :
       {decimal == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2009", "\u2019"}) {
    if (text.starts_with(mark)) return mark;
  }
  return {};
}

/// Rewrites the digits, fraction and exponent as from_chars wants them. False if they are
/// malformed.
bool normalize(std::string_view text, char decimal, const Dialect& dialect, Number& number,
               std::string& plain) {
  plain = take_digits(text);
  number.code = plain.size() > 1 && plain[0] == '0';
  const std::string_view mark = text.empty() ? "" : group_mark(text, decimal, dialect);
  if (!mark.empty()) {
    if (plain.empty() || plain.size() > 3 || plain[0] == '0') return false;
    while (take(text, mark)) {
      const std::string_view group = take_digits(text);
      if (group.size() != 3) return false;
      plain += group;
    }
    number.spaced = mark == " ";
  }
  const char* end = plain.data() + plain.size();
  number.whole = std::from_chars(plain.data(), end, number.magnitude).ec == std::errc();
  number.integer = text.empty();
  std::string_view fraction;
  if (take(text, {&decimal, 1})) {
    fraction = take_digits(text);
    if (decimal == ',' && (plain.empty() || fraction.empty())) return false;
  }
  if (plain.empty() && fraction.empty()) return false;
  number.whole = number.whole && text.empty() && fraction.find_first_not_of('0') == kNone;
  plain.append(".").append(fraction);
  if (text.empty()) return true;
  plain += text;
  if (!mark.empty() || !(take(text, "e") || take(text, "E"))) return false;
  if (!take(text, "-")) take(text, "+");
  return !take_digits(text).empty() && text.empty();
}

struct BooleanWord {
  std::string_view text;
  Traits trait;
  bool value;
};

const BooleanWord* find_boolean(std::string_view text) {
  static constexpr std::array<BooleanWord, 8> kWords{{
      {"true", kTrueOrFalse, true},
      {"false", kTrueOrFalse, false},
      {"yes", kYes, true},
      {"no", kNo, false},
      {"y", kY, true},
      {"n", kN, false},
      {"t", kT, true},
      {"f", kF, false},
  }};
  for (const BooleanWord& word : kWords) {
    if (equals_any_case(text, word.text)) return &word;
  }
  return nullptr;
}

Traits integer_traits(const Number& number) {
  constexpr uint64_t kMostInt64 = std::numeric_limits<int64_t>::max();
  if (!number.whole) return kPast64Bits | kPastFloat64;
  Traits traits = fits_float64(number.magnitude) ? Traits{} : kPastFloat64;
  if (number.negative && number.magnitude != 0) traits |= kNegative;
  if (number.magnitude > kMostInt64 + (number.negative ? 1 : 0)) traits |= kPastInt64;
  return traits;
}

/// 0 if the text is no number.
Traits number_traits(std::string_view text, const Dialect& dialect) {
  Traits traits = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    // Dates and times are the commonest cells that begin like numbers.
    const bool inner_dash = c == '-' && i > 0 && i + 1 < text.size() && is_digit(text[i - 1]);
    if (inner_dash || c == '/' || c == ':') return 0;
    if (c == '.') traits |= kHasPoint;
    if (c == ',') traits |= kHasComma;
  }
  const auto with_point = read_number(text, '.', dialect);
  const auto with_comma = traits != 0 ? read_number(text, ',', dialect) : with_point;
  if (!with_point && !with_comma) return 0;
  const auto add = [&](const std::optional<Number>& number, Traits if_real, Traits if_not) {
    if (!number) {
      traits |= if_not;
      return;
    }
    traits |= number->integer ? integer_traits(*number) : if_real;
    if (number->code) traits |= kCode;
    if (number->spaced) traits |= kSpaced;
  };
  add(with_point, kRealWithPoint, kNeedsComma);
  add(with_comma, kRealWithComma, kNeedsPoint);
  return traits | kNumber;
}

/// Whether any reader of the file could take it for more than one cell, or trim it.
bool has_structure(std::string_view text, const Dialect& dialect) {
  return text.empty() || text.front() == ' ' || text.back() == ' ' ||
         text.starts_with(kByteOrderMark) || std::any_of(text.begin(), text.end(), [&](char c) {
           return static_cast<uint8_t>(c) < ' ' || c == '"' || c == ',' || c == ';' || c == '|' ||
                  c == dialect.delimiter;
         });
}

/// Most text shows by its first letter or its length that it is no boolean, `nan`, `inf` or `none`.
bool is_plainly_a_word(std::string_view text) {
  constexpr size_t kLongest = std::string_view("infinity").size();
  const char first = to_lower(text[0]);
  return is_letter(first) &&
         (text.size() > kLongest ||
          (first != 't' && first != 'f' && first != 'y' && first != 'n' && first != 'i'));
}

Traits classify_bare(std::string_view text, const Dialect& dialect) {
  return classify({text.data(), static_cast<uint32_t>(text.size()), false, false}, dialect);
}

}  // namespace

std::optional<Number> read_number(std::string_view text, char decimal, const Dialect& dialect) {
  constexpr size_t kShortestTelephoneNumber = 7;
  Number number;
  const bool accounting = dialect.accounting.value_or(false);
  if (accounting) {
    take_currency(text);
    number.negative = take_accounting_sign(text);
  }
  const bool plus = !number.negative && take(text, "+");
  number.negative = number.negative || (!plus && (take(text, "-") || take(text, "\u2212")));
  if (accounting) take_currency(text);
  if (text.empty()) return {};
  if (is_digit(text[0]) || text[0] == decimal) {
    std::string plain;
    if (!normalize(text, decimal, dialect, number, plain) ||
        std::from_chars(plain.data(), plain.data() + plain.size(), number.real).ec != std::errc()) {
      return {};
    }
    number.code =
        number.code || (plus && number.integer && text.size() >= kShortestTelephoneNumber);
  } else if (equals_any_case(text, "nan")) {
    number.real = std::numeric_limits<double>::quiet_NaN();
  } else if (is_among(text, {"inf", "infinity"})) {
    number.real = std::numeric_limits<double>::infinity();
  } else {
    return {};
  }
  if (number.negative) number.real = -number.real;
  return number;
}

std::optional<bool> read_boolean(std::string_view text) {
  if (const BooleanWord* word = find_boolean(text)) return word->value;
  if (text == "0" || text == "1") return text == "1";
  return {};
}

Traits classify(const Cell& cell, const Dialect& dialect) {
  const std::string_view text = cell.text();
  const bool as_text = cell.quoted && dialect.quotes_mean_text;
  if (dialect.missing.contains(text)) return as_text ? kMissingValue : kMissing;
  if (is_plainly_a_word(text)) return kWord;
  const BooleanWord* boolean = find_boolean(text);
  if (const Traits value = boolean != nullptr ? boolean->trait : number_traits(text, dialect)) {
    if (!as_text) return value | kBare;
    return text.find(dialect.delimiter) != kNone ? value : value | kQuotedAsText;
  }
  if (!dialect.missing.given() && is_among(text, {"none", "null", "na", "n/a", "n.a."})) {
    return kMissingValue;
  }
  if (std::string_view amount = text; !dialect.accounting && take_accounting_sign(amount) &&
                                      !amount.empty() && is_digit(amount[0]) &&
                                      number_traits(amount, dialect) != 0) {
    return kAccounting;
  }
  const bool error = text[0] == '#' && is_among(text, {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?",
                                                       "#NUM!", "#NULL!", "#SPILL!", "#CALC!"});
  return error ? kSheetError : kWord;
}

bool needs_apostrophe(std::string_view text, const Dialect& dialect) {
  if (!dialect.formula_guard) return false;
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  if (text.empty() || is_letter(text[0])) return false;
  if (text[0] == '\t' || text[0] == '\r') return true;
  // Some spreadsheets trim the cell, or take the full-width forms too.
  const std::string_view visible = trimmed(text);
  for (const std::string_view start :
       {"=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"}) {
    if (visible.starts_with(start)) return true;
  }
  return text.find(dialect.delimiter) != kNone && number_traits(text, dialect) != 0;
}

std::string_view content(const Cell& cell, const Dialect& dialect, std::string& storage) {
  std::string_view text = cell.text();
  if (cell.quoted && text.starts_with('\'') && needs_apostrophe(text, dialect))
    text.remove_prefix(1);
  if (!cell.escaped) return text;
  storage.clear();
  for (size_t quote = text.find('"'); quote != kNone; quote = text.find('"')) {
    storage += text.substr(0, quote + 1);
    text.remove_prefix(quote + 2);
  }
  return storage += text;
}

bool is_total_label(std::string_view text) {
  if (text.empty() || !is_letter(text[0])) return false;
  if (text.ends_with(':')) text.remove_suffix(1);
  return is_among(text, {"total", "totals", "grand total", "sum", "summe", "gesamt"});
}

bool names_delimiter(std::string_view line) {
  return starts_any_case(line, "sep=") && line.size() > 4 &&
         line.find_first_not_of(line[4], 4) == std::string_view::npos &&
         std::string_view(",;\t|:^~ ").find(line[4]) != std::string_view::npos;
}

bool is_plain_name(std::string_view name, const Dialect& dialect) {
  return !has_structure(name, dialect) &&
         (is_letter(name[0]) || name[0] == '_' || !is_ascii(name[0])) &&
         !starts_any_case(name, "sep=") && foreign_format(name).empty() &&
         (classify_bare(name, dialect) & (kMissing | kMissingValue | kNumber | kTrueOrFalse)) == 0;
}

bool is_plain_text(std::string_view text, const Dialect& dialect) {
  return !has_structure(text, dialect) && !is_total_label(text) &&
         (classify_bare(text, dialect) & (kMissing | kNumber | kBoolean)) == 0;
}

}  // namespace lamina::files::csv
