// Random graphs, built twice: of eager calls and of expressions.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/common.hpp"
#include "kernels/oracle.hpp"
#include "lamina/expr.hpp"

namespace lamina::test {
namespace {

using Bytes = std::vector<uint8_t>;

/// The bits of the values that are present.
Bytes bits_of(const Array& x) {
  if (text(x) == "null") return {};
  const Array flat = x.ndim() == 0 ? x.reshape({1}) : call("flatten", {x});
  return values_of<uint8_t>(call("drop_missing", {flat}));
}

void check_same(const Array& fused, const Array& eager) {
  REQUIRE(show(fused) == show(eager));
  REQUIRE((bits_of(fused) == bits_of(eager)));
}

struct Twin {
  Array eager;
  Expr fused;
};

class Graph {
 public:
  /// With `floats`, it is mostly arithmetic in one float type, which makes long chains.
  Graph(uint64_t seed, bool ragged, bool floats) : random_(seed), floats_(floats) {
    const Model model = random_.model(random_.dims(ragged), random_.one_in(3));
    const char* const usual = pick({"float32", "float64"});
    const auto dtype = [&] { return floats ? usual : any_dtype(); };
    add_leaf(random_.array(model, dtype()));
    for (int64_t i = 1 + random_.below(4); i > 0; --i) {
      add_leaf(random_.array(random_.one_in(3) ? model : random_.partner(model), dtype()));
    }
  }

  void grow() {
    const int64_t sort = floats_ && !random_.one_in(8) ? 0 : random_.below(12);
    if (sort < 3) return add_arithmetic();
    if (sort < 6) return add_elementwise();
    if (sort < 9) return add_view();
    if (sort < 11) return add_reduction();
    add_other();
  }

  /// Evaluates the last node and a few more, after letting go of the rest.
  void check() {
    std::vector<Twin> roots{twins_.back()};
    for (int64_t i = random_.below(3); i > 0; --i) roots.push_back(any());
    twins_.clear();
    INFO(log_);
    if (const Twin& last = roots[0]; random_.one_in(4) && last.eager.is(LAM_ARRAY_RECTANGULAR)) {
      const Array target = last.eager.copy().flip();
      last.fused.store(target);
      check_same(target, last.eager.copy());
    }
    std::vector<Expr> exprs;
    for (const Twin& root : roots) exprs.push_back(root.fused);
    const std::vector<Array> arrays = evaluate(exprs);
    for (size_t i = 0; i < roots.size(); ++i) check_same(arrays[i], roots[i].eager);
  }

  int64_t deferred() const { return deferred_; }

 private:
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_.below(std::ssize(choices))];
  }
  const char* any_dtype() {
    return pick({"int8", "int16", "int32", "int64", "float16", "float32", "float64"});
  }
  /// Mostly one of the latest, so that graphs grow deep.
  Twin any() {
    const int64_t count = std::ssize(twins_);
    return twins_[count - 1 -
                  random_.below(random_.one_in(2) ? std::min<int64_t>(count, 2) : count)];
  }
  Value number() {
    if (floats_) return pick<Value>({2, 0.1, -0.0, 0, NAN, -NAN, INFINITY});
    return pick<Value>({2, -3, 0, true, 1000, 0.5, -0.0, NAN, Value()});
  }

  void add_leaf(const Array& array) {
    log_ += "leaf " + array.pattern().str() + "\n";
    twins_.push_back({array, array});
  }

  /// Where the eager call fails, so must the expression.
  void add(const std::string& name, const auto& eagerly, const auto& fused) {
    std::vector<Array> arrays;
    try {
      arrays = eagerly();
    } catch (const Error& error) {
      INFO(log_ << name << " should fail with " << error.what());
      CHECK(unless_fails([&] { evaluate(fused()); }, error.kind(), "") == "");
      return;
    }
    const std::vector<Expr> exprs = fused();
    REQUIRE(exprs.size() == arrays.size());
    for (size_t i = 0; i < arrays.size(); ++i) {
      log_ += name + " -> " + arrays[i].pattern().str() + "\n";
      INFO(log_);
      REQUIRE(exprs[i].dtype().str() == arrays[i].dtype().str());
      const std::span<const int64_t> shape = arrays[i].shape();
      REQUIRE(
          std::equal(shape.begin(), shape.end(), exprs[i].shape().begin(), exprs[i].shape().end()));
      deferred_ += exprs[i].pending() ? 1 : 0;
      int64_t size = 1;
      for (const int64_t extent : shape) size *= extent == LAM_RAGGED ? 8 : extent;
      if (size < 20'000) twins_.push_back({arrays[i], exprs[i]});
    }
  }

  /// The twins come first among the arguments, unless `is_reversed`.
  void add_call(const char* name, const std::vector<Twin>& twins, List<Value> others = {},
                List<Named> named = {}, bool is_reversed = false) {
    std::vector<Value> values;
    std::vector<Operand> operands;
    for (const Twin& twin : twins) {
      values.emplace_back(twin.eager);
      operands.emplace_back(twin.fused);
    }
    values.insert(is_reversed ? values.begin() : values.end(), others.begin(), others.end());
    operands.insert(is_reversed ? operands.begin() : operands.end(), others.begin(), others.end());
    const Function function(name);
    add(
        name, [&] { return function.results(values, named); },
        [&] { return Expr::results(function, operands, named); });
  }

  void add_binary(const char* name) {
    if (!random_.one_in(3)) return add_call(name, {any(), any()});
    add_call(name, {any()}, {number()}, {}, random_.one_in(2));
  }

  void add_arithmetic() {
    if (random_.one_in(4)) return add_call(pick({"negative", "abs", "square"}), {any()});
    add_binary(pick({"add", "subtract", "multiply", "divide"}));
  }

  void add_elementwise() {
    switch (random_.below(6)) {
      case 0:
        return add_call(pick({"sqrt", "exp", "floor", "round", "isnan", "sign", "logical_not",
                              "is_missing", "copy"}),
                        {any()});
      case 1: return add_call("astype", {any()}, {pick({any_dtype(), "bool", "uint8", "uint64"})});
      case 2: return add_call(pick({"where", "clip"}), {any(), any()}, {number()});
      case 3: return add_call("where", {any(), any(), any()});
      default:
        add_binary(pick({"less", "equal", "equaln", "maximum", "divmod", "pow", "logical_and",
                         "logical_or", "bitwise_xor", "fill_missing", "mask", "copysign"}));
    }
  }

  void add_view() {
    const Twin x = any();
    std::vector<int64_t> numbers(x.eager.shape().begin(), x.eager.shape().end());
    const auto shuffle = [&] {
      for (int64_t i = std::ssize(numbers); i > 1; --i) {
        std::swap(numbers[i - 1], numbers[random_.below(i)]);
      }
    };
    switch (random_.below(8)) {
      case 0: shuffle(); return add_call("reshape", {x}, {Value::ints(numbers)});
      case 1: return add_call("reshape", {x}, {Value::ints({-1, 1 + random_.below(2)})});
      case 2:
        std::iota(numbers.begin(), numbers.end(), 0);
        shuffle();
        return add_call("permute_dims", {x}, {Value::ints(numbers)});
      case 3:
        numbers.insert(numbers.begin(), 2);
        return add_call("broadcast_to", {x}, {Value::ints(numbers)});
      case 4:
        return add_call("tile", {x}, {Value::ints({1 + random_.below(2), 1 + random_.below(3)})});
      case 5: return add_call(pick({"flip", "squeeze", "expand_dims"}), {x});
      default: break;
    }
    std::vector<Key> key;
    for (int64_t dim = random_.below(x.eager.ndim() + 1); dim > 0; --dim) {
      key.push_back(pick<Key>({0, -1, new_axis, Slice{}, Slice{1}, Slice{{}, -1}, Slice{{}, {}, 2},
                               Slice{{}, {}, -1}, Slice{-2, {}, -3}}));
    }
    add(
        "index", [&] { return std::vector{x.eager.index(key)}; },
        [&] { return std::vector{x.fused.index(key)}; });
  }

  /// On small integers, whose sums do not depend on the order in which they are added.
  void add_reduction() {
    add_call("astype", {any()}, {"int8"});
    if (twins_.back().eager.dtype().tag() != LAM_TAG_INT8) return;
    if (random_.one_in(2)) add_call("multiply", {twins_.back()}, {pick<Value>({3, 0.5})});
    const Twin x = twins_.back();
    std::vector<int64_t> axes;
    for (int64_t axis = 0; axis < x.eager.ndim(); ++axis) {
      if (random_.one_in(2)) axes.push_back(axis);
    }
    add_call(pick({"sum", "sum", "mean", "min", "max", "argmin", "argmax", "any", "all", "count",
                   "count_nonzero"}),
             {x}, {random_.one_in(5) ? Value() : Value::ints(axes)},
             {{"keepdims", random_.one_in(2)}, {"skip_missing", !random_.one_in(4)}});
  }

  void add_other() {
    const Twin x = any();
    const std::span<const int64_t> shape = x.eager.shape();
    const int64_t last = shape.empty() ? 1 : shape.back();
    switch (random_.below(6)) {
      case 0:
        return add_call(pick({"random_uniform", "random_normal"}), {}, {Value::ints(shape)},
                        {{"seed", 7}});
      case 1: return add_call(pick({"arange", "ones"}), {}, {last});
      case 2: return add_call("linspace", {}, {-1, 2, last}, {{"dtype", "float32"}});
      case 3: return add_call("full_like", {x}, {3});
      default: add_call(pick({"sort", "diff", "flatten"}), {x});
    }
  }

  Generator random_;
  bool floats_;
  std::vector<Twin> twins_;
  std::string log_;
  int64_t deferred_ = 0;
};

/// Returns how many calls were put off.
int64_t check_graphs(uint64_t first_seed, uint64_t count, bool floats) {
  int64_t deferred = 0;
  for (uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    CAPTURE(seed);
    Graph graph(seed, seed % 3 == 0, floats);
    for (uint64_t step = 0; step < 2 + seed % (floats ? 40 : 14); ++step) graph.grow();
    graph.check();
    deferred += graph.deferred();
  }
  return deferred;
}

TEST_CASE("fusion: random graphs give the eager results, bit for bit") {
  CHECK(check_graphs(0, 1200, false) > 3000);
}

TEST_CASE("fusion: so do random chains of float arithmetic, on each target") {
  on_each_target([] { CHECK(check_graphs(10'000, 120, true) > 1200); });
}

TEST_CASE("fusion: inexact reductions of random expressions are close to the eager ones") {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Generator random(seed);
    const Model model = random.model(random.dims(seed % 2 == 0), random.one_in(2));
    const Array x = random.array(model, "float64");
    const Array y = random.array(random.partner(model), "int16");
    const Array eager = call("add", {call("divide", {x, 64}), call("less", {y, 1000})});
    std::vector<int64_t> axes;
    for (int64_t axis = 0; axis < eager.ndim(); ++axis) {
      if (random.one_in(2)) axes.push_back(axis);
    }
    for (const char* name : {"var", "std", "prod"}) {
      CAPTURE(name);
      const Array wanted = call(name, {eager, Value::ints(axes)});
      const Array found = Expr::call(name, {x / 64 + (y < 1000), Value::ints(axes)});
      REQUIRE(show(call("isnan", {found})) == show(call("isnan", {wanted})));
      const Array limit = call("multiply", {call("add", {call("abs", {wanted}), 1}), 1e-12});
      const Array is_far =
          call("greater", {call("abs", {call("subtract", {found, wanted})}), limit});
      REQUIRE(text(call("count_nonzero", {is_far})) == "0");
    }
  }
}

}  // namespace
}  // namespace lamina::test
