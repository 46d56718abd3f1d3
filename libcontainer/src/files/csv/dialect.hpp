// The conventions of one CSV file, and the options that set them.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "files/settings.hpp"
#include "files/text.hpp"

namespace lamina::files::csv {

inline constexpr uint32_t kLoadAndSave = LAM_SETTING_LOAD | LAM_SETTING_SAVE;

inline constexpr std::array<lam_setting_info, 13> kSettings{{
    setting_info(
        "delimiter", kLoadAndSave,
        "the character between cells, or 'tab'; loading CSV detects , ; | and tab by default"),
    setting_info("header", kLoadAndSave,
                 "whether a row names the columns; by default detected, and written for records"),
    setting_info("decimal", kLoadAndSave,
                 "the decimal mark, '.' or ','; loading detects it by default"),
    setting_info("thousands", LAM_SETTING_LOAD,
                 "the mark between groups of digits, or 'none'; by default it is detected"),
    setting_info(
        "accounting", LAM_SETTING_LOAD,
        "true reads (5) and 5- as negative and drops a currency sign; false keeps them as text"),
    setting_info(
        "missing", kLoadAndSave,
        "the words for a missing value, between commas, in place of NA, N/A, null and their kin"),
    setting_info(
        "quotes", LAM_SETTING_LOAD,
        "a quoted number is 'text' or a 'value', or with 'none' quotes are ordinary characters"),
    setting_info("skip", LAM_SETTING_LOAD,
                 "the number of lines above the table; by default a title is detected"),
    setting_info("units", LAM_SETTING_LOAD,
                 "true leaves out a row of units below the header; false keeps it"),
    setting_info("footer", LAM_SETTING_LOAD,
                 "the number of lines at the end to leave out, such as totals"),
    setting_info(
        "empty_rows", LAM_SETTING_LOAD,
        "'skip' them, or 'keep' them as missing values, which is the default for a single column"),
    setting_info(
        "formula_guard", kLoadAndSave,
        "false neither writes nor removes the apostrophe that keeps text from being a formula"),
    kEncodingSetting,
}};

/// The words that stand for a missing value in a column of any type. An empty cell always does.
class MissingWords {
 public:
  explicit MissingWords(std::optional<std::string_view> given);

  bool contains(std::string_view text) const {
    if (text.empty()) return true;
    return text.size() <= longest_ && initials_[static_cast<uint8_t>(text[0])] && search(text);
  }
  bool given() const noexcept { return given_; }
  /// Whether a word may look like a number, as -999 does.
  bool numeric() const noexcept { return numeric_; }

 private:
  bool search(std::string_view text) const;

  std::vector<std::string_view> words_;
  std::bitset<256> initials_;
  size_t longest_ = 0;
  bool given_;
  bool numeric_ = false;
};

/// The rows without values that are left out.
enum class Blanks : uint8_t {
  kRows,   // those of white space and delimiters
  kLines,  // those of white space alone
  kNone
};

struct Dialect {
  /// From the options. What they leave open is 0, or has its default.
  explicit Dialect(const Settings& settings);

  /// Whether it is white space around a cell.
  bool is_padding(char c) const noexcept { return (c == ' ' || c == '\t') && c != delimiter; }

  char delimiter = 0;
  char decimal = 0;
  /// Empty for none; not set for any of the usual ones.
  std::optional<std::string_view> thousands;
  std::optional<bool> accounting;
  MissingWords missing;
  bool has_quotes = true;
  /// Quotes that a cell does not need make it text. That is false where all cells have them.
  bool quotes_mean_text = true;
  bool formula_guard = true;
  Blanks blanks = Blanks::kRows;
};

}  // namespace lamina::files::csv
