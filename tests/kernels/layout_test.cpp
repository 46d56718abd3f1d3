// Random shapes and layouts against the nested-vector oracle.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/common.hpp"
#include "kernels/oracle.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

std::string any_dtype(Generator& random) {
  constexpr const char* kTypes[] = {"int8",  "int16",   "uint8",  "int32",
                                    "int64", "float32", "float64"};
  return kTypes[random.below(std::ssize(kTypes))];
}

Node number(double value) { return {Node::kNumber, value, {}}; }

bool both(const Node& x, const Node& y) { return x.kind == Node::kNumber && y.kind == x.kind; }

const std::pair<const char*, Binary> kBinary[] = {
    {"add", [](const Node& x,
               const Node& y) { return both(x, y) ? number(x.number + y.number) : Node{}; }},
    {"less", [](const Node& x,
                const Node& y) { return both(x, y) ? number(x.number < y.number) : Node{}; }},
    {"fill_missing", [](const Node& x, const Node& y) { return x.kind == Node::kMissing ? y : x; }},
    {"logical_or", [](const Node& x, const Node& y) {
       if (x.number != 0 || y.number != 0) return number(1);
       return both(x, y) ? number(0) : Node{};
     }}};

using Numbers = std::vector<double>;

double total(const Numbers& x) { return std::accumulate(x.begin(), x.end(), 0.0); }

}  // namespace

TEST_CASE("element-wise functions agree with the oracle in any layout") {
  uint64_t seed = 0;
  on_each_target([&] {
    for (int round = 0; round < 400; ++round) {
      Generator random(++seed);
      Model left = random.model(random.dims(seed % 2 == 0), random.one_in(2));
      Model right = random.partner(left);
      if (random.one_in(2)) std::swap(left, right);
      const std::string dtype = any_dtype(random);
      const Array x = random.array(left, dtype);
      const Array y = random.array(right, random.one_in(2) ? dtype : any_dtype(random));
      const auto& [name, function] = kBinary[random.below(std::ssize(kBinary))];
      INFO("seed " << seed << ": " << name << " of " << x.pattern().str() << " and "
                   << y.pattern().str());
      REQUIRE(read_node(call(name, {x, y})).str() == broadcast(left, right, function).str());
    }
  });
}

TEST_CASE("out takes the result in any layout, also when it is an operand") {
  for (uint64_t seed = 1; seed <= 500; ++seed) {
    Generator random(seed);
    const Model left = random.model(random.dims(seed % 2 == 0), true);
    Model right = random.partner(left);
    if (std::count(right.dims.begin(), right.dims.end(), kOptionalVar) > 0) right = left;
    const Array x = random.array(left, random.one_in(2) ? "float64" : "float32");
    const Array y = random.array(right, any_dtype(random));
    const Array out = random.one_in(2) ? x : random.array(left, "float64");
    INFO("seed " << seed << ": " << x.pattern().str() << " and " << y.pattern().str());
    CHECK(call("add", {x, y}, {{"out", out}}).get() == out.get());
    REQUIRE(read_node(out).str() == broadcast(left, right, kBinary[0].second).str());
    REQUIRE(read_node(y).str() == right.root.str());
  }
}

TEST_CASE("reductions agree with the oracle along any axes of any layout") {
  uint64_t seed = 0;
  on_each_target([&] {
    for (int round = 0; round < 900; ++round) {
      Generator random(++seed);
      const Model model = random.model(random.dims(seed % 3 != 0), random.one_in(2));
      const char* name = std::array{"sum", "mean", "min", "max"}[random.below(4)];
      const bool is_mean = name == std::string_view("mean");
      const Array x = random.array(model, is_mean ? "int32" : any_dtype(random));
      ReductionModel how{{}, random.one_in(3), !random.one_in(3), {}};
      std::vector<int64_t> axes;
      bool may_lack = model.optional;
      bool has_empty_axis = false;
      for (const int64_t dim : model.dims) {
        how.axes.push_back(random.one_in(2));
        if (!how.axes.back()) continue;
        axes.push_back(std::ssize(how.axes) - 1);
        may_lack = may_lack || dim < 0;
        has_empty_axis = has_empty_axis || dim == 0;
      }
      how.fold = [&](const Numbers& values) {
        if (name == std::string_view("sum")) return number(total(values));
        if (values.empty()) return may_lack ? Node{} : number(NAN);
        if (is_mean) return number(total(values) / static_cast<double>(values.size()));
        const auto [least, greatest] = std::minmax_element(values.begin(), values.end());
        return number(name == std::string_view("min") ? *least : *greatest);
      };
      const auto run = [&] {
        return call(name, {x, Value::ints(std::span<const int64_t>(axes))},
                    {{"keepdims", how.keepdims}, {"skip_missing", how.skip_missing}});
      };
      INFO("seed " << seed << ": " << name << " of " << x.pattern().str() << " along "
                   << text(array_of(axes, "int64")) << ", skipping " << how.skip_missing);
      if (name[0] == 'm' && !is_mean && has_empty_axis && !may_lack) {
        CHECK_FAILS(run(), VALUE, "has no elements");
      } else {
        REQUIRE(read_node(run()).str() == reduce(model, how).str());
      }
    }
  });
}

TEST_CASE("large arrays take the blocked, streamed and threaded ways") {
  const auto [rows, columns] = GENERATE(std::pair{1031, 1100}, std::pair{7, 100003},
                                        std::pair{400001, 3}, std::pair{300, 257});
  const ThreadLimit limit(3);
  const Array a = call("arange", {1.0 * rows * columns}).reshape({rows, columns});
  const Array b = call("arange", {rows * columns}, {{"dtype", "?int32"}}).reshape({columns, rows});
  b(columns - 2, 5).assign(array("null", "?int32"));
  const Array sum = call("add", {a, b.transpose()});
  const auto filled = values_of<double>(call("fill_missing", {sum, -1}));
  const auto shifted = values_of<double>(call("subtract", {a.flip(), a[0]}));
  const auto down = values_of<double>(call("sum", {a, 0}));
  const auto across = values_of<double>(call("max", {a, 1}));
  int64_t wrong = 0;
  for (int64_t i = 0, at = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j, ++at) {
      wrong +=
          filled[at] != (i == 5 && j == columns - 2 ? -1 : static_cast<double>(at + j * rows + i));
      wrong += shifted[at] != static_cast<double>(rows * columns - 1 - at - j);
    }
    wrong += across[i] != static_cast<double>(at - 1);
  }
  for (int64_t j = 0; j < columns; ++j) wrong += down[j] != rows * (j + columns * (rows - 1.0) / 2);
  CHECK(wrong == 0);
}
