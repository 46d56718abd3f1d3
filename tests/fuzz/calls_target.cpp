// Sequences of views, calls and writes. A call must give the same on views, on compact copies of
// them, fused with the calls that made its operands, and through `out`. Operands never change.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <limits>

#include "fuzz/chosen.hpp"
#include "lamina/expr.hpp"
#include "lamina/select.hpp"
#include "support/random_array.hpp"

namespace lamina::fuzz {
namespace {

constexpr size_t kMostSteps = 12;
/// Sums of floats are rounded in the order of their operands' memory.
constexpr double kRounding = 0.05;

/// An array, an expression that stands for it, and the value that it had at first.
struct Entry {
  Array array;
  Expr expr;
  Tree tree;
};

/// An argument: one or more entries, or else a plain value.
struct Argument {
  std::string_view name;  // empty by position
  Value value;
  std::vector<const Entry*> entries;
  std::vector<int64_t> integers;
};

enum class Way : uint8_t { kViews, kCopies, kFused };

/// The arguments of one call, and what they borrow.
struct Passed {
  Passed(const std::vector<Argument>& arguments, Way way) {
    for (const Argument& argument : arguments) {
      std::vector<Array>& own = arrays.emplace_back();
      for (const Entry* entry : argument.entries) {
        own.push_back(way == Way::kCopies ? entry->array.copy() : entry->array);
      }
      Value value = argument.value;
      if (value.kind == LAM_VALUE_INTS) value = Value::ints(argument.integers);
      if (value.kind == LAM_VALUE_ARRAYS) value = Value::arrays(own);
      if (value.kind == LAM_VALUE_ARRAY) {
        value = way == Way::kFused ? Value(Operand(argument.entries[0]->expr)) : Value(own[0]);
      }
      if (argument.name.empty()) {
        values.push_back(value);
      } else {
        named.emplace_back(argument.name, value);
      }
    }
  }

  std::deque<std::vector<Array>> arrays;
  std::vector<Value> values;
  std::vector<Named> named;
};

bool is_one_of(std::string_view word, std::string_view words) {
  return contains(words, " " + std::string(word) + " ");
}

std::string described(const Array& array) {
  return "<" + array.type().str(LAM_STYLE_LOSSLESS) + ": " + array.str() + ">";
}

std::string described(const Argument& argument) {
  std::string text = argument.name.empty() ? "" : std::string(argument.name) + "=";
  const Value& value = argument.value;
  for (const Entry* entry : argument.entries) text += described(entry->array);
  for (const int64_t integer : argument.integers) text += "[" + std::to_string(integer) + "]";
  switch (value.kind) {
    case LAM_VALUE_NONE: return text + "None";
    case LAM_VALUE_BOOL: return text + (value.integer != 0 ? "True" : "False");
    case LAM_VALUE_INT:
    case LAM_VALUE_UINT: return text + std::to_string(value.integer);
    case LAM_VALUE_FLOAT: return text + std::to_string(value.real);
    case LAM_VALUE_TEXT: return text + static_cast<const char*>(value.data);
    case LAM_VALUE_FUNCTION:
      return text + lam_function_name(static_cast<const lam_function*>(value.data));
    default: return text;
  }
}

/// With LAMINA_FUZZ_TRACE, says what is about to happen, since a crash may be next.
void trace(const auto& line) {
  static const bool wanted = std::getenv("LAMINA_FUZZ_TRACE") != nullptr;
  if (wanted) std::fprintf(stderr, "%s\n", std::string(line()).c_str());
}

class Session {
 public:
  explicit Session(std::string_view input) : choices_(input) {}

  void run() {
    add(choose_array(choices_));
    for (size_t steps = 0; steps < kMostSteps && !choices_.done(); ++steps) {
      switch (choices_.below(12)) {
        case 0: add(choose_array(choices_)); break;
        case 1: view(); break;
        case 2: index(); break;
        case 3: choices_.one_in(2) ? write() : pick(); break;
        default: call();
      }
    }
    for (const Entry& entry : entries_) {
      expect(same(tree_of(entry.array), entry.tree), "operands are unchanged", entry.array.str());
    }
    check_array(entries_.back().array);
  }

 private:
  void add(const Array& array) { add(array, array); }
  void add(const Array& array, const Expr& expr) {
    trace([&] { return "  = " + described(array); });
    entries_.push_back({array, expr, tree_of(array)});
  }

  /// The latest are the likeliest, which makes chains.
  const Entry& entry() {
    const int back = choices_.one_in(2) ? choices_.below(std::ssize(entries_)) : 0;
    return entries_[entries_.size() - 1 - static_cast<size_t>(back)];
  }

  /// What `function` gives for the array must be what it gives for a copy.
  std::optional<Array> on_both(const Array& array, const View& function) {
    trace([&] { return "view or selection of " + described(array); });
    auto result = attempt([&] { return function(array); });
    const Array copy = array.copy();
    const auto other = attempt([&] { return function(copy); });
    expect(result.has_value() == other.has_value(), "an array is refused only if its copy is");
    if (result) expect_same(*result, *other, "a view is like its copy");
    return result;
  }

  void view() {
    const Array& array = entry().array;
    if (const auto result = on_both(array, choose_view(choices_))) add(*result);
  }

  void index() {
    const Entry& source = entry();
    const std::vector<Key> key = choose_key(choices_);
    const auto result = on_both(source.array, [&](const Array& x) { return x.index(key); });
    if (!result) return;
    check_indexing(source.array, key, *result);
    expect_same(*result, source.expr.index(key).evaluate(), "a fused view is like an eager one");
    add(*result, source.expr.index(key));
  }

  /// Selects with arrays. Writing the selection back must change nothing.
  void pick() {
    const Array& array = entry().array;
    std::vector<Selector> key;
    for (int left = 1 + choices_.below(3); left > 0; --left) {
      key.push_back(choices_.one_in(2) ? Selector(choose_key_item(choices_)) : entry().array);
    }
    const auto result = on_both(array, [&](const Array& x) { return select(x, key); });
    if (!result) return;
    const Array target = array.copy();
    attempt([&] { return select_assign(target, key, *result), true; });
    expect_same(array, target, "what was selected goes back to its places");
    add(*result);
  }

  /// Assigns to a view of a copy, from another entry or from another view of the same copy.
  void write() {
    const Array& array = entry().array;
    const Array& other = entry().array;
    const View to = choose_view(choices_);
    const View from = choose_view(choices_);
    const bool overlaps = choices_.one_in(2);
    const auto written = [&](bool copy_first) {
      const Array whole = array.copy();
      const auto done = attempt([&] {
        const Array target = to(whole);
        const Array source = overlaps ? from(whole) : other;
        tree_of(target);  // which ends the input if it is vast
        tree_of(source);
        trace([&] { return "assign " + described(source) + " to " + described(target); });
        target.assign(copy_first ? source.copy() : source);
        return true;
      });
      if (!done) expect_same(array, whole, "an assignment that is refused changes nothing");
      return whole;
    };
    const Array result = written(false);
    expect_same(result, written(true), "a source is as if it had been copied first");
    add(result.copy());  // whose shape has the length of a list that was missing
  }

  Value text_for(const lam_parameter& parameter) {
    const std::string_view name = parameter.name;
    if ((parameter.accepts & 1U << LAM_VALUE_TYPE) != 0) {
      if (!choices_.one_in(8)) return choose_dtype(choices_);
      return choices_.of({"?int64", "?float32", "2 * int8", "()", "T", "fixed_string(2)"});
    }
    if (name == "mode") return choices_.of({"same", "valid", "smallest", "complete", "r"});
    if (name == "method") return choices_.of({"nearest", "lower", "midpoint", "bicubic"});
    if (name == "norm") return choices_.of({"ortho", "forward"});
    if (name == "metric") return choices_.of({"cityblock", "cosine", "chebyshev"});
    if (name == "order") return choices_.of({"F", "C", "K"});
    return choices_.of({"A", "right", "ij", "nuc", "fro", "a,b", "", "aaaaa"});
  }

  Argument argument_for(const lam_parameter& parameter) {
    using Limits = std::numeric_limits<double>;
    const bool is_count = is_one_of(parameter.name, " axis axes shape shift repetitions s ");
    const bool is_operand = (parameter.accepts & 1U << LAM_VALUE_ARRAY) != 0 && !is_count;
    const int likeliest = is_operand ? LAM_VALUE_ARRAY : LAM_VALUE_INT;
    std::vector<int> kinds;
    for (int kind = LAM_VALUE_NONE; kind <= LAM_VALUE_FUNCTION; ++kind) {
      if ((parameter.accepts & 1U << kind) == 0 || kind == LAM_VALUE_TYPE) continue;
      const int weight = kind == likeliest ? 24 : kind == LAM_VALUE_INTS ? 8 : 1;
      kinds.insert(kinds.end(), static_cast<size_t>(weight), kind);
    }
    Argument argument;
    Value& value = argument.value;
    value.kind = kinds[static_cast<size_t>(choices_.below(std::ssize(kinds)))];
    switch (value.kind) {
      case LAM_VALUE_ARRAY: argument.entries = {&entry()}; break;
      case LAM_VALUE_ARRAYS:
        for (int left = choices_.of({2, 1, 3, 0}); left > 0; --left) {
          argument.entries.push_back(&entry());
        }
        break;
      case LAM_VALUE_BOOL: value.integer = choices_.below(2); break;
      case LAM_VALUE_INT: value.integer = choices_.integer(); break;
      case LAM_VALUE_UINT: value.integer = choices_.of<int64_t>({-1, INT64_MIN}); break;
      case LAM_VALUE_BIG_INT: value.real = choices_.of({1e20, -1e300}); break;
      case LAM_VALUE_COMPLEX: value.imaginary = 1; [[fallthrough]];
      case LAM_VALUE_FLOAT:
        value.real = choices_.of({0.5, 2.0, -1.0, 0.0, 90.0, 1e300, -1e19, Limits::infinity(),
                                  Limits::quiet_NaN(), Limits::denorm_min()});
        break;
      case LAM_VALUE_TEXT: value = text_for(parameter); break;
      case LAM_VALUE_INTS: argument.integers = choose_integers(choices_); break;
      case LAM_VALUE_FUNCTION:
        value = Function(choices_.of({"add", "maximum", "subtract", "less", "divmod", "sum"}));
        break;
      default: break;
    }
    return argument;
  }

  std::vector<Argument> arguments_for(const Function& function) {
    std::vector<Argument> arguments;
    for (const lam_parameter* parameter : function.parameters()) {
      const std::string_view name = parameter->name;
      const bool repeated = (parameter->flags & LAM_PARAMETER_REPEATED) != 0;
      if (name == "seed") {
        arguments.push_back({name, choices_.below(4), {}, {}});
      } else if (repeated) {
        for (int left = choices_.of({1, 2, 0}); left > 0; --left) {
          arguments.push_back(argument_for(*parameter));
        }
      } else if (parameter->default_value == nullptr) {
        arguments.push_back(argument_for(*parameter));
      } else if (!is_one_of(name, " out device copy ") && choices_.one_in(name == "axis" ? 2 : 4)) {
        arguments.push_back(argument_for(*parameter));
        arguments.back().name = name;
      }
    }
    return arguments;
  }

  /// Half of the calls are of the few functions that make most of a fused pass.
  Function choose_function() {
    static const std::vector<Function> all = [] {
      std::vector<Function> functions = Function::all();
      std::erase_if(functions, [](const Function& one) { return one.is(LAM_FUNCTION_ALIAS); });
      return functions;
    }();
    if (choices_.one_in(3)) {
      return Function(choices_.of({"add", "multiply", "negative", "less", "where", "astype", "sum",
                                   "max", "argmin", "mean", "flip", "permute_dims", "reshape",
                                   "tile", "expand_dims", "mask", "fill_missing", "ones_like"}));
    }
    return all[static_cast<size_t>(choices_.below(std::ssize(all)))];
  }

  void call() {
    const Function function = choose_function();
    const std::vector<Argument> arguments = arguments_for(function);
    trace([&] {
      std::string line(function.name());
      for (const Argument& argument : arguments) line += "\n    " + described(argument);
      return line;
    });
    const auto eager = [&](Way way) {
      const Passed passed(arguments, way);
      return attempt([&] { return function.results(passed.values, passed.named); });
    };
    const auto fused = [&] {
      const Passed passed(arguments, Way::kFused);
      const std::vector<Operand> operands(passed.values.begin(), passed.values.end());
      return Expr::results(function, operands, passed.named);
    };
    const std::string name(function.name());
    const auto results = eager(Way::kViews);
    const auto of_copies = eager(Way::kCopies);
    expect(results.has_value() == of_copies.has_value(), "views are refused only if copies are",
           name);
    // Fusion may leave out the work that fails, or put off any amount of it.
    if (!results) return static_cast<void>(attempt(fused));
    if (name.starts_with("empty") || results->empty()) return;
    for (const Array& result : *results) tree_of(result);

    const double tolerance = function.is(LAM_FUNCTION_ELEMENTWISE) ? 0 : kRounding;
    const std::vector<Array> evaluated = evaluate(fused());
    expect(evaluated.size() == results->size() && of_copies->size() == results->size(),
           "the number of results is the same", name);
    for (size_t i = 0; i < results->size(); ++i) {
      expect_same((*results)[i], (*of_copies)[i], name + " of views is as of copies", tolerance);
      expect_same((*results)[i], evaluated[i], name + " fused is as eager", tolerance);
    }
    if (results->size() == 1 && contains(function.usage(), "out=") && choices_.one_in(3)) {
      check_out(function, arguments, results->front(), tolerance);
    }
    const auto kept = static_cast<size_t>(choices_.below(std::min<int64_t>(4, results->size())));
    const Array& result = (*results)[kept];
    // An expression that is still pending goes on into later calls, unless it rounds otherwise.
    add(result, same(tree_of(result), tree_of(evaluated[kept])) ? fused()[kept] : Expr(result));
  }

  void check_out(const Function& function, const std::vector<Argument>& arguments,
                 const Array& result, double tolerance) {
    const Way way = choices_.one_in(2) ? Way::kFused : Way::kViews;
    const Array out = result.flip().copy().flip();
    if (result.dtype().tag() <= LAM_TAG_COMPLEX128) out.assign(Builder().add(true).finish());
    const Array before = out.copy();
    Passed passed(arguments, way);
    passed.named.emplace_back("out", out);
    trace([&] { return "    out=" + described(out); });
    const std::vector<Operand> operands(passed.values.begin(), passed.values.end());
    const auto done = attempt([&] {
      return way == Way::kFused ? Expr::call(function, operands, passed.named).evaluate()
                                : function(passed.values, passed.named);
    });
    const std::string name(function.name());
    if (done) expect_same(result, out, name + " writes its result to out", tolerance);
    if (!done) expect_same(before, out, name + " leaves out unchanged if it refuses");
  }

  Choices choices_;
  std::deque<Entry> entries_;
};

Inputs seeds() {
  test::RandomArrays random(6);
  Inputs inputs(400, std::string(96, '\0'));
  for (std::string& input : inputs) {
    for (char& byte : input) byte = static_cast<char>(random.below(256));
  }
  return inputs;
}

}  // namespace

const Target calls{[](std::string_view input) { Session(input).run(); }, seeds};

}  // namespace lamina::fuzz
