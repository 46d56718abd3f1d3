#include "support/literal.hpp"

#include <charconv>
#include <stdexcept>

#include "lamina/builder.hpp"

namespace lamina::test {
namespace {

class Parser {
 public:
  Parser(std::string_view text, Builder& builder) : rest_(text), builder_(builder) {}

  void whole() {
    value();
    if (!take("") || !rest_.empty()) refuse();
  }

 private:
  [[noreturn]] void refuse() const {
    throw std::invalid_argument("a test's literal is broken at: " + std::string(rest_));
  }

  bool take(std::string_view word) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \n"), rest_.size()));
    const bool found = rest_.starts_with(word);
    if (found) rest_.remove_prefix(word.size());
    return found;
  }

  void value() {
    if (take("[")) {
      builder_.begin_list();
      items("]");
    } else if (take("(")) {
      builder_.begin_tuple();
      items(")");
    } else if (take("{")) {
      builder_.begin_record();
      items("}");
    } else if (take("\"")) {
      builder_.add(string());
    } else if (take("b\"")) {
      const std::string bytes = string();
      builder_.add_bytes(std::as_bytes(std::span(bytes)));
    } else if (take("null")) {
      builder_.add(std::nullopt);
    } else if (take("true")) {
      builder_.add(true);
    } else if (take("false")) {
      builder_.add(false);
    } else {
      number();
    }
  }

  void items(std::string_view close) {
    while (!take(close)) {
      if (close == "}") {
        if (!take("\"")) refuse();
        builder_.field(string());
        if (!take(":")) refuse();
      }
      value();
      take(",");
    }
    builder_.end();
  }

  std::string string() {
    std::string text;
    while (!rest_.starts_with('"')) {
      if (rest_.size() < 2) refuse();
      size_t used = 1;
      char letter = rest_[0];
      if (letter == '\\') {
        letter = rest_[1];
        used = letter == 'u' ? 6 : letter == 'x' ? 4 : 2;
        if (used > 2) {
          letter =
              static_cast<char>(std::stoi(std::string(rest_.substr(2, used - 2)), nullptr, 16));
        } else if (const size_t escape = std::string_view("nrt").find(letter); escape < 3) {
          letter = "\n\r\t"[escape];
        }
      }
      text += letter;
      rest_.remove_prefix(used);
    }
    rest_.remove_prefix(1);
    return text;
  }

  void number() {
    const std::string_view token = rest_.substr(0, rest_.find_first_of(",)]} \n"));
    const auto read_as = [&](auto number) {
      const auto [end, error] = std::from_chars(token.data(), token.data() + token.size(), number);
      const bool read = error == std::errc() && end == token.data() + token.size();
      if (read) builder_.add(number);
      return read;
    };
    if (!read_as(int64_t{}) && !read_as(uint64_t{}) && !read_as(double{})) refuse();
    rest_.remove_prefix(token.size());
  }

  std::string_view rest_;
  Builder& builder_;
};

}  // namespace

void record(std::string_view value, Builder& builder) { Parser(value, builder).whole(); }

Array array(std::string_view value, std::string_view type) {
  Builder builder;
  record(value, builder);
  return type.empty() ? builder.finish() : builder.finish(Type(type));
}

void assign(const Array& target, std::string_view value) {
  Builder builder;
  record(value, builder);
  builder.assign_to(target);
}

std::string text(const Array& array) {
  auto options = default_options<lam_print_options>();
  options.limit = -1;
  return array.str(&options);
}

}  // namespace lamina::test
