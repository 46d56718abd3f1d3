// Callbacks that call Lamina. A fault here is a deadlock, which the test's time limit ends.
#include "common.hpp"
#include "lamina/expr.hpp"
#include "lamina/parallel.hpp"

namespace lamina::test {
namespace {

constexpr const char* kSignature = "... * float64 -> ... * float64";
enum Form : uint8_t { kElement, kCore, kGeneral };

/// A kernel that says it is slow, so that one that is thread-safe gets other threads.
Function add(const FunctionTable& table, Form form, bool thread_safe,
             const std::function<double(double)>& body) {
  const KernelOptions options{.thread_safe = thread_safe, .nanoseconds = 1e6};
  if (form == kElement) return table.add_element(new_name(), body, options);
  if (form == kCore) {
    const auto core = [=](std::span<const Core> x) { x[1].at<double>() = body(x[0].at<double>()); };
    return table.add_core(new_name(), kSignature, core, options);
  }
  const auto general = [=](std::span<const Array> x) {
    return call("full", {Value::ints({}), body(x[0].as<double>())});
  };
  return table.add_general(new_name(), kSignature, general, options);
}

/// Uses everything that has a lock.
void call_back_in(const FunctionTable& table) {
  const Array x = ramp(10'000);
  EXPECT(total(x * 2 + 1) == 1e8);
  EXPECT(Type::define(new_name(), Type("int8")).datasize() == 1);
  EXPECT(total(add(table, kElement, true, [](double y) { return y + 1; })({ramp(3)})) == 6);
  const Array texts = Array::empty(Type("1 * string"));
  assign(texts[0], R"("a text that is too long for a slot")");
  std::atomic<int64_t> sum = 0;
  parallel_for(10, kLong, [&](int64_t i) { sum += i; });
  EXPECT(sum == 45);
  lam_cache_trim();
}

TEST_CASE("each form of kernel may call functions, fuse, register and share work") {
  const ThreadLimit limit(3);
  const FunctionTable table = FunctionTable::make();
  const Function outer =
      add(table, GENERATE(kElement, kCore, kGeneral), GENERATE(false, true), [&](double x) {
        if (static_cast<int>(x) % 600 == 0) call_back_in(table);
        return x + 1;
      });
  const Array x = ramp(1201);
  CHECK(together(2, [&](int i) {
          const Array y = i == 0 ? outer({x}) : Array(Expr::call(outer, {x * 1}) + 0);
          EXPECT(total(y) == ramp_total(1202));
        }) == "");
}

TEST_CASE("kernels may call each other, whichever are thread-safe") {
  const ThreadLimit limit(3);
  const FunctionTable table = FunctionTable::make();
  const Form form = GENERATE(kElement, kCore, kGeneral);
  const Array one = ramp(1);
  const Array many = ramp(form == kElement ? 1100 : 8);
  const Function inner = add(table, form, false, [](double x) { return x + 1; });
  // On another thread, this one would wait for the outer one's turn to end.
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<int> elsewhere = 0;
  const Function middle = add(table, form, true, [&](double x) {
    if (std::this_thread::get_id() != caller) return ++elsewhere, 0.0;
    if (x == 0) std::this_thread::sleep_for(std::chrono::milliseconds(20));  // lets a worker come
    return x < 8 ? total(inner({one})) : 1.0;
  });
  const Function outer = add(table, form, false, [&](double) {
    return total(middle({many})) + Expr::call("sum", {Expr::call(middle, {many})}).as<double>();
  });
  CHECK(total(outer({one})) == 2 * static_cast<double>(many.length()));
  CHECK(elsewhere == 0);

  const Function free = add(table, form, true, [&](double) { return total(inner({one})); });
  CHECK(total(free({many})) == static_cast<double>(many.length()));
}

TEST_CASE("a kernel may call itself, and evaluate part of the expression that it is in") {
  const FunctionTable table = FunctionTable::make();
  const Form form = GENERATE(kElement, kCore, kGeneral);
  std::optional<Function> depth;
  depth = add(table, form, GENERATE(false, true), [&](double x) {
    return x == 0 ? 0 : 1 + total((*depth)({call("full", {1, x - 1})}));
  });
  CHECK(text((*depth)({ramp(4)})) == "[0.0, 1.0, 2.0, 3.0]");

  const Expr part = ramp(4) + 1;
  const Function adds = add(table, form, false, [&](double x) { return x + total(part); });
  CHECK(text(Expr::call(adds, {part}) + part) == "[12.0, 14.0, 16.0, 18.0]");
}

TEST_CASE("release callbacks may call back in") {
  const FunctionTable table = FunctionTable::make();
  int released = 0;
  const auto owner = [&] {
    return std::shared_ptr<void>(nullptr, [&](void*) {
      call_back_in(table);
      ++released;
    });
  };
  const double values[] = {1, 2};
  const auto borrowed = [&] {
    return Array::wrap(Type("2 * float64"), Block::wrap(values, 16, LAM_BLOCK_READONLY, owner()));
  };
  borrowed();
  CHECK(released == 1);
  // An expression drops its operands when it gets its value, or when it goes.
  const Expr sum = Expr::call("sum", {borrowed() + 1});
  CHECK(sum.as<double>() == 5);
  CHECK(released == 2);
  static_cast<void>(borrowed() + 1);
  CHECK(released == 3);
  FunctionTable::make().add_element("holds", [held = owner()](double x) { return x; });
  CHECK(released == 4);
}

}  // namespace
}  // namespace lamina::test
