// Reductions and scans.
#include "device/agree.hpp"
#include "lamina/support/format.hpp"
#include "lamina/support/job.hpp"
#include "lamina/values.hpp"

using namespace lamina;
using namespace lamina::test;

TEST_CASE("every reduction agrees, by rows and by columns") {
  Both both;
  both.let("r", "random_normal((40, 36), seed=1)").let("x", "mask(r, r > -1.5)");
  for (const char* name : {"sum", "prod", "mean", "var", "std", "min", "max", "argmin", "argmax",
                           "any", "all", "count_nonzero", "count"}) {
    for (const int axis : {0, 1}) both.agree(fmt::format("{}(x, axis={})", name, axis), {64, 1});
  }
  both.agree("sum(x, axis=1, skip_missing=False, keepdims=True)", {64, 1});
  both.agree("any(x > 1, axis=0, skip_missing=False)");
  both.agree("var(x[:, :2], axis=1, correction=1)", {64, 1});
  both.agree(
      "reduce(bitwise_xor, astype(r * 1000, int16), 1), reduce(bitwise_and, astype(r, int8)), "
      "reduce(bitwise_or, astype(r, int8))");
}

TEST_CASE("reductions take every type") {
  for (const char* type : {"bool", "int8", "uint16", "uint64", "float16", "float32", "complex64"}) {
    INFO(type);
    Both both;
    both.let("x", fmt::format("astype(random_integers(700, -9, 9, seed=2), '{}')", type));
    both.agree("sum(x), mean(x)", {8, 1});
    if (type[0] != 'c') both.agree("min(x), argmax(x)");
  }
  Both both;
  both.let("z", "random_normal(50, seed=3) + 1j * random_normal(50, seed=4)");
  both.agree("prod(z), var(z)", {256});
}

TEST_CASE("sums are right for every way of sharing the work") {
  Both both;
  both.let("all", "random_integers(60000, -1000, 1000, seed=5)");
  const std::pair<int, int> shapes[] = {{1, 60000}, {3, 19999}, {7, 4100},  {50, 1100},
                                        {400, 37},  {9000, 3},  {12000, 4}, {2, 2}};
  for (const auto& [rows, columns] : shapes) {
    INFO(rows << " by " << columns);
    both.let("x", fmt::format("all[:{}].reshape({}, -1)", rows * columns, rows));
    for (const char* text :
         {"sum(x, axis=0)", "sum(x, axis=1)", "argmin(x, axis=0)", "argmax(x, axis=1)"})
      both.agree(text);
  }
  both.let("x", "all[:5040].reshape(6, 7, 10, 12)");
  for (const char* text :
       {"sum(x, axis=(0, 2))", "sum(x.T, axis=1)", "sum(x[::-1, 1:, ::3], axis=(1, 3))",
        "argmax(x, axis=(1, 2))", "sum(all[1:])"}) {
    both.agree(text);
  }
}

TEST_CASE("empty reductions give their identities") {
  Both both;
  both.let("x", "zeros((0, 3))").let("v", array("[[], []]", "2 * var * float64"));
  for (const char* text :
       {"sum(x)", "sum(x, axis=0)", "prod(x, axis=1)", "mean(x, axis=0)", "max(v, axis=1)",
        "sum(v, axis=0)", "cumsum(x, axis=0)", "cumsum(v, axis=1)"}) {
    both.agree(text);
  }
  both.agree_to_fail("min(x)");
}

TEST_CASE("extremes mind NaN and ties, and products keep their range") {
  Both both;
  both.let("x", "concat([zeros(3000), [1, nan, 1, nan], zeros(3000)])")
      .let("same", "full(5000, inf)");
  both.agree("max(x), min(x), argmax(x), argmin(x), argmax(x[:3001]), argmin(same), argmax(same)");
  both.let("seesaw", "tile([1e200, 1e-200], 2000)").let("zero", "[-0.0, -0.0]");
  both.agree("prod(seesaw), cumprod(seesaw)[-1], prod(x), prod(same), prod(seesaw * 0)", {4096});
  both.agree("sum(zero), cumsum(zero)");
}

TEST_CASE("ragged reductions agree, with empty, missing and giant rows") {
  Both both;
  both.let("v", "[[1.5, 2, None], [], None, [4], [5, -6, 7, 8, 9]]");
  for (const char* name : {"sum", "mean", "var", "max", "argmin", "count"}) {
    for (const char* axis : {"0", "1", "None"})
      both.agree(fmt::format("{}(v, axis={})", name, axis), {16});
  }
  both.agree("sum(v, axis=1, skip_missing=False), sum(v, axis=0, skip_missing=False)");
  both.let("d", "[[[1, 2], [3]], [], [[], [4, 5, 6], [7]]]");
  for (const char* axis : {"0", "1", "2", "(0, 1)", "(0, 2)"})
    both.agree(fmt::format("sum(d, axis={0}), argmax(d, axis={0})", axis));

  both.let(
      "n",
      "concat([random_integers(900, 4, seed=6), [20000, 0, 1500, 9000], zeros(300, int64), [2]])");
  both.let("g", "unflatten(random_integers(sum(n), -50, 50, seed=7), n)");
  for (const char* text :
       {"sum(g, axis=1)", "argmax(g, axis=1)", "sum(g, axis=0)", "cumsum(g, axis=1)",
        "sum(g * n[:, None], axis=1)", "sum(g[900:902], axis=1)"}) {
    both.agree(text);
  }
}

TEST_CASE("a map is fused into its reduction") {
  Both both;
  both.let("a", "random_normal((60, 16), seed=8, dtype=float32)").let("b", "a[:9] + 1");
  const int64_t before = emulated("launches");
  both.agree("sum((a[:, None] - b) ** 2, axis=2)", {16});
  if (is_emulated()) CHECK(emulated("launches") == before + 1);
  both.agree("sqrt(sum(a * a, axis=0)), a - mean(a, axis=1, keepdims=True), argmin(abs(a))",
             {16, 1});
}

TEST_CASE("a sum of floats repeats exactly, and stays accurate") {
  Both both;
  both.let("x", "random_uniform(100000, seed=9, dtype=float32)");
  CHECK(difference(both.on_device("sum(x)"), both.on_device("sum(x)")) == "");
  both.agree("sum(x), sum(x.reshape(-1, 2), axis=0)", {4});
}

TEST_CASE("scans and differences agree") {
  Both both;
  both.let("x", "random_integers(45000, -9, 9, seed=10, dtype=int16)")
      .let("m", "x[:600].reshape(20, 30)");
  both.let("f", "mask(m / 4, m != 3)").let("v", "[[1.5, 2, None, 3], [], None, [4], [5, -6, 7]]");
  for (const char* text :
       {"cumsum(x)", "cumsum(x.reshape(9, -1), axis=1)", "cumsum(m, axis=0)", "cumsum(m.T)",
        "cumprod(m, axis=1)", "cumsum(m, axis=1, dtype=int8)",
        "cumulative_sum(f, axis=1, include_initial=True)",
        "cumulative_sum(x[:9], include_initial=True)", "cumsum(f, axis=0, dtype=float32)",
        "cumsum(v, axis=0)", "cumulative_prod(v, axis=1, include_initial=True)",
        "cumulative_sum(v, axis=0, include_initial=True)", "diff(m, 2)",
        "diff(f, axis=0, prepend=0)", "diff(v)", "diff(v, append=1)", "diff(m > 0)"}) {
    both.agree(text);
  }
}

TEST_CASE("positions past 32 bits are told apart") {
  // Only two of the lists are folded, since the emulator has no time for all.
  constexpr int64_t kLists = int64_t{5} << 28;
  const int64_t strides[] = {1000, 3, 1};
  backend::Job job(gpu().get(), {kLists / 5, 5, 7});
  const Array sums = Array::empty(Type("7 * int64")).to_device(gpu());
  const backend::Fold fold{backend::Fold::kSum, job.position({nullptr, 0, strides}), backend::kNone,
                           sums.data(), LAM_TAG_INT64};
  const backend::Stacks stacks{{kLists, 7, nullptr, 7 * kLists},
                               {1, 2, nullptr, 2},
                               job.upload(std::array{int64_t{1}, kLists - 1}),
                               nullptr,
                               {1, 7, nullptr, 7}};
  check(backend::gpu_of(gpu().get()).fold_columns(job.program(), fold, stacks));
  CHECK(sums[6].as<int64_t>() == (3 + 6) + ((kLists / 5 - 1) * 1000 + 4 * 3 + 6));

  if (is_emulated()) return;
  const Both both;
  both.agree(
      "sum(arange(5000000000, device=DEVICE) % 7), argmax(arange(5000000000, device=DEVICE))");
  CHECK(text(both.on_device(
            "astype(arange(2200000000, device=DEVICE), uint8).copy(order='F')[-2:]")) ==
        "[254, 255]");
}
