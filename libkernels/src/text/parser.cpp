// Recursive descent through brackets, and an operator stack between them.
#include <optional>
#include <unordered_set>
#include <utility>

#include "lamina/support/caret.hpp"
#include "lamina/support/guard.hpp"
#include "lamina/type.h"
#include "text/lexer.hpp"
#include "text/tree.hpp"

namespace lamina::text {
namespace {

using Kind = Node::Kind;

class Parser {
 public:
  explicit Parser(std::string_view source)
      : source_(source), lexer_(source), token_(lexer_.next()) {}

  Tree run() && {
    const size_t start = token_.offset;
    expression();
    size_t count = 1;
    const bool tuple = token_.is(",");
    for (; accept(",") && token_.kind != Token::Kind::kEnd; ++count) expression();
    if (token_.kind != Token::Kind::kEnd) fail_expected("an operator");
    if (tuple) add(Kind::kTuple, start, count);
    return std::move(tree_);
  }

 private:
  struct Pending {
    Operator op;
    size_t offset;
  };

  /// What stood between a pair of brackets.
  struct Items {
    size_t count = 0;
    bool has_comma = false;
  };

  void expression() {
    std::vector<Pending> pending;
    const auto reduce = [&](int precedence) {
      for (; !pending.empty() && info(pending.back().op).precedence >= precedence;
           pending.pop_back()) {
        const auto [op, offset] = pending.back();
        add(Kind::kOperator, offset, is_unary(op) ? 1 : 2).op = op;
      }
    };
    for (bool compared = false;;) {
      while (const auto op = current_operator(true)) pending.push_back({*op, advance()});
      atom();
      trailers();
      const std::optional<Operator> op = current_operator(false);
      if (!op) break;
      // Python's chains need a truth value, and `a < b & c < d` is one by accident.
      if (is_comparison(*op) && std::exchange(compared, true)) {
        fail_syntax(token_.offset, "comparisons do not chain; write (a < b) & (b < c)");
      }
      if (*op != Operator::kPower) reduce(info(*op).precedence);  // ** groups from the right
      pending.push_back({*op, advance()});
    }
    reduce(0);
  }

  std::optional<Operator> current_operator(bool unary) const {
    if (token_.spelling == "and" || token_.spelling == "or" || token_.spelling == "not") {
      fail_syntax(token_.offset, "the element-wise operators are '&', '|' and '~'");
    }
    if (token_.kind != Token::Kind::kSymbol) return std::nullopt;
    for (size_t i = 0; i < kOperators.size(); ++i) {
      const auto op = static_cast<Operator>(i);
      if (is_unary(op) == unary && token_.is(info(op).symbol)) return op;
    }
    return std::nullopt;
  }

  void atom() {
    const size_t start = token_.offset;
    if (token_.kind == Token::Kind::kNumber) {
      add(Kind::kNumber, start).number = token_.number;
      advance();
    } else if (token_.kind == Token::Kind::kString) {
      add(Kind::kString, start).text = std::move(token_.string);
      advance();
    } else if (token_.kind == Token::Kind::kName) {
      name();
    } else if (accept("...")) {
      add(Kind::kEllipsis, start);
    } else if (token_.is("(")) {
      const Items items = brackets(")", [&] { expression(); });
      if (items.count != 1 || items.has_comma) add(Kind::kTuple, start, items.count);
    } else if (token_.is("[")) {
      add(Kind::kList, start, brackets("]", [&] { expression(); }).count);
    } else if (token_.is("{")) {
      record();
    } else {
      fail_expected("a value");
    }
  }

  void name() {
    const std::string_view spelling = token_.spelling;
    const size_t start = advance();
    if (spelling == "None") {
      add(Kind::kNone, start);
    } else if (spelling == "True" || spelling == "False") {
      add(Kind::kNumber, start).number = Number::of_bool(spelling == "True");
    } else if (token_.is("(")) {
      call(spelling, start, 0);
    } else {
      add(Kind::kName, start).text = spelling;
    }
  }

  void record() {
    const size_t start = token_.offset;
    Labels labels;
    const Items items = brackets("}", [&] {
      if (token_.kind != Token::Kind::kString) fail_expected("a field's name in quotes");
      label(labels, token_.string, ":");
      expression();
    });
    add(Kind::kRecord, start, items.count).labels = std::move(labels.list);
  }

  void trailers() {
    for (;;) {
      if (token_.is("[")) {
        subscript();
      } else if (accept(".")) {
        if (token_.kind != Token::Kind::kName) fail_expected("a name");
        const std::string_view spelling = token_.spelling;
        const size_t start = advance();
        if (token_.is("(")) {
          call(spelling, start, 1);
        } else {
          add(Kind::kAttribute, start, 1).text = spelling;
        }
      } else {
        return;
      }
    }
  }

  /// `given` arguments are in the tree already.
  void call(std::string_view function, size_t start, size_t given) {
    Labels keywords;
    const Items items = brackets(")", [&] {
      if (token_.kind == Token::Kind::kName && lexer_.at_assignment()) {
        label(keywords, std::string(token_.spelling), "=");
      } else if (!keywords.list.empty()) {
        fail_syntax(token_.offset, "an argument without a keyword follows one that has one");
      }
      expression();
    });
    Node& node = add(Kind::kCall, start, given + items.count);
    node.text = function;
    node.labels = std::move(keywords.list);
  }

  void subscript() {
    const size_t start = token_.offset;
    const Items items = brackets("]", [&] { key_item(); });
    if (items.count == 0) fail_syntax(start, "expected an index between the brackets");
    if (items.has_comma) add(Kind::kTuple, start, items.count);
    add(Kind::kIndex, start, 2);
  }

  void key_item() {
    const size_t start = token_.offset;
    const auto part = [&] {
      if (token_.is(":") || token_.is(",") || token_.is("]") || token_.kind == Token::Kind::kEnd) {
        add(Kind::kNone, start);
      } else {
        expression();
      }
    };
    if (token_.is(":")) {
      add(Kind::kNone, start);
    } else {
      expression();
    }
    if (!accept(":")) return;
    part();
    if (accept(":")) {
      part();
    } else {
      add(Kind::kNone, start);
    }
    add(Kind::kSlice, start, 3);
  }

  /// Reads from the opening bracket, which is the current token, past the closing one.
  Items brackets(std::string_view close, const auto& item) {
    const std::string_view open = token_.spelling;
    const size_t start = advance();
    if (++depth_ > LAM_MAX_NESTING) {
      fail_at(LAM_ERROR_VALUE, fmt::format("nesting is past the limit of {}", int{LAM_MAX_NESTING}),
              source_, start);
    }
    Items items;
    for (bool separated = true; !accept(close);) {
      if (token_.kind == Token::Kind::kEnd) {
        fail_syntax(start, fmt::format("this '{}' is not closed", open));
      }
      if (!separated) fail_expected(fmt::format("',' or '{}'", close));
      item();
      ++items.count;
      separated = accept(",");
      items.has_comma |= separated;
    }
    --depth_;
    return items;
  }

  struct Labels {
    std::vector<std::string> list;
    std::unordered_set<std::string> seen;
  };

  /// Reads the current token, which means `text`, and the separator after it.
  void label(Labels& labels, const std::string& text, std::string_view separator) {
    if (!labels.seen.insert(text).second) fail_syntax(token_.offset, "this name is given twice");
    labels.list.push_back(text);
    advance();
    if (!accept(separator)) fail_expected(fmt::format("'{}'", separator));
  }

  Node& add(Kind kind, size_t offset, size_t operand_count = 0) {
    return tree_.emplace_back(Node{.kind = kind, .offset = offset, .operand_count = operand_count});
  }

  /// Returns the offset of the token that it leaves behind.
  [[gnu::noinline]] size_t advance() { return std::exchange(token_, lexer_.next()).offset; }

  bool accept(std::string_view symbol) {
    if (!token_.is(symbol)) return false;
    advance();
    return true;
  }

  [[noreturn]] void fail_expected(std::string_view expected) const {
    const char* remark = token_.kind == Token::Kind::kEnd ? ", but the text ends"
                         : token_.is("=")                 ? "; to compare, write '=='"
                                                          : "";
    fail_syntax(token_.offset, fmt::format("expected {}{}", expected, remark));
  }

  [[noreturn]] void fail_syntax(size_t offset, const std::string& message) const {
    fail_at(LAM_ERROR_SYNTAX, message, source_, offset);
  }

  std::string_view source_;
  Lexer lexer_;
  Token token_;
  Tree tree_;
  int depth_ = 0;
};

}  // namespace

Tree parse(std::string_view source) { return Parser(source).run(); }

}  // namespace lamina::text
