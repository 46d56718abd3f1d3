#include "files/json/check.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>
#include <unordered_set>

#include "files/ascii.hpp"
#include "lamina/support/caret.hpp"
#include "lamina/type.h"

namespace lamina::files::json {
namespace {

/// Whether a number that float64 cannot hold is too large, and not too small, which reads as zero.
bool is_huge(std::string_view number) {
  const size_t mark = std::min(number.find_first_of("eE"), number.size());
  double exponent = 0;
  for (const char c : number.substr(mark)) {
    if (is_digit(c)) exponent = 10 * exponent + (c - '0');
  }
  if (number.find('-', mark) != std::string_view::npos) exponent = -exponent;
  const auto point = static_cast<double>(std::min(number.find('.'), mark));
  return exponent + point - static_cast<double>(number.find_first_of("123456789")) > 0;
}

class Checker {
 public:
  Checker(const Text& text, std::string_view document, bool line)
      : text_(text), rest_(document), line_(line) {}

  void check() {
    value(line_ ? 1 : 0);
    skip_space();
    if (rest_.empty()) return;
    if (line_) unexpected("the end of the line");
    if (rest_[0] == '{' || rest_[0] == '[') {
      reject("a second value follows the first; if each line has one, the format is jsonl");
    }
    unexpected("the end of the file");
  }

 private:
  [[noreturn]] void reject(std::string_view cause) const {
    text_.fail_at(rest_.data(), LAM_ERROR_SYNTAX, cause);
  }

  [[noreturn]] void unexpected(std::string_view expected) const {
    if (rest_.empty() && line_) {
      reject(
          fmt::format("expected {}, but the line ends; it is cut short, or, if a value has "
                      "several lines, the format is json",
                      expected));
    }
    if (rest_.empty())
      reject(fmt::format("expected {}, but the file ends; is it cut short?", expected));
    if (rest_.starts_with("//") || rest_.starts_with("/*") || rest_[0] == '#') {
      reject("JSON has no comments");
    }
    if (rest_.starts_with("```")) reject("a Markdown code fence is not JSON; remove that line");
    if (rest_[0] == '\'' || rest_.starts_with("“")) reject("JSON needs straight double quotes");
    const size_t size = std::max<size_t>(rest_.find_first_of(" \t\r\n,:[]{}"), 1);
    reject(fmt::format("expected {}, found '{}'", expected, excerpt(rest_.substr(0, size), 20)));
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kWhiteSpace), rest_.size()));
  }

  bool take(std::string_view word) {
    const bool found = rest_.starts_with(word);
    if (found) rest_.remove_prefix(word.size());
    return found;
  }

  void value(int depth) {
    skip_space();
    if (rest_.starts_with('[') || rest_.starts_with('{')) {
      container(depth + 1);
    } else if (rest_.starts_with('"')) {
      string();
    } else if (!take("true") && !take("false") && !take("null") && !take(kNaN) &&
               !take(kInfinity) && !take(kMinusInfinity)) {
      number();
    }
  }

  void container(int depth) {
    if (depth > LAM_MAX_NESTING) {
      text_.fail_at(rest_.data(), LAM_ERROR_VALUE,
                    fmt::format("nesting is past the limit of {}", int{LAM_MAX_NESTING}));
    }
    const bool object = rest_[0] == '{';
    const std::string_view closer = object ? "}" : "]";
    rest_.remove_prefix(1);
    skip_space();
    std::unordered_set<std::string> keys;
    while (!take(closer)) {
      if (object) key(keys);
      value(depth);
      skip_space();
      if (rest_.starts_with(closer)) continue;
      const char* comma = rest_.data();
      if (!take(",")) unexpected(object ? "',' or '}'" : "',' or ']'");
      skip_space();
      if (rest_.starts_with(closer)) {
        text_.fail_at(comma, LAM_ERROR_SYNTAX, "JSON allows no comma after the last item");
      }
    }
  }

  void key(std::unordered_set<std::string>& keys) {
    const char* start = rest_.data();
    if (!rest_.starts_with('"')) unexpected("a key in double quotes");
    const auto [name, fresh] = keys.insert(string());
    if (!fresh) {
      text_.fail_at(start, LAM_ERROR_VALUE,
                    fmt::format("the key \"{}\" is in this object twice", excerpt(*name)));
    }
    skip_space();
    if (!take(":")) unexpected("':'");
  }

  std::string string() {
    const char* start = rest_.data();
    rest_.remove_prefix(1);
    std::string content;
    while (!take("\"")) {
      if (rest_.empty() || rest_ == "\\") {
        text_.fail_at(start, LAM_ERROR_SYNTAX,
                      "this string is never closed; is the file cut short?");
      }
      if (static_cast<uint8_t>(rest_[0]) < ' ') {
        reject(
            fmt::format("a string has a line break or other control character; close the "
                        "string, or write \\u{:04x}",
                        int{rest_[0]}));
      }
      if (rest_[0] == '\\') {
        append_utf8(content, escape());
      } else {
        content += rest_[0];
        rest_.remove_prefix(1);
      }
    }
    return content;
  }

  char32_t escape() {
    constexpr std::string_view kLetters = "\"\\/bfnrt";
    constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
    if (const size_t found = kLetters.find(rest_[1]); found != std::string_view::npos) {
      rest_.remove_prefix(2);
      return static_cast<char32_t>(kMeanings[found]);
    }
    const char* start = rest_.data();
    const char32_t code = code_unit();
    if (is_code_point(code)) return code;
    const char32_t low = code < 0xDC00 && rest_.starts_with("\\u") ? code_unit() : 0;
    if (low < 0xDC00 || low > 0xDFFF) {
      text_.fail_at(start, LAM_ERROR_SYNTAX, "half of a surrogate pair is no character");
    }
    return 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
  }

  char32_t code_unit() {
    constexpr size_t kSize = 6;
    uint32_t code = 0;
    if (!rest_.starts_with("\\u") || rest_.size() < kSize ||
        std::from_chars(rest_.data() + 2, rest_.data() + kSize, code, 16).ptr !=
            rest_.data() + kSize) {
      reject("JSON has no such escape; write a backslash as \\\\");
    }
    rest_.remove_prefix(kSize);
    return code;
  }

  void digits(std::string_view expected) {
    if (rest_.empty() || !is_digit(rest_[0])) unexpected(expected);
    while (!rest_.empty() && is_digit(rest_[0])) rest_.remove_prefix(1);
  }

  void number() {
    const char* start = rest_.data();
    const bool negative = take("-");
    if (rest_.size() > 1 && rest_[0] == '0' && is_digit(rest_[1])) {
      reject("JSON allows no leading zero; a code belongs in quotes");
    }
    digits(negative ? "a digit" : "a value");
    const char* integer_end = rest_.data();
    if (take(".")) digits("a digit");
    if (take("e") || take("E")) {
      if (!take("+")) take("-");
      digits("a digit");
    }
    const auto fits = [&](auto result) {
      return std::from_chars(start, rest_.data(), result).ec == std::errc();
    };
    const bool integer = integer_end == rest_.data();
    if (integer ? fits(int64_t{}) || fits(uint64_t{})
                : fits(0.0) || !is_huge({start, rest_.data()})) {
      return;
    }
    text_.fail_at(start, LAM_ERROR_VALUE,
                  integer ? "this integer does not fit 64 bits; in quotes it would be text, and "
                            "with '.0' after it a rounded float"
                          : "this number is too large for float64",
                  LAM_CODE_OVERFLOW);
  }

  const Text& text_;
  std::string_view rest_;
  bool line_;
};

}  // namespace

void check_document(const Text& text, std::string_view document, bool lines) {
  if (!lines) {
    Checker(text, document, false).check();
    return;
  }
  const char end = line_end(document);
  while (!document.empty()) {
    const std::string_view line = document.substr(0, document.find(end));
    if (!trimmed(line).empty()) Checker(text, trimmed(line), true).check();
    document.remove_prefix(std::min(line.size() + 1, document.size()));
  }
}

}  // namespace lamina::files::json
