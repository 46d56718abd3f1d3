#include "runtime/interrupt.hpp"

#include <ctime>
#include <string_view>
#include <utility>

#include "lamina/error.h"

namespace lamina {
namespace {

struct Watch {
  lam_interrupt interrupt{};
  /// When a check last said to go on. It outlasts swaps, so that nested calls starve no check.
  int64_t last_answer = 0;
};
constinit thread_local Watch watch;

/// It costs a quarter of the exact time.
int64_t rough_time() noexcept {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

bool has_interrupt_check() noexcept { return watch.interrupt.check != nullptr; }

lam_error* interrupted_error() noexcept {
  constexpr std::string_view kMessage = "interrupted";
  return lam_error_new(LAM_ERROR_CANCELLED, LAM_CODE_NONE, -1, kMessage.data(), kMessage.size());
}

}  // namespace lamina

using namespace lamina;

void lam_interrupt_swap(lam_interrupt* interrupt) {
  if (interrupt != nullptr) std::swap(*interrupt, watch.interrupt);
}

lam_error* lam_interrupt_poll() {
  Watch& own = watch;
  const lam_interrupt interrupt = own.interrupt;
  if (interrupt.check == nullptr) return nullptr;
  const bool is_timed = interrupt.nanoseconds > 0;
  const int64_t last_answer = own.last_answer;
  if (is_timed && rough_time() - last_answer < interrupt.nanoseconds) return nullptr;
  own.interrupt = {};
  const bool goes_on = interrupt.check(interrupt.context) != 0;
  // After a refusal the check is still due.
  own = {interrupt, goes_on && is_timed ? rough_time() : last_answer};
  return goes_on ? nullptr : interrupted_error();
}
