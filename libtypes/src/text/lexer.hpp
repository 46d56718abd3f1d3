// The tokens of the type language.
#pragma once

#include <cstdint>
#include <forward_list>
#include <string>
#include <string_view>

namespace lamina {

/// A sign of one character is that character.
enum TokenKind : int32_t {
  kEnd = 256,
  kInteger,
  kFloat,
  kString,
  kUpperName,
  kLowerName,
  kOtherName,
  kReserved,
  kDots,
  kArrow,
};

struct Token {
  int32_t kind = kEnd;
  size_t offset = 0;
  std::string_view text;  // a name, or the decoded content of a string
  int64_t integer = 0;    // its value, or the meaning of a reserved word
  double real = 0;
};

/// Reads one token ahead. The text of every token stays valid for as long as the lexer lives.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) { advance(); }

  const Token& token() const noexcept { return token_; }
  void advance();
  /// The first character after the current token, or NUL.
  char next_character() const noexcept { return at(skip_blanks(position_)); }
  /// The current token, for a message.
  std::string describe_token() const;

 private:
  char at(size_t position) const noexcept {
    return position < text_.size() ? text_[position] : '\0';
  }
  size_t skip_blanks(size_t position) const noexcept;
  size_t skip_digits(size_t position) const noexcept;
  void read_name();
  void read_number();
  void read_integer(size_t digits, int base);
  void read_string();
  [[noreturn]] void fail_character() const;

  std::string_view text_;
  size_t position_ = 0;  // the end of the current token
  Token token_;
  std::forward_list<std::string> decoded_;
};

}  // namespace lamina
