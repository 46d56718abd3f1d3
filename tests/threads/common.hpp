// What the tests of threads, forks and interrupts share. Catch2's checks are for one thread, so
// the others throw.
#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <latch>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "lamina/eval.hpp"
#include "lamina/kernel.hpp"
#include "lamina/values.hpp"
#include "runtime/settings.hpp"
#include "support/catch.hpp"
#include "support/literal.hpp"

namespace lamina::test {

/// A cost that is worth every thread.
inline constexpr int64_t kLong = 1'000'000'000;

#define EXPECT(...) \
  ((__VA_ARGS__) ? void() : throw std::logic_error("false: " + std::string(#__VA_ARGS__)))

/// Starts `body(i)` on so many threads at once. Gives what they threw, or "".
inline std::string together(int threads, const std::function<void(int)>& body) {
  std::vector<std::string> faults(threads);
  std::latch start(threads);
  std::vector<std::thread> running;
  running.reserve(threads);
  for (int i = 0; i < threads; ++i) {
    running.emplace_back([&, i] {
      start.arrive_and_wait();
      try {
        body(i);
      } catch (const std::exception& error) {
        faults[i] = error.what();
      }
    });
  }
  std::string all;
  for (int i = 0; i < threads; ++i) {
    running[i].join();
    all += faults[i];
  }
  return all;
}

/// 0, 1, 2 and so on, as float64.
inline Array ramp(int64_t count) { return eval("arange(n, dtype=float64)", {{"n", count}}); }

inline double ramp_total(int64_t count) { return static_cast<double>(count * (count - 1)) / 2; }

inline double total(const Array& x) { return call("sum", {x}).as<double>(); }

/// A name that no other call gives.
inline std::string new_name() {
  static std::atomic<int64_t> last = 0;
  return "name" + std::to_string(last.fetch_add(1, std::memory_order_relaxed));
}

/// Runs a hidden test case in a new process, in which nothing has been used yet. Gives its status.
int run_afresh(const char* test_case);

}  // namespace lamina::test
