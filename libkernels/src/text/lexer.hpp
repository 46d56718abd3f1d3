// Cutting expression text into tokens.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "text/number.hpp"

namespace lamina::text {

struct Token {
  enum class Kind : uint8_t { kEnd, kName, kNumber, kString, kSymbol };

  bool is(std::string_view symbol) const { return kind == Kind::kSymbol && spelling == symbol; }

  Kind kind = Kind::kEnd;
  size_t offset = 0;
  std::string_view spelling;
  Number number;
  std::string string;  // without its quotes and escapes
};

class Lexer {
 public:
  /// Refuses text that is not UTF-8.
  explicit Lexer(std::string_view source);

  Token next();
  /// Whether the next token is `=`, which makes the name before it a keyword.
  bool at_assignment();

 private:
  char peek(size_t ahead = 0) const;
  void skip_space();
  Number number();
  void digits(int base, std::string& text);
  std::string string();
  void escape(std::string& text);
  void symbol();
  [[noreturn]] void fail_syntax(size_t offset, std::string_view message) const;

  std::string_view source_;
  size_t position_ = 0;
};

}  // namespace lamina::text
