// Progress of a load or a save, and its cancelling.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "lamina/file.h"

namespace lamina::files {

/// Any thread may advance it; only the one that made it calls the user's callback.
class Progress {
 public:
  Progress(lam_progress callback, void* context) : callback_(callback), context_(context) {}

  /// The next `units` of work, in any measure, stand for this share of what is left.
  /// Only the owning thread calls this, while no other advances.
  void begin_stage(int64_t units, double share = 1);
  /// Throws LAM_ERROR_CANCELLED, on every thread, once the callback or the interrupt check has
  /// asked for that.
  void advance(int64_t units);

  /// Until the plumbing has set a total, units are bytes and are reported as they are.
  void set_total(int64_t bytes);
  /// Reports that all is done. The callback can still cancel.
  void finish();

 private:
  int64_t done() const;
  void report(int64_t bytes);

  lam_progress callback_;
  void* context_;
  std::thread::id owner_ = std::this_thread::get_id();
  int64_t total_ = -1;
  int64_t stage_start_ = 0;
  double bytes_per_unit_ = 1;
  std::atomic<int64_t> units_ = 0;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace lamina::files
