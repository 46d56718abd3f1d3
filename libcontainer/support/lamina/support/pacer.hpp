// Lets a loop be interrupted, for the price of a subtraction each turn.
#pragma once

#include <cstdint>

#include "lamina/interrupt.hpp"

namespace lamina {

class Pacer {
 public:
  static constexpr int64_t kUsualPeriod = 1 << 16;

  /// It polls whenever more than so many elements have passed.
  explicit Pacer(int64_t period = kUsualPeriod) noexcept : period_(period), left_(period) {}

  void advance(int64_t elements) {
    left_ -= elements;
    if (left_ < 0) poll();
  }

 private:
  [[gnu::cold, gnu::noinline]] void poll() {
    left_ = period_;
    poll_interrupt();
  }

  int64_t period_;
  int64_t left_;
};

}  // namespace lamina
