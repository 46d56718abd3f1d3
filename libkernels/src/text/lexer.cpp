#include "text/lexer.hpp"

#include <charconv>

#include "lamina/support/caret.hpp"
#include "lamina/support/utf8.hpp"

namespace lamina::text {
namespace {

/// Its value in any base up to 16, or 16.
int digit_value(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  const int lower = c | 0x20;
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : 16;
}

bool is_digit(char c) { return digit_value(c) < 10; }

bool is_letter(char c, char lower) { return c == lower || c == lower - 'a' + 'A'; }

/// Every character outside ASCII counts as a letter, so that fields in any language need no quotes.
bool in_name(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<uint8_t>(c) >= 0x80;
}

int base_of_prefix(char c) {
  if (is_letter(c, 'x')) return 16;
  if (is_letter(c, 'o')) return 8;
  return is_letter(c, 'b') ? 2 : 10;
}

}  // namespace

Lexer::Lexer(std::string_view source) : source_(source) {
  const size_t invalid = find_invalid_utf8(source);
  if (invalid != std::string_view::npos) fail_syntax(invalid, "the text is not valid UTF-8");
}

Token Lexer::next() {
  skip_space();
  Token token;
  token.offset = position_;
  if (position_ == source_.size()) return token;

  if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
    token.kind = Token::Kind::kNumber;
    token.number = number();
  } else if (in_name(peek())) {
    token.kind = Token::Kind::kName;
    while (in_name(peek())) ++position_;
  } else if (peek() == '"' || peek() == '\'') {
    token.kind = Token::Kind::kString;
    token.string = string();
  } else {
    token.kind = Token::Kind::kSymbol;
    symbol();
  }
  token.spelling = source_.substr(token.offset, position_ - token.offset);
  return token;
}

bool Lexer::at_assignment() {
  skip_space();
  return peek() == '=' && peek(1) != '=';
}

char Lexer::peek(size_t ahead) const {
  return position_ + ahead < source_.size() ? source_[position_ + ahead] : '\0';
}

void Lexer::skip_space() {
  for (;;) {
    position_ = std::min(source_.find_first_not_of(" \t\r\n\f", position_), source_.size());
    if (peek() != '#') return;
    position_ = std::min(source_.find('\n', position_), source_.size());
  }
}

Number Lexer::number() {
  const size_t start = position_;
  const int base = peek() == '0' ? base_of_prefix(peek(1)) : 10;
  if (base != 10) position_ += peek(2) == '_' ? 3 : 2;

  std::string text;
  digits(base, text);
  const size_t whole = text.size();
  if (base == 10 && peek() == '.') {
    text += source_[position_++];
    digits(base, text);
  }
  const size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
  if (base == 10 && is_letter(peek(), 'e') && is_digit(peek(1 + sign))) {
    text += source_.substr(position_, 1 + sign);
    position_ += 1 + sign;
    digits(base, text);
  }
  const bool imaginary = base == 10 && is_letter(peek(), 'j');
  if (imaginary) ++position_;
  if (text.empty() || in_name(peek())) fail_syntax(start, "malformed number");

  if (imaginary || text.size() > whole) {
    double value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
      fail_at(LAM_ERROR_VALUE, "the number is past the range of float64", source_, start);
    }
    return imaginary ? Number::of_complex(0, value) : Number::of_float(value);
  }
  Integer value = 0;
  for (const char digit : text) {
    if (__builtin_mul_overflow(value, Integer{base}, &value) ||
        __builtin_add_overflow(value, Integer{digit_value(digit)}, &value)) {
      fail_at(LAM_ERROR_VALUE, "the integer is past the limit of 128 bits; write it as a float",
              source_, start);
    }
  }
  if (base == 10 && text.front() == '0' && value != 0) {
    fail_syntax(start, "an integer cannot begin with 0; octal is written 0o17");
  }
  return Number::of_int(value);
}

void Lexer::digits(int base, std::string& text) {
  while (digit_value(peek()) < base) {
    text += source_[position_++];
    if (peek() == '_' && digit_value(peek(1)) < base) ++position_;
  }
}

std::string Lexer::string() {
  const size_t start = position_;
  const char quote = source_[position_++];
  std::string text;
  while (peek() != quote) {
    if (position_ == source_.size() || peek() == '\n')
      fail_syntax(start, "this quote is not closed");
    if (peek() == '\\') {
      escape(text);
    } else {
      text += source_[position_++];
    }
  }
  ++position_;
  return text;
}

void Lexer::escape(std::string& text) {
  constexpr std::string_view kLetters = "\\'\"abfnrtv";
  constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
  const size_t start = position_++;
  const char letter = peek();
  if (const size_t found = kLetters.find(letter); found != std::string_view::npos) {
    text += kMeanings[found];
    ++position_;
    return;
  }
  const int width = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  const int base = width != 0 ? 16 : 8;
  if (width != 0) ++position_;
  char32_t code = 0;
  int count = 0;
  for (; count < (width != 0 ? width : 3) && digit_value(peek()) < base; ++count) {
    code = code * base + digit_value(source_[position_++]);
  }
  if (count < width || !is_code_point(code)) fail_syntax(start, "this escape means no character");
  // As in Python, a backslash that begins no escape is itself.
  append_utf8(text, count != 0 ? code : U'\\');
}

void Lexer::symbol() {
  const std::string_view rest = source_.substr(position_);
  if (rest.starts_with("&&") || rest.starts_with("||")) {
    fail_syntax(position_, "the element-wise operators are '&' and '|'");
  }
  for (const std::string_view symbol : {"...", "**", "//", "<<", ">>", "<=", ">=", "==", "!="}) {
    if (!rest.starts_with(symbol)) continue;
    position_ += symbol.size();
    return;
  }
  if (std::string_view("+-*/%@&|^~<>=()[]{},:.").find(peek()) == std::string_view::npos) {
    fail_syntax(position_, "unexpected character");
  }
  ++position_;
}

void Lexer::fail_syntax(size_t offset, std::string_view message) const {
  fail_at(LAM_ERROR_SYNTAX, message, source_, offset);
}

}  // namespace lamina::text
