// Stopping long calls. A call that is "endless" here would take hours.
#include "lamina/interrupt.hpp"

#include <limits>

#include "common.hpp"
#include "lamina/expr.hpp"
#include "lamina/file.hpp"
#include "lamina/parallel.hpp"
#include "lamina/select.hpp"
#include "lamina/support/sanitizers.hpp"

namespace lamina::test {
namespace {

constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

/// While it lives, this thread's calls go on for so many questions.
class StopAfter {
 public:
  explicit StopAfter(int64_t answers, int64_t nanoseconds = 0)
      : left_(answers), scope_({goes_on, this, nanoseconds}) {}

  int64_t questions() const { return questions_; }
  bool has_refused() const { return left_ < 0; }
  bool was_asked_elsewhere() const { return elsewhere_; }

 private:
  static lam_bool goes_on(void* context) {
    StopAfter& self = *static_cast<StopAfter*>(context);
    if (std::this_thread::get_id() != self.thread_) self.elsewhere_ = true;
    ++self.questions_;
    return --self.left_ >= 0 ? 1 : 0;
  }

  int64_t left_;
  int64_t questions_ = 0;
  std::thread::id thread_ = std::this_thread::get_id();
  std::atomic<bool> elsewhere_ = false;
  InterruptScope scope_;
};

/// "" if it stops at the third question, which comes on this thread.
std::string unless_stopped(const std::function<void()>& body) {
  const StopAfter stop(2);
  return unless_fails(body, LAM_ERROR_CANCELLED, "interrupted") +
         (stop.was_asked_elsewhere() ? "asked on another thread" : "");
}

/// Stops `body` at its first question, and then ever later until it ends, on two threads.
/// `is_intact` is called after each time.
void stop_everywhere(const std::function<void()>& body, const std::function<bool()>& is_intact) {
  const ThreadLimit limit(2);
  // A worker could do all while the caller waits for a core, and no question would come. Inside a
  // task, the work is cut up alike, but the caller is left with all of it.
  std::string surprise = "it did not run";
  parallel_for(2, kLong, [&](int64_t task) {
    const StopAfter stop(0);
    if (task == 0) surprise = unless_fails(body, LAM_ERROR_CANCELLED, "interrupted");
  });
  REQUIRE(surprise == "");
  for (int64_t answers = 0;; answers += 1 + answers / 2) {
    REQUIRE(is_intact());
    try {
      const StopAfter stop(answers);
      body();
      CHECK_FALSE(stop.has_refused());
      return;
    } catch (const Error& error) {
      INFO(error.what());
      REQUIRE(error.kind() == LAM_ERROR_CANCELLED);
    }
  }
}

TEST_CASE("a check belongs to its thread, and swaps nest") {
  lam_interrupt_swap(nullptr);
  CHECK(lam_interrupt_poll() == nullptr);
  {
    const StopAfter stop(0);
    CHECK_FAILS(poll_interrupt(), CANCELLED, "interrupted");
    CHECK(together(1, [](int) { poll_interrupt(); }) == "");
    {
      const InterruptScope none;
      CHECK(lam_interrupt_poll() == nullptr);
    }
    CHECK_FAILS(poll_interrupt(), CANCELLED, "interrupted");
    CHECK(stop.questions() == 2);
  }
  CHECK(lam_interrupt_poll() == nullptr);
}

TEST_CASE("a check is asked no more often than it says, and never by a small call") {
  const Array x = ramp(10);
  {
    const StopAfter stop(0);
    CHECK(total(call("sort", {call("add", {x, x})})) == 90);
    CHECK(stop.questions() == 0);
  }
  const StopAfter stop(kNever, kNever);
  parallel_for(1000, kLong, [](int64_t) {});
  CHECK(stop.questions() == 0);
}

TEST_CASE("endless tasks stop, also on the other threads") {
  const ThreadLimit limit(GENERATE(1, 3));
  CHECK(unless_stopped([] { parallel_for(kNever / 2, kNever, [](int64_t) {}); }) == "");
  CHECK(unless_stopped([] { parallel_for(kNever / 2, 0, [](int64_t) {}); }) == "");
  const auto spin = [](int64_t) {
    while (true) poll_interrupt();
  };
  CHECK(unless_stopped([&] { parallel_for(6, kLong, spin); }) == "");
  CHECK(unless_stopped(
            [&] { parallel_for(6, kLong, [&](int64_t) { parallel_for(6, kLong, spin); }); }) == "");
}

TEST_CASE("a caller that only waits for a worker still asks its check") {
  const ThreadLimit limit(2);
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<bool> has_worker = false;
  CHECK(unless_stopped([&] {
          parallel_for(2, kLong, [&](int64_t) {
            if (std::this_thread::get_id() == caller) return has_worker.wait(false);
            has_worker = true;
            has_worker.notify_all();
            while (true) poll_interrupt();
          });
        }) == "");
}

// Unoptimised and instrumented, the first few tasks of these take minutes.
#if !defined(LAMINA_THREAD_SANITIZER) && !defined(LAMINA_ADDRESS_SANITIZER)
TEST_CASE("endless functions stop", "[native]") {
  const ThreadLimit limit(GENERATE(1, 3));
  const Array rows = ramp(4096).broadcast({100'000'000'000, 4096});
  const Array deep = ramp(1 << 20).broadcast({10'000, 10'000, 1 << 20});
  const Array matrices = eval("eye(200)").broadcast({1'000'000, 200, 200});
  for (const char* text :
       {"sum(rows, axis=0)", "sum(sin(rows), axis=0)", "argmax(rows, axis=0)",
        "max(deep[:1000, :1000], axis=2)", "var(deep[:1000, :1000], axis=2)", "count_nonzero(rows)",
        "all(rows >= 0, axis=0)", "det(matrices)", "vecdot(deep[:300, :300], deep[:300, :300])"}) {
    INFO(text);
    CHECK(unless_stopped(
              [&] { eval(text, {{"rows", rows}, {"deep", deep}, {"matrices", matrices}}); }) == "");
  }
  CHECK(unless_stopped([&] { rows.equals(rows); }) == "");
  CHECK(total(ramp(100'000)) == ramp_total(100'000));
}
#endif

TEST_CASE("a series of steps stops, though each is a single task") {
  const ThreadLimit limit(1);
  const Array x = eval("sin(arange(300000))");
  CHECK(unless_stopped([&] { call("argsort", {x}); }) == "");
  CHECK(unless_stopped([] { eval("matrix_power(eye(400), 2**40)"); }) == "");
}

TEST_CASE("users' kernels of each form stop") {
  const ThreadLimit limit(GENERATE(1, 3));
  const KernelOptions options{.thread_safe = GENERATE(false, true), .nanoseconds = 200};
  const FunctionTable table = FunctionTable::make();
  std::atomic<int64_t> calls = 0;
  const auto same = [&](double x) noexcept { return ++calls, x; };
  const auto plus = [&](double x, double y) { return ++calls, x + y; };
  const auto first = [&](std::span<const Core> x) { ++calls, x[1].at<double>() = 0; };
  const auto whole = [&](std::span<const Array> x) { return ++calls, x[0]; };
  const Function element = table.add_element("element", same, options);
  const Function fold = table.add_element("fold", plus, options);
  const char* const signature = "... * N * float64 -> ... * float64";
  const Function core = table.add_core("core", signature, first, options);
  const Function general =
      table.add_general("general", "... * N * T -> ... * N * T", whole, options);

  const Array endless = ramp(4096).broadcast({100'000'000'000, 4096});
  CHECK(unless_stopped([&] {
          Expr::call("sum", {Expr::call(element, {endless})}, {{"axis", 0}}).evaluate();
        }) == "");
  CHECK(unless_stopped([&] { call("reduce", {fold, endless}, {{"axis", 0}}); }) == "");

  // These have results in memory, so they are finite. With one thread they stop long before the
  // end.
  const ThreadLimit alone(1);
  const auto calls_of = [&](const Function& function, const Array& x) {
    calls = 0;
    CHECK(unless_stopped([&] { function({x}); }) == "");
    return calls.load();
  };
  CHECK(calls_of(element, ramp(100'000)) < 10'000);
  CHECK(calls_of(core, ramp(100'000).reshape({-1, 2})) < 10'000);
  CHECK(calls_of(general, ramp(200).reshape({-1, 2})) < 10);
  const Array ragged = eval("unflatten(zeros(10**4), 2 * arange(100) + 1)");
  CHECK(calls_of(table.add_core("slow", signature, first, {.nanoseconds = 1e4}), ragged) < 10);
}

TEST_CASE("a kernel that was interrupted does not run again to find a place") {
  const FunctionTable table = FunctionTable::make();
  int calls = 0;
  const auto spin = [&] {
    for (++calls; true;) poll_interrupt();
  };
  const KernelOptions options{.thread_safe = true};
  const auto element = table.add_element("element", [&](double x) { return spin(), x; }, options);
  const auto core = table.add_core(
      "core", "... * N * float64 -> ... * float64", [&](std::span<const Core>) { spin(); },
      options);
  const Array x = ramp(6).reshape({3, 2});
  CHECK(unless_stopped([&] { element({x}); }) == "");
  CHECK(unless_stopped([&] { core({x}); }) == "");
  CHECK(calls == 2);
}

TEST_CASE("a kernel that is not thread-safe runs with no check") {
  const FunctionTable table = FunctionTable::make();
  const StopAfter stop(kNever);
  const Function asks = table.add_element("asks", [&](double) {
    const int64_t before = stop.questions();
    poll_interrupt();
    return stop.questions() - before;
  });
  CHECK(text(asks({ramp(2)})) == "[0, 0]");
}

TEST_CASE("functions that are stopped anywhere leave their inputs, and work afterwards") {
  const Array x = eval("sin(arange(40000))");
  const Array copy = x.copy();
  for (const char* text :
       {"exp(x) + 1", "sum(exp(x))", "sort(x)", "argsort(x)", "median(x)", "unique(round(x * 9))",
        "cumulative_sum(reshape(x, (200, 200)), axis=1)", "x[x > 0]", "concat((x, x, x, x))",
        "abs(fft(reshape(x, (200, 200))))", "inv(reshape(x, (-1, 2, 2)) + 3 * eye(2))",
        "convolve2d(reshape(x, (200, 200)), ones((3, 3)))"}) {
    INFO(text);
    const Array expected = eval(text, {{"x", x}});
    Array result;
    stop_everywhere([&] { result = eval(text, {{"x", x}}); },
                    [&] { return !result && x.equals(copy); });
    CHECK(result.equals(expected));
  }
}

TEST_CASE("an interrupted expression stays pending, and can be evaluated later") {
  const Array x = ramp(300'000);
  const Expr sum = Expr::call("sum", {x + 1});
  stop_everywhere([&] { sum.evaluate(); }, [&] { return sum.pending(); });
  CHECK(sum.as<double>() == ramp_total(300'001));
}

TEST_CASE("an interrupted assignment changes nothing") {
  constexpr int64_t kCount = 70'000;
  const auto whole_or_not = [&](const Array& target, const std::function<void()>& assign) {
    const Array before = target.copy();
    stop_everywhere(assign, [&] { return target.equals(before); });
    CHECK(!target.equals(before));
  };
  const Array texts = Array::empty(Type("string"), {kCount});
  const Array other = array(R"("a text that is too long for a slot")");
  whole_or_not(texts, [&] { texts.assign(other); });
  const Array x = ramp(kCount);
  whole_or_not(x, [&] { x.assign(x.flip()); });
  const Array positions = call("arange", {kCount});
  whole_or_not(x, [&] { select_assign(x, {positions}, positions); });
}

TEST_CASE("building, printing, copying, saving and loading stop") {
  // A worker could end so short a copy while this thread waits for a core, and so is never asked.
  const ThreadLimit limit(1);
  const Array x = ramp(1000).broadcast({300, 1000});
  Builder builder;
  record(text(x(Slice{}, Slice{0, 2}).broadcast({4, 300, 2})), builder);
  CHECK(unless_stopped([&] { builder.finish(); }) == "");
  CHECK(unless_stopped([&] { text(x); }) == "");
  CHECK(unless_stopped([&] { x.broadcast({20, 300, 1000}).copy(); }) == "");
  const std::string json = save_bytes(x[0], {.format = "json"});
  const StopAfter stop(0);
  CHECK_FAILS(save_bytes(x, {.format = "json"}), CANCELLED, "interrupted");
  CHECK_FAILS(load_bytes(json, {.format = "json"}), CANCELLED, "interrupted");
}

TEST_CASE("a check may call Lamina, and has no check meanwhile") {
  const ThreadLimit limit(3);
  const Array x = ramp(300'000);
  int64_t right_answers = 0;
  const lam_interrupt_check computes = [](void* count) -> lam_bool {
    if (total(ramp(70'000)) == ramp_total(70'000)) ++*static_cast<int64_t*>(count);
    return 1;
  };
  const InterruptScope scope({computes, &right_answers, 0});
  const ThreadLimit alone(1);
  CHECK(Expr::call("sum", {x + 1 > 0}).as<int64_t>() == 300'000);
  CHECK(right_answers > 0);
}

}  // namespace
}  // namespace lamina::test
