// The ways past the engine's general path, on arrays that end where their memory does.
#include <algorithm>
#include <complex>
#include <functional>
#include <numeric>

#include "kernels/common.hpp"
#include "lamina/expr_functions.hpp"
#include "lamina/parts.hpp"
#include "lamina/select.hpp"

namespace lamina::test {
namespace {

std::vector<double> scattered(int64_t count) {
  std::vector<double> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<double>((i * 7919 + 13) % 10'007);
  return values;
}

TEST_CASE("short ways: reductions and selections of a line agree with plain loops") {
  on_each_target([] {
    for (const int64_t count : {1, 31, 64, 65, 1025, 9001}) {
      CAPTURE(count);
      const std::vector<double> values = scattered(count);
      const Array x = array_of(values, "float64");
      const auto greatest = std::ranges::max_element(values);
      const double sum = std::accumulate(values.begin(), values.end(), 0.0);
      for (const Array& line : {x, x.flip().copy().flip()}) {
        CHECK(values_of<double>(call("sum", {line}))[0] == sum);
        CHECK(values_of<double>(call("max", {line}))[0] == *greatest);
        CHECK(values_of<int64_t>(call("argmax", {line}))[0] == greatest - values.begin());
      }

      std::vector<double> kept;
      std::vector<int64_t> positions;
      for (int64_t i = 0; i < count; ++i) {
        if (values[i] >= 7000) continue;
        kept.push_back(values[i]);
        positions.push_back(i);
      }
      const Array mask = call("less", {x, 7000});
      const Array indices = call("nonzero", {mask});
      CHECK(values_of<int64_t>(indices) == positions);
      CHECK(values_of<int64_t>(call("count_nonzero", {mask}))[0] == std::ssize(kept));
      CHECK(values_of<double>(select(x, {mask})) == kept);
      CHECK(values_of<double>(select(x, {indices})) == kept);
      CHECK(values_of<double>(call("sum", {call("mask", {x, mask})}))[0] ==
            std::accumulate(kept.begin(), kept.end(), 0.0));
    }
  });
}

template <class T>
void check_mixed_arithmetic(std::string_view dtype, int64_t count) {
  const Array wide = call("astype", {array_of(scattered(3 * count), "float64"), dtype});
  const Array dense = wide(Slice{0, count}).copy();
  std::vector<Array> lines{dense, dense.flip(), wide(1),
                           wide(Slice{0, 2 * count - 1}).copy()(Slice{.step = 2}),
                           wide(Slice{.step = -3})};
  const Array small = call("subtract", {call("remainder", {dense, 200}), 100});
  for (const char* from : {"int8", "uint8", "int16", "uint16", "int32", "int64", "float32"}) {
    if (sizeof(T) == 4 &&
        (from == std::string_view("int32") || from == std::string_view("int64"))) {
      continue;
    }
    lines.push_back(call("astype", {call("astype", {small, "int64"}), from}));
  }
  const auto numbers = [&](const Array& line) {
    const std::vector<T> own = values_of<T>(call("astype", {line, dtype}));
    return line.ndim() == 0 ? std::vector<T>(count, own[0]) : own;
  };
  const auto check = [&](const char* name, const Array& x, const Array& y, const auto& formula) {
    std::vector<T> expected(count);
    std::ranges::transform(numbers(x), numbers(y), expected.begin(), formula);
    const Array actual = call(name, {x, y});
    INFO(name << " " << x.type().str() << " " << y.type().str());
    CHECK(values_of<std::byte>(actual) == values_of<std::byte>(array_of(expected, dtype)));
  };
  for (const Array& line : lines) {
    for (const Array& other : {lines[0], lines[3]}) {
      check("add", line, other, std::plus());
      check("subtract", other, line, std::minus());
      check("multiply", other, line, std::multiplies());
      check("divide", line, other, std::divides());
    }
  }
}

TEST_CASE("short ways: arithmetic reads each sort of line as a plain loop does") {
  on_each_target([] {
    for (const int64_t count : {1, 7, 48, 96, 211}) {
      check_mixed_arithmetic<float>("float32", count);
      check_mixed_arithmetic<double>("float64", count);
    }
  });
}

TEST_CASE("complex products round each real product, on every target") {
  on_each_target([] {
    for (const char* dtype : {"complex64", "complex128"}) {
      // The parts of each are equal, so a square has no real part unless a product is fused.
      const Array parts = call("divide", {array_of(scattered(37), "float64"), 7});
      const Array z = call("astype", {call("multiply", {parts, std::complex(1.0, 1.0)}), dtype});
      const Array product = call("multiply", {z, z});
      CHECK(text(call("count_nonzero", {call("real", {product})})) == "0");
      CHECK(values_of<std::byte>(product) == values_of<std::byte>(call("square", {z})));
    }
  });
}

TEST_CASE("short ways: cuts and picks of many lists agree with plain loops") {
  const ThreadLimit threads(1);  // so that these are several slabs
  std::vector<int64_t> lengths(17'000);
  for (size_t i = 0; i < lengths.size(); ++i) lengths[i] = 1 + i * 31 % 67;
  const std::vector<double> values = scattered(std::reduce(lengths.begin(), lengths.end()));
  std::vector<double> steps;
  std::vector<double> lasts;
  std::vector<double> tails;
  const double* row = values.data();
  for (const int64_t length : lengths) {
    for (int64_t i = 1; i < length; ++i) steps.push_back(row[i] - row[i - 1]);
    lasts.push_back(row[length - 1]);
    tails.push_back(std::accumulate(row + 1, row + length, 0.0));
    row += length;
  }
  const Array x = call("unflatten", {array_of(values, "float64"), array_of(lengths, "int64")});
  const Array later = x(Slice{}, Slice{.start = 1});
  const Array earlier = x(Slice{}, Slice{.stop = -1});
  CHECK((values_of<double>(unnest(call("subtract", {later, earlier})).values) == steps));
  CHECK((values_of<double>(call("sum", {later, 1})) == tails));
  CHECK((values_of<double>(x(Slice{}, -1).copy()) == lasts));
  CHECK((values_of<double>(x(Slice{}, Slice{.step = -1})(Slice{}, 0).copy()) == lasts));
}

TEST_CASE("short ways: a replayed graph takes the operands and numbers of its own call") {
  const std::vector<double> values = scattered(101);
  const Array x = array_of(values, "float64");
  const Array y = x.flip();
  for (const double factor : {2.0, 2.0, 3.0, 3.0, 2.0}) {
    for (const bool is_same : {true, false, false, true}) {
      CAPTURE(factor, is_same);
      std::vector<double> expected(values.size());
      for (size_t i = 0; i < values.size(); ++i) {
        expected[i] = 2 * values[i] - factor * values[i] * values[is_same ? i : 100 - i];
      }
      const Expr result = 2.0 * x - factor * x * (is_same ? x : y);
      CHECK(values_of<double>(result.evaluate()) == expected);
      CHECK(explain(result).starts_with("pass 1, over (101): multiply"));
    }
  }
}

}  // namespace
}  // namespace lamina::test
