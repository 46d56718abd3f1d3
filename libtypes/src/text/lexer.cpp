#include "text/lexer.hpp"

#include <charconv>

#include "lamina/support/caret.hpp"
#include "tree/words.hpp"

namespace lamina {
namespace {

bool is_hex_digit(char c) { return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f'); }

/// Decodes the escape at the start of `text` and returns its size, or 0 if it is none.
size_t decode_escape(std::string_view text, std::string& out) {
  constexpr std::string_view kLetters = "\\'\"nrt";
  constexpr std::string_view kMeanings = "\\'\"\n\r\t";
  if (const size_t found = kLetters.find(text[1]); found != std::string_view::npos) {
    out += kMeanings[found];
    return 2;
  }
  constexpr size_t kSize = 6;  // of \uXXXX
  if (text[1] != 'u' || text.size() < kSize) return 0;
  uint32_t code = 0;
  const char* end = text.data() + kSize;
  if (std::from_chars(text.data() + 2, end, code, 16).ptr != end || !is_code_point(code)) return 0;
  append_utf8(out, code);
  return kSize;
}

/// For the content of a string, in which no backslash is last.
std::string decode_escapes(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const size_t size = text.front() == '\\' ? decode_escape(text, out) : 0;
    if (size == 0) out += text.front();
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return out;
}

}  // namespace

size_t Lexer::skip_blanks(size_t position) const noexcept {
  for (; position < text_.size(); ++position) {
    const char c = text_[position];
    if (c == '#') {
      while (position + 1 < text_.size() && at(position + 1) != '\n' && at(position + 1) != '\r') {
        ++position;
      }
    } else if (c != ' ' && c != '\n' && c != '\t' && c != '\r' && c != '\f') {
      break;
    }
  }
  return position;
}

size_t Lexer::skip_digits(size_t position) const noexcept {
  while (is_digit(at(position))) ++position;
  return position;
}

void Lexer::advance() {
  position_ = token_.offset = skip_blanks(position_);
  if (position_ == text_.size()) {
    token_.kind = kEnd;
    return;
  }
  const char c = text_[position_];
  if (is_name_start(c)) return read_name();
  if (is_digit(c)) return read_number();
  switch (c) {
      // clang-format off
    case ',': case ':': case '*': case '=': case '?': case '!': case '&': case '|':
    case '<': case '>': case '(': case ')': case '[': case ']': case '{': case '}':
      // clang-format on
      token_.kind = static_cast<uint8_t>(c);
      ++position_;
      return;
    case '\'':
    case '"': return read_string();
    case '-':
      if (at(position_ + 1) != '>') return read_number();
      token_.kind = kArrow;
      position_ += 2;
      return;
    case '.':
      if (text_.substr(position_, 3) != "...") return read_number();
      token_.kind = kDots;
      position_ += 3;
      return;
    default: fail_character();
  }
}

void Lexer::read_name() {
  size_t end = position_ + 1;
  while (is_name_part(at(end))) ++end;
  token_.text = text_.substr(position_, end - position_);
  position_ = end;
  token_.integer = reserved_word(token_.text);
  if (token_.integer != 0) {
    token_.kind = kReserved;
  } else if (is_lower(token_.text.front())) {
    token_.kind = kLowerName;
  } else {
    token_.kind = is_upper(token_.text.front()) ? kUpperName : kOtherName;
  }
}

void Lexer::read_number() {
  const size_t first = position_ + (at(position_) == '-' ? 1 : 0);
  if (at(first) == '0') {
    const int letter = at(first + 1) | 0x20;
    const char digit = at(first + 2);
    if (letter == 'x' && is_hex_digit(digit)) return read_integer(first + 2, 16);
    if (letter == 'o' && digit >= '0' && digit <= '7') return read_integer(first + 2, 8);
  }
  const size_t whole_end = skip_digits(first);
  size_t end = whole_end;
  if (at(end) == '.' && (end > first || is_digit(at(end + 1)))) end = skip_digits(end + 1);
  if (end == first) fail_character();
  if ((at(end) | 0x20) == 'e') {
    const size_t exponent = end + (at(end + 1) == '+' || at(end + 1) == '-' ? 2 : 1);
    if (is_digit(at(exponent))) end = skip_digits(exponent);
  }

  if (end == whole_end) {
    read_integer(first, 10);
    if (at(first) == '0' && token_.integer != 0) {
      fail_at(LAM_ERROR_SYNTAX, "an integer cannot have a leading zero", text_, token_.offset);
    }
    return;
  }
  if (std::from_chars(&text_[position_], text_.data() + end, token_.real).ec != std::errc()) {
    fail_at(LAM_ERROR_VALUE, "the number is out of the range of float64", text_, token_.offset);
  }
  token_.kind = kFloat;
  position_ = end;
}

void Lexer::read_integer(size_t digits, int base) {
  const bool negative = at(position_) == '-';
  uint64_t magnitude = 0;
  const auto [end, error] =
      std::from_chars(&text_[digits], text_.data() + text_.size(), magnitude, base);
  if (error != std::errc() || magnitude > uint64_t{INT64_MAX} + (negative ? 1 : 0)) {
    fail_at(LAM_ERROR_VALUE, "the integer is out of the range of int64", text_, token_.offset);
  }
  token_.kind = kInteger;
  token_.integer = static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
  position_ = static_cast<size_t>(end - text_.data());
}

void Lexer::read_string() {
  const size_t first = position_ + 1;
  size_t end = first;
  bool escapes = false;
  for (bool escaped = false; escaped || at(end) != text_[position_]; ++end) {
    if (end == text_.size() || text_[end] == '\n' || text_[end] == '\r') {
      fail_at(LAM_ERROR_SYNTAX, "the string is not closed on its line", text_, position_);
    }
    escaped = !escaped && text_[end] == '\\';
    escapes |= escaped;
  }
  token_.kind = kString;
  token_.text = text_.substr(first, end - first);
  if (const size_t bad = find_invalid_utf8(token_.text); bad != std::string_view::npos) {
    fail_at(LAM_ERROR_SYNTAX, "the string is not valid UTF-8", text_, first + bad);
  }
  if (escapes) token_.text = decoded_.emplace_front(decode_escapes(token_.text));
  position_ = end + 1;
}

void Lexer::fail_character() const {
  char32_t code = 0;
  const size_t size = decode_utf8(text_, position_, code);
  const std::string cause =
      size == 0 || code < 0x20
          ? fmt::format("unexpected byte 0x{:02X}", static_cast<uint8_t>(text_[position_]))
          : fmt::format("unexpected character '{}'", excerpt(text_.substr(position_, size)));
  fail_at(LAM_ERROR_SYNTAX, cause, text_, position_);
}

std::string Lexer::describe_token() const {
  if (token_.kind == kEnd) return "the end of the text";
  const std::string source = excerpt(text_.substr(token_.offset, position_ - token_.offset));
  return token_.kind == kString ? "the string " + source : "'" + source + "'";
}

}  // namespace lamina
