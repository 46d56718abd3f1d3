// Random streams on every target, and the makers. The Python tests compare them with NumPy.
#include "common.hpp"

namespace lamina::test {
namespace {

TEST_CASE("a random stream depends on the seed and the position alone") {
  struct Stream {
    const char* function;
    const char* dtype;
    Value high;
  };
  const Stream streams[] = {{"random_uniform", "float16", 3},
                            {"random_uniform", "float32", 3},
                            {"random_uniform", "float64", 3},
                            {"random_normal", "float32", 3},
                            {"random_normal", "float64", 3},
                            {"random_integers", "int32", 16000001},
                            {"random_integers", "uint64", (uint64_t{1} << 63) + 2}};
  constexpr int64_t kCount = 40001;
  constexpr int64_t kFirst = (int64_t{1} << 34) - 2001;  // where the counter's low word wraps
  for (const Stream& stream : streams) {
    INFO(stream.function << " " << stream.dtype);
    const auto draw = [&](int64_t count, int64_t skipped) {
      return call(stream.function, {count, 1, stream.high},
                  {{"seed", ~uint64_t{5}}, {"offset", kFirst + skipped}, {"dtype", stream.dtype}});
    };
    const ThreadLimit one(1);
    const Array expected = draw(kCount, 0);
    const ThreadLimit several(4);
    on_each_target([&] {
      CHECK(draw(kCount, 0).equals(expected));
      for (const int64_t skipped : {1, 2, 3, 1023}) {
        CHECK(draw(1030, skipped).equals(expected[Slice{skipped, skipped + 1030}]));
      }
    });
  }
}

TEST_CASE("random functions refuse ranges that they cannot serve") {
  CHECK_FAILS(call("random_uniform", {1, 2, 1}), VALUE, "above high");
  CHECK_FAILS(call("random_uniform", {1, -1e308, 1e308}), VALUE, "too large for float64");
  CHECK_FAILS(call("random_uniform", {1}, {{"dtype", "int8"}}), TYPE, "a real float type");
  CHECK_FAILS(call("random_uniform", {1}, {{"seed", -1}}), VALUE, "seed");
  CHECK_FAILS(call("random_uniform", {1}, {{"offset", -1}}), VALUE, "offset");
  CHECK_FAILS(call("random_uniform", {-1}), VALUE, "negative");
  CHECK_FAILS(call("random_normal", {1, 0, -1}), VALUE, "scale is negative");
  CHECK_FAILS(call("random_integers", {1, 3, 3}), VALUE, "no integer");
  CHECK_FAILS(call("random_integers", {1, 1.5}), TYPE, "must be an integer");
  CHECK_FAILS(call("random_integers", {1, 257}, {{"dtype", "uint8"}}), VALUE, "uint8 cannot hold");
}

TEST_CASE("the makers at their edges") {
  CHECK(text(call("linspace", {-1e308, 1e308, 3})) == "[-1e+308, 0.0, 1e+308]");
  CHECK(text(call("linspace", {0, 256, 2, false}, {{"dtype", "uint8"}})) == "[0, 128]");
  CHECK_FAILS(call("linspace", {0, 256}, {{"dtype", "uint8"}}), VALUE, "uint8");
  CHECK_FAILS(call("linspace", {0, 1, -1}), VALUE, "num is negative");
  const Array ones = call("ones", {Value::ints({2, 2}), "int8"});
  for (const int64_t k : {INT64_MIN, INT64_MAX}) {
    CHECK(text(call("eye", {1, 2, k})) == "[[0.0, 0.0]]");
    CHECK(call("tril", {ones, k}).equals(ones) == (k > 0));
    CHECK(call("triu", {ones, k}).equals(ones) == (k < 0));
  }
  CHECK(show(call("tril", {array("[[null, null], [3, 4]]")})) ==
        "[[null, 0], [3, 4]]: 2 * 2 * ?int64");
  CHECK_FAILS(call("tril", {array("[[1], []]")}), VALUE, "two fixed dimensions");
  CHECK_FAILS(call("eye", {int64_t{1} << 40}), VALUE, "");
  CHECK_FAILS(call("meshgrid", {ones}), VALUE, "one dimension");
  CHECK(show(call("zeros_like", {array("[[1, null], null, [2]]")})) ==
        "[[0, 0], null, [0]]: 3 * ?var * ?int64");
  CHECK(text(call("ones_like", {array(R"([{"a": 5, "b": [2, 3]}, {"a": 6, "b": []}])")})) ==
        R"([{"a": 1, "b": [1, 1]}, {"a": 1, "b": []}])");
}

TEST_CASE("ones_like does not show the lengths of lists under a missing record") {
  const Array x = array(R"([{"a": [5]}, {"a": [6, 7]}])", "2 * {a : var * int8}");
  const Array masked = call("mask", {x, array("[true, false]")});
  CHECK(text(call("ones_like", {masked})) == R"([{"a": [1]}, {"a": []}])");
}

}  // namespace
}  // namespace lamina::test
