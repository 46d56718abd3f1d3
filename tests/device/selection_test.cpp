// Taking, filtering, joining and sorting.
#include "device/agree.hpp"
#include "lamina/select.h"
#include "lamina/support/format.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

Both samples() {
  Both both;
  both.let("m", "random_integers((9, 14), -50, 50, seed=1)").let("f", "mask(m / 4, m % 5 != 0)");
  both.let("v", "[[1.5, 2, None, 3], [], None, [4], [5, -6, 7]]")
      .let("i", "[3, -1, 0, 3]")
      .let("gaps", "[1, None, -2]");
  both.let("t",
           array(R"([{"a": 1, "b": [2.5]}, null, {"a": null, "b": []}, {"a": 4, "b": [5, 6]}])",
                 "4 * ?{a: ?int32, b: var * float64}"));
  both.let("s", array("[(1, 2.5), (3, 4), (5, 6), (7, 8)]", "4 * (int8, float64)"));
  return both;
}

}  // namespace

TEST_CASE("indices take the same items") {
  const Both both = samples();
  for (const char* text : {"m[i]",
                           "m[:, i]",
                           "m[i, i]",
                           "m.T[i, 1:]",
                           "m[::-2, ::3][i, i]",
                           "take(m, i)",
                           "f[gaps]",
                           "m[:, gaps]",
                           "m[[2, 0]]",
                           "take(f, [1, 1], 1)",
                           "m[astype(abs(i), uint8)]",
                           "m[i[:0]]",
                           "v[i]",
                           "v[gaps]",
                           "v[i[::2], 0]",
                           "t[i]",
                           "t[gaps]",
                           "s[i]",
                           "astype(m, '>int16')[i]",
                           "take_along_axis(f, abs(m[:, :3]) % 14, 1)",
                           "take_along_axis(m, m[:2] % 9, 0)",
                           "v[argsort(v)]",
                           "take(m, unflatten(i, [1, 3]), 0)"}) {
    both.agree(text);
  }
  for (const char* text :
       {"m[i * 4]", "m[:, [1, 14]]", "m[astype(i, uint64)]", "take_along_axis(m, m, 1)", "m[f]"})
    both.agree_to_fail(text);
}

TEST_CASE("masks keep the same items") {
  Both both = samples();
  both.let("long", "random_normal(20000, seed=2, dtype=float32)");
  for (const char* text :
       {"long[long > 1]", "long[long > 9]", "m[m > 0]", "f[f > 0]", "m[m[:, 0] > 0]",
        "m[:, m[0] > 0]", "v[v > 1.5]", "t[i > 0]", "i[[True, False, True, True]]",
        "compress(m[0] > 0, m, 1)", "compress(m > 0, m, 1)", "nonzero(m > 20)", "nonzero(v)",
        "drop_missing(f, 1)", "drop_missing(v)", "drop_missing(t)"}) {
    both.agree(text);
  }
}

TEST_CASE("arrays are joined, repeated and padded") {
  const Both both = samples();
  for (const char* text : {"concat([m, f])",
                           "concat([m, m], 1)",
                           "stack([m, m * 2], 1)",
                           "concat([v, v])",
                           "concat([v, v], 1)",
                           "concat([t, t])",
                           "concat([s, s])",
                           "tile(m, (2, 1))",
                           "tile(v, 2)",
                           "repeat(m, 2, 1)",
                           "repeat(i, abs(i))",
                           "roll(f, 3, 1)",
                           "roll(v, 1, 1)",
                           "flatten(v)",
                           "lengths(v)",
                           "pad(v)",
                           "pad(v, fill_value=0)",
                           "unflatten(i, abs(i[:2]))",
                           "records([i, t], ['x', 'y'])",
                           "unstack(m[:2])",
                           "count(t)",
                           "flip(f)"}) {
    both.agree(text);
  }
}

TEST_CASE("sorts are stable, with NaN and then missing last") {
  Both both = samples();
  both.let("odd", "[0.0, nan, -0.0, None, inf, 3, -inf, nan, 0.0, None, -2]")
      .let("long", "random_integers(5000, 300, seed=3, dtype=uint16)");
  both.let("ends", "[9223372036854775807, None, -9223372036854775808, 0, 9223372036854775807]");
  both.let("g", "unflatten(long[:700], [0, 33, 1, 64, 600, 2])");
  for (const char* x :
       {"odd", "ends", "long", "g", "v", "m > 0", "astype(odd, float16)", "astype(ends, uint64)"}) {
    for (const char* descending : {"False", "True"}) {
      both.agree(
          fmt::format("sort({0}, descending={1}), argsort({0}, descending={1})", x, descending));
    }
  }
  for (const char* text : {"sort(f, 0)", "argsort(m, None)", "argsort(v, 0)", "sort(v, 0)",
                           "sort(m[:0])", "top_k(f, 3)", "top_k(v, 2, mode='smallest')"})
    both.agree(text);
}

TEST_CASE("assignment through masks and indices agrees, and the last of equal indices wins") {
  const char* const cases[][3] = {{"m", "m > 0", "array(7)"},
                                  {"f", "f < 0", "array(None)"},
                                  {"m", "i", "f[:4] * 0 + fill_missing(m[:4], 0)"},
                                  {"m", "gaps", "m[0] * 2"},
                                  {"f", "i", "f[1]"},
                                  {"v", "v > 2", "array(0.5)"},
                                  {"m.T", "i", "m.T[4:8] + 1"},
                                  {"t", "i[1:3]", "t[::3]"},
                                  {"s", "i", "s[::-1]"}};
  for (const auto& [target, key, source] : cases) {
    INFO(target << "[" << key << "] = " << source);
    const Both both = samples();
    Array results[2];
    std::string messages[2];
    for (const auto side : {&Both::on_host, &Both::on_device}) {
      const size_t which = side == &Both::on_host ? 0 : 1;
      results[which] = (both.*side)(target);
      const Array index = (both.*side)(key);
      const lam_selector selector{{}, index.get()};
      messages[which] = message_of([&] {
        check(lam_select_assign(results[which].get(), &selector, 1, (both.*side)(source).get()));
      });
    }
    CHECK(messages[1] == messages[0]);
    CHECK(difference(results[1], results[0]) == "");
  }
}

TEST_CASE("one value is stored at indices without sorting them") {
  const Array target = Both().on_device("zeros(9, int64, device=DEVICE)");
  const Array index = Both().on_device("arange(999, device=DEVICE) % 3 * 4");
  const Array value = array("7").to_device(gpu());
  const lam_selector selector{{}, index.get()};
  const int64_t before = emulated("launches");
  check(lam_select_assign(target.get(), &selector, 1, value.get()));
  CHECK(emulated("launches") - before <= 3);
  CHECK(text(target) == "[7, 0, 0, 0, 7, 0, 0, 0, 7]");
}

TEST_CASE("a single value of the host goes to the device with the call") {
  Both both;
  both.let("here", array("2"), array("2")).let("there", "array(3)").let("out", "[0]");
  for (const char* text : {"stack([here, there])", "concat([there, here], None)",
                           "records([here, there], ndim=0)", "cumsum(here, out=out)"}) {
    both.agree(text);
  }
}
