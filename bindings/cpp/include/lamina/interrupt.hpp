// Stopping long calls in C++. lamina/interrupt.h documents it.
#pragma once

#include "lamina/error.hpp"
#include "lamina/interrupt.h"

namespace lamina {

/// While it lives, this thread has this check. By default that is none, so nothing stops its calls.
class InterruptScope {
 public:
  explicit InterruptScope(const lam_interrupt& interrupt = {}) noexcept : other_(interrupt) {
    lam_interrupt_swap(&other_);
  }
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope() { lam_interrupt_swap(&other_); }

 private:
  lam_interrupt other_;
};

/// Throws LAM_ERROR_CANCELLED if the call is to stop.
inline void poll_interrupt() { check(lam_interrupt_poll()); }

}  // namespace lamina
