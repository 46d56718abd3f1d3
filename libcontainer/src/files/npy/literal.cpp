#include <charconv>

#include "files/npy/npy.hpp"
#include "lamina/support/guard.hpp"
#include "lamina/support/utf8.hpp"

namespace lamina::files::npy {
namespace {

using Kind = Literal::Kind;

class Parser {
 public:
  Parser(std::string_view text, int64_t offset, bool utf8)
      : text_(text), offset_(offset), utf8_(utf8) {}

  Literal whole() {
    if (const size_t bad = find_invalid_utf8(text_); utf8_ && bad != std::string_view::npos) {
      position_ = bad;
      refuse("it is not UTF-8");
    }
    Literal result = value(0);
    skip_spaces();
    if (position_ != text_.size()) refuse("text follows the dictionary");
    return result;
  }

 private:
  int64_t place() const { return offset_ + static_cast<int64_t>(position_); }
  [[noreturn]] void refuse(std::string_view problem) const { bad_header(place(), problem); }

  void skip_spaces() {
    position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
  }
  bool take(std::string_view word) {
    const bool found = text_.substr(position_).starts_with(word);
    if (found) position_ += word.size();
    return found;
  }
  bool take_sign(std::string_view sign) {
    skip_spaces();
    return take(sign);
  }
  char next() {
    if (position_ == text_.size()) refuse("a string does not end");
    return text_[position_++];
  }

  Literal value(int depth) {
    // Each level of a structured type takes a list and a tuple.
    if (depth > LAM_MAX_NESTING) refuse("it nests deeper than the limit of 256");
    skip_spaces();
    Literal result;
    result.offset = place();
    if (take("(")) {
      const bool comma = items(result, Kind::kTuple, ")", depth);
      if (result.items.size() == 1 && !comma) return std::move(result.items[0]);
    } else if (take("[")) {
      items(result, Kind::kList, "]", depth);
    } else if (take("{")) {
      items(result, Kind::kDict, "}", depth);
    } else if (const bool truth = take("True"); truth || take("False")) {
      result.kind = Kind::kBool;
      result.number = truth ? 1 : 0;
    } else if (take("'") || take("\"") || take("u'") || take("u\"")) {
      result.text = string(text_[position_ - 1]);
    } else {
      result.kind = Kind::kInteger;
      const auto [end, error] =
          std::from_chars(text_.data() + position_, text_.data() + text_.size(), result.number);
      if (error != std::errc()) refuse("a value was expected");
      position_ = static_cast<size_t>(end - text_.data());
      take("L");  // from Python 2
    }
    return result;
  }

  /// Returns whether a comma follows the last item.
  bool items(Literal& result, Kind kind, std::string_view closer, int depth) {
    result.kind = kind;
    bool comma = true;
    while (!take_sign(closer)) {
      if (!comma) refuse(fmt::format("',' or '{}' was expected", closer));
      // Only a shape is a long tuple.
      if (kind == Kind::kTuple && result.items.size() == LAM_MAX_DIMS) {
        bad_header(result.offset, "a shape is past the limit of 128 dimensions");
      }
      result.items.push_back(value(depth + 1));
      if (kind == Kind::kDict) {
        if (!take_sign(":")) refuse("':' was expected");
        result.items.push_back(value(depth + 1));
      }
      comma = take_sign(",");
    }
    return comma;
  }

  std::string string(char closer) {
    std::string result;
    for (char byte = next(); byte != closer; byte = next()) {
      if (byte == '\\') {
        append_utf8(result, escaped());
      } else if (utf8_) {
        result += byte;
      } else {
        append_utf8(result, static_cast<uint8_t>(byte));
      }
    }
    return result;
  }

  /// Those that Python's `repr` writes.
  char32_t escaped() {
    const char letter = next();
    const size_t simple = std::string_view("\\'\"nrt").find(letter);
    if (simple != std::string_view::npos) return static_cast<char32_t>("\\'\"\n\r\t"[simple]);
    const size_t size = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    const std::string_view digits = text_.substr(position_, size);
    uint32_t code = 0;
    const auto [end, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), code, 16);
    if (error != std::errc() || static_cast<size_t>(end - digits.data()) != size ||
        !is_code_point(code)) {
      refuse("an escape in a string is not valid");
    }
    position_ += size;
    return code;
  }

  std::string_view text_;
  int64_t offset_;
  bool utf8_;
  size_t position_ = 0;
};

}  // namespace

void bad_header(int64_t offset, std::string_view problem) {
  throw Error(LAM_ERROR_SYNTAX,
              fmt::format("the .npy header is damaged at byte {}: {}", offset, problem),
              LAM_CODE_NONE, offset);
}

Literal parse_header(std::string_view header, int64_t offset, bool utf8) {
  return Parser(header, offset, utf8).whole();
}

std::string quote(std::string_view text) {
  std::string result = "'";
  for (const char byte : text) {
    const auto code = static_cast<uint8_t>(byte);
    if (code < 0x20 || code == 0x7F) {
      result += fmt::format("\\x{:02x}", code);
    } else {
      if (byte == '\\' || byte == '\'') result += '\\';
      result += byte;
    }
  }
  return result + "'";
}

}  // namespace lamina::files::npy
