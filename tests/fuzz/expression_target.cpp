// Expression text. It must give the same in brackets and on compact copies of its arrays.
#include <algorithm>

#include "fuzz/values.hpp"
#include "lamina/eval.hpp"
#include "support/literal.hpp"

namespace lamina::fuzz {
namespace {

using Arrays = std::vector<std::pair<std::string_view, Array>>;

const Arrays& originals() {
  using test::array;
  static const Arrays arrays{
      {"x", array("[[4, 1.5, -2], [0, 3, 1], [2, -1, 5]]").transpose()},
      {"v", array("[2, 9, 0, 9, 1]", "5 * int8")[Slice{.step = -2}]},
      {"m", array("[1.5, null, nan]", "3 * ?float32").flip()},
      {"b", array("[true, false, true]")},
      {"r", array("[[7, 1, 2], null, [], [0, 3]]")(Slice{}, Slice{1})},
      {"t", array(R"([{"a": 1, "s": "x", "l": [0.5]}, {"a": null, "s": "a rather long text",
                      "l": []}, {"a": 3, "s": "x", "l": [1, 2]}])")}};
  return arrays;
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

/// Fusion can sum a range that no memory holds, which would take days.
bool may_be_vast(std::string_view text) {
  if (!has_any(text, {"range", "space", "zeros", "ones", "full", "empty", "random", "eye", "tile",
                      "broadcast", "freq"})) {
    return false;
  }
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto goes_on = [&](char first, char next) {
    return is_digit(first) && (is_digit(next) || contains("_eExXoObB", {&next, 1}));
  };
  return std::ranges::adjacent_find(text, goes_on) != text.end() ||
         has_any(text, {"**", "<<", "pow", "shift", "exp", "gamma"});
}

std::optional<Array> evaluated(std::string_view text, bool on_copies) {
  std::vector<Array> arrays;
  std::vector<Named> names;
  for (const auto& [name, array] : originals()) {
    names.emplace_back(name, arrays.emplace_back(on_copies ? array.copy() : array));
  }
  return attempt([&] { return eval(text, names); }, text.size());
}

void run(std::string_view text) {
  const auto parses = [](std::string_view source) {
    return attempt([&] { return check(lam_eval_check(source.data(), source.size())), true; },
                   source.size());
  };
  if (!parses(text)) {
    return expect(!attempt([&] { return eval(text); }), "what does not parse has no value");
  }
  if (may_be_vast(text)) return;
  const bool writes = contains(text, "out");
  static const std::vector<Tree> before = [] {
    std::vector<Tree> trees;
    for (const auto& original : originals()) trees.push_back(tree_of(original.second));
    return trees;
  }();
  const auto result = evaluated(text, writes);
  for (size_t i = 0; i < before.size(); ++i) {
    expect(same(tree_of(originals()[i].second), before[i]), "only `out` is written to");
  }
  if (!result) return;
  check_array(*result);

  const std::string bracketed = "(" + std::string(text) + "\n)";
  // These differ from call to call, or show the layout.
  if (has_any(text, {"random", "empty", ".type", "copy"}) || !parses(bracketed)) return;
  const auto again = evaluated(bracketed, true);
  expect(again.has_value(), "views are taken only if copies are");
  expect_same(*result, *again, "views give what copies do", 0.05);
}

Inputs seeds() {
  Inputs inputs{"(x - x.mean(axis=0))[::2, None] @ x.T ** 2 // -1 % 3  # why",
                R"({"low": min(t["a"]), 'both': [t[["a", "s"]][0].s, "\u00e9\n"]})",
                "x[x > 0], x[:, [2, 0]], r[..., :1], t[b].l, len(t), r.shape",
                "~0xff << 2 | 1_000 >> 1 ^ 0b11 & 0o7, 2.5e-3 / 3j, 2 ** 100 // 7 ** 30, -pi",
                "array([[1.5, None], []], dtype=float32) * 2 != nan",
                "array([(1, 'a')], type='N * (int8, string)')",
                "add(x, v, out=x) + sum(x.reshape(9, -1), axis=(0, 1))",
                "fold(add, 0, r, axis=1), reduce(maximum, x), to_device(v, 'cpu')"};
  size_t turn = 0;
  for (const Function& function : Function::all()) {
    std::string call = std::string(function.name()) + "(";
    for (const lam_parameter* parameter : function.parameters()) {
      if (parameter->default_value != nullptr) continue;
      const auto takes = [&](int kind) { return (parameter->accepts & 1U << kind) != 0; };
      if (takes(LAM_VALUE_ARRAYS)) {
        call += "[x, x], ";
      } else if (takes(LAM_VALUE_ARRAY)) {
        call += {"xxvxmxrxb"[++turn % 9], ',', ' '};
      } else {
        call += takes(LAM_VALUE_TYPE) ? "int16, " : "2, ";
      }
    }
    inputs.push_back(call + ")");
    for (const lam_parameter* parameter : function.parameters()) {
      if (parameter->default_value == nullptr || function.is(LAM_FUNCTION_ELEMENTWISE)) continue;
      const std::string name = parameter->name;
      if (name == "out" || name == "dtype" || name == "device") continue;
      const bool is_switch = parameter->default_value->kind == LAM_VALUE_BOOL;
      inputs.push_back(call + name + (is_switch ? "=True)" : "=1)"));
    }
  }
  return inputs;
}

}  // namespace

const Target expression{run, seeds};

}  // namespace lamina::fuzz
