#include "files/progress.hpp"

#include <algorithm>

#include "lamina/interrupt.hpp"
#include "lamina/support/guard.hpp"

namespace lamina::files {

void Progress::set_total(int64_t bytes) {
  total_ = bytes;
  stage_start_ = 0;
  bytes_per_unit_ = 1;
  units_ = 0;
}

void Progress::begin_stage(int64_t units, double share) {
  if (total_ < 0) return;
  stage_start_ = done();
  const auto left = static_cast<double>(total_ - stage_start_);
  bytes_per_unit_ = units > 0 ? left * share / static_cast<double>(units) : 0;
  units_ = 0;
}

void Progress::advance(int64_t units) {
  poll_interrupt();
  if (callback_ == nullptr) return;
  units_.fetch_add(units, std::memory_order_relaxed);
  report(done());
}

void Progress::finish() {
  if (callback_ == nullptr) return;
  if (total_ < 0) total_ = done();
  report(total_);
}

int64_t Progress::done() const {
  const auto units = static_cast<double>(units_.load(std::memory_order_relaxed));
  const int64_t bytes = stage_start_ + static_cast<int64_t>(units * bytes_per_unit_);
  return total_ < 0 ? bytes : std::min(bytes, total_);
}

void Progress::report(int64_t bytes) {
  if (!cancelled_ && std::this_thread::get_id() == owner_) {
    cancelled_ = callback_(context_, bytes, total_) == 0;
  }
  if (cancelled_) fail(LAM_ERROR_CANCELLED, "cancelled");
}

}  // namespace lamina::files
