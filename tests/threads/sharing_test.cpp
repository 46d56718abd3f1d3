// Threads that use the same things at once. ThreadSanitizer finds more in these than the checks do.
#include <cstring>

#include "common.hpp"
#include "lamina/expr.hpp"
#include "lamina/file.hpp"
#include "lamina/select.hpp"

namespace lamina::test {
namespace {

constexpr int kThreads = 4;

TEST_CASE("first uses in a new process", "[.]") {
  CHECK(together(kThreads, [](int i) {
          const Type type = Type::define(new_name(), Type("2 * int8"));
          EXPECT(Type(type.str()) == type);
          EXPECT(text(load_bytes("[1, 2]", {.format = "json"})) == "[1, 2]");
          EXPECT(eval("sum(arange(10) * k)", {{"k", i}}).as<int>() == 45 * i);
          EXPECT(eval("sum(ones((40, 40)) @ ones((40, 40)))").as<double>() == 40 * 40 * 40);
          EXPECT(eval("real(fft(ones(30)))[0]").as<double>() == 30);
        }) == "");
}

TEST_CASE("threads may race for the first use of everything", "[native]") {
  for (int i = 0; i < 3; ++i) CHECK(run_afresh("first uses in a new process") == 0);
}

TEST_CASE("threads call every family of functions on the same arrays") {
  const ThreadLimit limit(3);
  const Array x = eval("sin(arange(14400))");
  const Array m = x.reshape({120, 120});
  const Array table = array(R"([{"k": "a long key, not in its slot", "v": [1, null]},
                                {"k": "b", "v": []}, {"k": "b", "v": [3]}])");
  const std::vector<const char*> texts{"exp(x) * x",
                                       "sum(m, axis=0)",
                                       "var(m, axis=1)",
                                       "argmax(x)",
                                       "sort(x)",
                                       "argsort(m)",
                                       "cumulative_sum(x)",
                                       "x[x > 0]",
                                       "m.T + m",
                                       "m @ m",
                                       "solve(m + eye(120), m)",
                                       "abs(fft(m))",
                                       "unique(t.k)",
                                       "sum(t.v, axis=1)",
                                       "t.v * 2",
                                       "convolve2d(m, ones((3, 3)))",
                                       "median(x)",
                                       "concat((t, t))",
                                       "take(x, argsort(x))",
                                       "astype(m, float32)"};
  const auto run = [&](size_t i) { return eval(texts[i], {{"x", x}, {"m", m}, {"t", table}}); };
  std::vector<Array> expected;
  for (size_t i = 0; i < texts.size(); ++i) expected.push_back(run(i));
  CHECK(together(3, [&](int thread) {
          for (size_t turn = 0; turn < texts.size(); ++turn) {
            const size_t i = (turn + thread) % texts.size();
            const Array result = run(i);
            // OpenBLAS rounds by its number of threads, which depends on who else is in it.
            EXPECT(result.equals(expected[i], LAM_EQUAL_MISSING) ||
                   eval("all(abs(a - b) < 1e-9)", {{"a", result}, {"b", expected[i]}}).as<bool>());
          }
        }) == "");
}

TEST_CASE("whichever thread drops the last reference frees a thing, once") {
  constexpr int kRounds = 100;
  std::atomic<int> freed = 0;
  struct Owner {
    std::vector<double> values = std::vector<double>(8, 1.0);
    std::shared_ptr<void> note;
  };
  std::vector<std::vector<Expr>> shares(kThreads);
  for (int round = 0; round < kRounds; ++round) {
    Owner owner{.note = std::shared_ptr<void>(nullptr, [&](void*) { ++freed; })};
    const double* const data = owner.values.data();
    const Array x =
        Array::wrap(Type("2 * 4 * float64"), Block::wrap(data, 64, 0, std::move(owner)));
    const Expr twice = x * 2;
    for (std::vector<Expr>& share : shares) share.push_back(twice + x);
  }
  CHECK(together(kThreads, [&](int i) {
          for (Expr& own : shares[i]) {
            const Expr taken = std::move(own);
            if (i % 2 == 0) EXPECT(total(taken.evaluate().transpose()) == 24);
            EXPECT(taken.dtype().str() == "float64");
          }
        }) == "");
  CHECK(freed == kRounds);
}

TEST_CASE("threads ask one array and one type for what they make on request") {
  for (int round = 0; round < 20; ++round) {
    const Array x = array(R"([[{"a": 1, "b": "text"}], []])");
    const Type type("N * {a: ?int64, b: string}");
    CHECK(together(kThreads, [&](int) {
            EXPECT(x.type().concrete());
            EXPECT(x.pattern().str() == "var * var * {a : int64, b : string}");
            EXPECT(type == Type(type.str()));
            EXPECT(text(x["b"]) == R"([["text"], []])");
          }) == "");
  }
}

TEST_CASE("typedefs are defined and found at once, and a name goes to one thread") {
  std::vector<std::string> names(50);
  for (std::string& name : names) name = new_name();
  std::atomic<size_t> wins = 0;
  CHECK(together(kThreads, [&](int i) {
          for (const std::string& name : names) {
            const auto define = [&] { Type::define(name, Type(std::to_string(i) + " * int8")); };
            const std::string outcome = unless_fails(define, LAM_ERROR_VALUE, "already defined");
            if (outcome == "no error") ++wins;
            EXPECT(outcome.empty() || outcome == "no error");
            EXPECT(Type("2 * " + name).datasize() < 2 * kThreads);
          }
        }) == "");
  CHECK(wins == names.size());
}

TEST_CASE("kernels are added to functions that other threads are calling and listing") {
  const FunctionTable table = FunctionTable::make();
  const Function twice = table.add_element("twice", [](double x) { return 2 * x; });
  const Array x = ramp(4);
  constexpr int kRounds = 30;
  CHECK(together(kThreads, [&](int i) {
          for (int round = 0; round < kRounds; ++round) {
            const std::string dtype = "fixed_bytes(size=" + std::to_string(1 + i * kRounds + round);
            table.add_general("twice", "... * " + dtype + ") -> ... * " + dtype + ")",
                              [](std::span<const Array> given) { return given[0]; });
            const auto own = table.add_element(new_name(), [=](double y) { return y + i; });
            EXPECT(total(own({twice({x})})) == 12 + 4 * i);
            for (const Function& listed : Function::all(table.get())) {
              EXPECT(!table[listed.name()].kernels().empty());
            }
          }
        }) == "");
  CHECK(twice.kernels().size() == 1 + kThreads * kRounds);
}

TEST_CASE("kernels that are not thread-safe never overlap") {
  const ThreadLimit limit(3);
  const FunctionTable table = FunctionTable::make();
  int64_t calls = 0;
  const KernelOptions slow{.nanoseconds = 1e6};
  const std::vector<Function> kernels{
      table.add_element(
          "element", [&](double x) { return ++calls, x; }, slow),
      table.add_core(
          "core", "... * float64 -> ... * float64",
          [&](std::span<const Core> x) { x[1].at<double>() = 0, ++calls; }, slow),
      table.add_general(
          "general", "... * float64 -> ... * float64",
          [&](std::span<const Array> x) { return ++calls, x[0]; }, slow)};
  const Array x = ramp(200);
  CHECK(together(kThreads, [&](int) {
          for (const Function& kernel : kernels) kernel({x});
        }) == "");
  CHECK(calls == kThreads * 3 * 200);
}

TEST_CASE("threads evaluate, extend, store and explain the same pending expressions") {
  const Array x = ramp(1000);
  for (int round = 0; round < 20; ++round) {
    const Expr shared = x * 2 + 1;
    const Expr sum = Expr::call("sum", {shared});
    const Expr scaled = shared / sum;
    CHECK(together(5, [&](int i) {
            const Array target = Array::empty(Type("1000 * float64"));
            if (i == 0) EXPECT(explain(scaled).find("pass") != std::string::npos);
            if (i == 1) EXPECT(total(shared[Slice{0, 10}]) == 100);
            if (i == 2) scaled.evaluate_if_it_reads(x);
            if (i == 3) shared.store(target);
            EXPECT((sum + i).as<double>() == 1e6 + i);
            EXPECT(scaled[0].as<double>() == 1e-6);
          }) == "");
  }
}

TEST_CASE("threads fill the caches of plans and of dispatch, and push each other's out") {
  const std::vector<const char*> dtypes{"int8",   "int16",  "int32",   "int64",   "uint8",
                                        "uint16", "uint32", "float16", "float32", "float64"};
  const Array ones = eval("ones(3)");
  CHECK(together(kThreads, [&](int) {
          for (const char* left : dtypes) {
            for (const char* right : dtypes) {
              const Array x = ones.copy(Type(left));
              const Array y = ones.copy(Type(right));
              EXPECT(total(call("multiply", {x, y})) == 3);
              EXPECT(total(x * y + x) == 6);
              EXPECT(total(x + y + y) == 9);
              EXPECT(total(x - y + y) == 3);
            }
          }
        }) == "");
}

TEST_CASE("settings change while other threads compute with large blocks") {
  const ThreadLimit limit(3);
  const std::string target = lam_simd_target();
  const int64_t cache_limit = lam_cache_limit();
  std::atomic<int> computing = kThreads - 1;
  CHECK(together(kThreads, [&](int i) {
          for (int turn = 0; i == 0 && computing > 0; ++turn) {
            const char* name = lam_simd_available(turn % 3);
            if (name != nullptr) check(lam_set_simd_target(name, std::strlen(name)));
            check(lam_set_thread_limit(1 + turn % 4));
            check(lam_set_cache_limit(turn % 5 * 200'000));
            if (turn % 7 == 0) lam_cache_trim();
            std::this_thread::yield();
          }
          const std::shared_ptr<void> done(nullptr, [&](void*) { computing -= i == 0 ? 0 : 1; });
          for (int64_t count = 20'000; i != 0 && count < 20'006; ++count) {
            const Array x = ramp(count);
            EXPECT(total(call("sort", {Array(x * 2 - x)})) == ramp_total(count));
            EXPECT(call("cumulative_sum", {x})[-1].as<double>() == ramp_total(count));
          }
        }) == "");
  check(lam_set_simd_target(target.data(), target.size()));
  check(lam_set_cache_limit(cache_limit));
}

TEST_CASE("threads assign strings and lists to different elements") {
  const Array texts = Array::empty(Type("string"), {kThreads});
  const Array lists = Array::empty(Type("{a: array * string}"), {kThreads});
  const auto word = [](int i, int round) {
    return '"' + std::string(20 + round * 97 % 9000, static_cast<char>('a' + i)) + '"';
  };
  CHECK(together(kThreads, [&](int i) {
          for (int round = 0; round < 100; ++round) {
            assign(texts[i], word(i, round));
            assign(lists[i], R"({"a": [)" + word(i, round) + "]}");
            EXPECT(text(texts[i]) == word(i, round));
            EXPECT(text(lists[i]["a"][0].copy()) == word(i, round));
          }
        }) == "");
}

TEST_CASE("threads write optional elements whose validity bits share bytes") {
  using Write = std::function<void(const Array&, const Array&)>;
  const std::vector<Write> ways{
      [](const Array& own, const Array& values) { own.assign(values); },
      [](const Array& own, const Array& values) { call("add", {values, 0}, {{"out", own}}); },
      [](const Array& own, const Array& values) { (values * 2 - values).store(own); },
      [](const Array& own, const Array& values) {
        call("max", {values(Slice{}, new_axis)}, {{"axis", 1}, {"out", own}});
      },
      [](const Array& own, const Array& values) {
        select_assign(own, {call("arange", {own.length()})}, values);
      },
      [](const Array& own, const Array& values) {
        for (int64_t i = 0; i < own.length(); i += 1 + i / 4) assign(own[i], "7");
        own.assign(values);
      }};
  const int64_t length = GENERATE(1, 3, 67, 2051);
  const bool interleaves = GENERATE(false, true);
  const Array all = Array::empty(Type("?int64"), {kThreads * length});
  CHECK(together(kThreads, [&](int i) {
          const Array own =
              all[interleaves ? Slice{i, {}, kThreads} : Slice{i * length, (i + 1) * length}];
          for (size_t round = 0; round < 2 * ways.size(); ++round) {
            const Array values = eval("where((arange(n) + k) % 2 == 0, arange(n), null)",
                                      {{"n", length}, {"k", round + i}});
            ways[round / 2](own, values);
            // Each of these reads the bits in its own way.
            EXPECT(own.equals(values, LAM_EQUAL_MISSING));
            EXPECT(text(own[Slice{-2}]) == text(values[Slice{-2}]));
            for (const char* reading :
                 {"x + 1", "sum(x)", "is_missing(x)", "sort(x)", "x[[0, -1]]", "fill_missing(x, 0)",
                  "concat((x, x))", "drop_missing(x)"}) {
              if (round % 6 > 1) break;
              EXPECT(eval(reading, {{"x", own}})
                         .equals(eval(reading, {{"x", values}}), LAM_EQUAL_MISSING));
            }
          }
        }) == "");
}

}  // namespace
}  // namespace lamina::test
